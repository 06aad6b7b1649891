spec: contam-manifest/v1
datasets:
  quiz:
    path: quiz.jsonl
    access: public
    pin:
      sha256: "547071b049c674f46df1a7c71869da8ccd4c85cac026e949cf8de6956da25bea"
      records: 30
      merkle_root: "97b08644366e9a7402ea7cc81e0a27d7c96c3f02283fe5564a064198936b86f0"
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
