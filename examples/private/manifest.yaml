# yaml-language-server: $schema=../../spec/manifest.schema.json
spec: contam-manifest/v1
title: Has a held-out set leaked?

# Pretend that these made-up files are secret. `pin` commits to each under a new secret of your own,
# and the bundle holds none of their text. Each row has a question and its four rewordings.
datasets:
  heldout:
    path: heldout.jsonl
    access: private
  fresh:  # written the same way, after the model was trained
    path: fresh.jsonl
    access: private

models:
  small:
    id: HuggingFaceTB/SmolLM2-135M-Instruct
    revision: "12fd25f77366fa6b3b4b768ec3050bf629380bac"
    answering: likelihood

probes:
  wording:
    kind: dcq
    model: small
    dataset: heldout
    options: heldout
    fields: [question]
    control: {dataset: fresh, options: fresh}
