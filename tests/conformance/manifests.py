"""The manifest cases. What each should give is written here, not taken from our reader."""

import json

BASE = """\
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
"""
PROBE = {"kind": "dcq", "model": "a", "dataset": "quiz", "options": "quiz", "fields": ["question"]}


def document(probe=PROBE, **top):
    return {
        "spec": "contam-manifest/v1",
        "datasets": {"quiz": {"path": "quiz.jsonl"}},
        "models": {"a": {"backend": "openai", "id": "one"}, "b": {"backend": "openai", "id": "two"}},
        "probes": {"wording": probe},
        **top,
    }


_AXES = {"temperature": [0, 0.7], "model": ["a", "b"]}
_BOMB = "".join(f"x{n + 1}: &x{n + 1} [{', '.join([f'*x{n}'] * 10)}]\n" for n in range(9))

# The text, its JSON form, and its cells.
VALID = {
    "plain": (BASE, document(), ["wording"]),
    "bom-crlf-comments": ("\ufeff# A note.\r\n" + BASE.replace("\n", "\r\n"), document(), ["wording"]),
    "json-in-another-order": (json.dumps(document(), sort_keys=True), document(), ["wording"]),
    "default-written-out": (BASE + "seed: 0\n", document(seed=0), ["wording"]),
    "typed-by-field": (
        BASE + "    split: no\n    benchmark: 0123456\nalpha: 1e-3\ntitle: 2024\n",
        document(PROBE | {"split": "no", "benchmark": "0123456"}, alpha=0.001, title="2024"),
        ["wording"],
    ),
    "grid": (
        BASE.replace("    model: a\n", "") + "    grid: {temperature: [0, 0.7], model: [a, b]}\n",
        document({name: value for name, value in PROBE.items() if name != "model"} | {"grid": _AXES}),
        [f"wording[model={model},temperature={value}]" for model in "ab" for value in ("0", "0.7")],
    ),
    "datasets-alone": (
        BASE.partition("models:")[0],
        {"spec": "contam-manifest/v1", "datasets": {"quiz": {"path": "quiz.jsonl"}}},
        [],
    ),
}

# The text, the exit code, and words of our own message, which show that it fails for the cause in its name.
INVALID = {
    "duplicate-key": (BASE + "seed: 1\nseed: 2\n", 2, "seed"),
    "unknown-field": (BASE + "    sampel: 10\n", 2, "sampel"),
    "unknown-model": (BASE.replace("model: a", "model: c"), 2, "'c'"),
    "unknown-metric": (BASE + "claims: [{probe: wording, metric: luck, at_most: 1}]\n", 2, "luck"),
    "alpha-above-its-cap": (BASE + "alpha: 0.5\n", 2, "alpha"),
    "control-changes-nothing": (BASE + "    control: {sample: 5}\n", 2, "another `model`"),
    "model-with-an-address": (BASE.replace("id: one", "id: one, endpoint: here"), 2, "endpoint"),
    "extra-body-sets-the-prompt": (BASE.replace("id: one", "id: one, extra_body: {prompt: x}"), 2, "prompt"),
    "two-sources": (BASE.replace("quiz.jsonl", "quiz.jsonl, url: 'https://example.org/q'"), 2, "exactly one"),
    "tag": (BASE + "title: !!str text\n", 2, "tag"),
    "merge-key": (BASE + "    <<: {sample: 5}\n", 2, "<<"),
    "second-document": (f"{BASE}---\n{BASE}", 2, "document"),
    "deep-nesting": (f"{BASE}claims: {'[' * 40}{']' * 40}\n", 2, "32"),
    "alias-bomb": (f"{BASE}x0: &x0 a\n{_BOMB}", 2, "alias"),
    "newer-spec": (BASE.replace("/v1", "/v999"), 4, "v999"),
    "newer-method": (BASE + "    method: 999\n", 4, "999"),
}
