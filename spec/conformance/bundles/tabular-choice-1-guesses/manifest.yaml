spec: contam-manifest/v1
datasets:
  table:
    path: table.csv
    access: public
    pin:
      sha256: "334bac5469b9cf115daaa907224eb537b56b1809ad194808f33e59095459948b"
      records: 60
      merkle_root: "386ea77ae4d908a3090539fbedf88d92a160ee470f9eaddee4835d468e9b1d37"
      columns: ["variety", "height", "girth", "yield", "acidity", "soil"]
      text_sha256: "334bac5469b9cf115daaa907224eb537b56b1809ad194808f33e59095459948b"
models:
  model:
    backend: openai
    id: a
  other:
    backend: openai
    id: b
probes:
  probe:
    kind: tabular-choice
    model: model
    dataset: table
    sample: 40
    variants:
    - real
    - swapped
    method: 1
