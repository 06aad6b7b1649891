spec: contam-manifest/v1
datasets:
  problems:
    path: problems.jsonl
    access: public
    pin:
      sha256: "14ed0ee0de3f0727d503ee4e52a44e69380a84db5259055ed8f2dcda1a16ff1e"
      records: 30
      merkle_root: "afa52c216dc5668a1887a4a84337f6de980bdf4f49682394758dda5cfd68166e"
  twins:
    path: twins.jsonl
    access: public
    pin:
      sha256: "cab2839251c0ce897de1ccb5f112319db1e6565c7f033ed8f803f1abb203c3d4"
      records: 30
      merkle_root: "1ed36199bfb4684985424366684e8bf463d324bb5b2d7d86dccf6ce9ccde81b7"
models:
  model:
    backend: openai
    id: a
  other:
    backend: openai
    id: b
probes:
  probe:
    kind: zcp
    model: model
    dataset: problems
    reference: twins
    metrics:
    - accuracy
    method: 1
