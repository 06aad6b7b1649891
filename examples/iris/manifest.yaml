# yaml-language-server: $schema=../../spec/manifest.schema.json
spec: contam-manifest/v1
title: Has SmolLM2 memorised the iris table?

datasets:
  iris:  # Fisher, 1936, from the UCI Machine Learning Repository (CC BY 4.0), as tabmemcheck ships it
    url: https://raw.githubusercontent.com/interpretml/LLM-Tabular-Memorization-Checker/7dbeaac57884c57806b026b955cc68f3da754171/tabmemcheck/resources/csv/iris.csv
    pin:
      sha256: "abd4f9391ef31795ab7e6170851630db477d5c449d47e09e84f721fe892341a1"
      records: 150
      merkle_root: "a17f85dbf9095d45f0dfa2793a4eb5f1cf5b72af434178d75fa2690b07ca921c"
      columns: ["sepal_length", "sepal_width", "petal_length", "petal_width", "species"]
      text_sha256: "abd4f9391ef31795ab7e6170851630db477d5c449d47e09e84f721fe892341a1"

models:
  small:
    id: HuggingFaceTB/SmolLM2-135M-Instruct
    revision: "12fd25f77366fa6b3b4b768ec3050bf629380bac"
    answering: likelihood

probes:
  recognition:
    kind: tabular-choice
    model: small
    dataset: iris
    coverage: 0.5
    variants: [real, like, obfuscated, swapped]
  recall:
    kind: tabular-recall
    model: small
    dataset: iris
    benchmark: Iris
    sample: 50
    prefix_rows: 5
