spec: contam-manifest/v1
datasets:
  quiz:
    path: quiz.jsonl
    access: private
    pin:
      records: 30
      merkle_root: "181c1643de43a620ad7765d1c866e78f710b1670380db9e671ddac666df46668"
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
