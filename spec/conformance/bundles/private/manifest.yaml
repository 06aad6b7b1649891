spec: contam-manifest/v1
datasets:
  quiz:
    path: quiz.jsonl
    access: private
    pin:
      records: 30
      merkle_root: "c91d80110b010db78037293bbe101c4ea06b6d402a64ec69b64feebdf48d9324"
models:
  model:
    backend: openai
    id: a
  other:
    backend: openai
    id: b
probes:
  probe:
    kind: dcq
    model: model
    dataset: quiz
    options: quiz
    fields:
    - question
    levels: false
    control:
      model: other
    method: 1
