spec: contam-manifest/v1
datasets:
  quiz: {path: quiz.jsonl}
