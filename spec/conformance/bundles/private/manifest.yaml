spec: contam-manifest/v1
datasets:
  quiz:
    path: quiz.jsonl
    access: private
    pin:
      records: 30
      merkle_root: "b1f7a2f6dae91570a7305315ef2425d91b361be12957e24241d89348f61f81dc"
  fresh:
    path: fresh.jsonl
    pin:
      sha256: "b50bd9b4c0ed09e3fe19ef98b5598978dcd6c006ad37d7cf8dc4929abca57aae"
      records: 30
      merkle_root: "38bbbeca06adc93ab518eb037086916b4e79fdec730a3effc61dddaaa8e23d6f"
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
      dataset: fresh
      options: fresh
    method: 1
