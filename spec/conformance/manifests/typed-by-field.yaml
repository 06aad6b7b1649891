spec: contam-manifest/v1
datasets:
  quiz: {path: quiz.jsonl}
models:
  a: {backend: openai, id: one}
  b: {backend: openai, id: two}
probes:
  wording:
    kind: dcq
    model: a
    dataset: quiz
    options: quiz
    fields: [question]
    split: no
    benchmark: 0123456
alpha: 1e-3
title: 2024
