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
x0: &x0 a
x1: &x1 [*x0, *x0, *x0, *x0, *x0, *x0, *x0, *x0, *x0, *x0]
x2: &x2 [*x1, *x1, *x1, *x1, *x1, *x1, *x1, *x1, *x1, *x1]
x3: &x3 [*x2, *x2, *x2, *x2, *x2, *x2, *x2, *x2, *x2, *x2]
x4: &x4 [*x3, *x3, *x3, *x3, *x3, *x3, *x3, *x3, *x3, *x3]
x5: &x5 [*x4, *x4, *x4, *x4, *x4, *x4, *x4, *x4, *x4, *x4]
x6: &x6 [*x5, *x5, *x5, *x5, *x5, *x5, *x5, *x5, *x5, *x5]
x7: &x7 [*x6, *x6, *x6, *x6, *x6, *x6, *x6, *x6, *x6, *x6]
x8: &x8 [*x7, *x7, *x7, *x7, *x7, *x7, *x7, *x7, *x7, *x7]
x9: &x9 [*x8, *x8, *x8, *x8, *x8, *x8, *x8, *x8, *x8, *x8]
