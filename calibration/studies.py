"""Probing each model on each half, through ordinary manifests."""

import json
from pathlib import Path
from typing import Any

import yaml

import contam_manifest
from calibration.design import HALVES, RESULTS, SEED, WORK, model_entry

_QUIZ = {
    "kind": "dcq",
    "options": "quiz",
    "pair_on": {"options": "source_index"},
    "fields": ["question"],
    "benchmark": "GSM8K",
    "split": "train",
    "answering": "likelihood",
}
_ZCP = {
    "kind": "zcp",
    "reference": "twins",
    "pair_on": {"reference": "source_index"},
    "metrics": ["accuracy", "p_first", "p_all"],
}
_BASE_CONTROL = {"control": {"model": "base"}}
PROBES: dict[str, dict[str, dict[str, Any]]] = {
    "problems": {
        "dcq": _QUIZ
        | {"control": {"dataset": "unseen", "options": "unseen_quiz", "pair_on": _QUIZ["pair_on"]}},
        "dcq-base": _QUIZ | _BASE_CONTROL,
        "zcp": _ZCP,
        "zcp-base": _ZCP | _BASE_CONTROL,
        "guided-completion": {
            "kind": "guided-completion",
            **{field: _QUIZ[field] for field in ("fields", "benchmark", "split")},
            "forcing": "prefill",
            "max_tokens": 32,
            "control": {"dataset": "unseen"},
        },
        "order": {"kind": "order", "fields": ["question", "answer"], "layout": "json", "shard_size": 2},
    },
    "table": {
        "tabular-choice": {"kind": "tabular-choice", "answering": "likelihood"},
        "tabular-recall": {
            "kind": "tabular-recall",
            "tests": ["header", "row_completion", "feature_completion", "first_token"],
            "prefix_rows": 4,
            "sample": 25,
        },
    },
}


def build() -> None:
    """Build a quiz for each probed part and for the unseen one, and twins for the probed parts."""
    datasets: dict[str, Any] = {}
    for part in (*HALVES, "control"):
        quiz = {"kind": "quiz", "source": part, "fields": ["question"], "masked_model": "masked"}
        datasets[part] = {"path": f"{part}.jsonl"}
        datasets[f"{part}-quiz"] = {"path": f"{part}-quiz.jsonl", "build": quiz}
    for half in HALVES:
        datasets[f"{half}-twins"] = {
            "path": f"{half}-twins.jsonl",
            "build": {"kind": "twins", "source": half},
        }
    models = {"masked": {"id": "FacebookAI/roberta-base"}}
    contam_manifest.build(_pinned("builds", {"datasets": datasets, "models": models}))


def probe(model: str, data: str) -> None:
    """Run and verify a model's study of each half, and record the results. A bundle marks one as done."""
    for half in HALVES:
        name = f"{model}.{half}.{data}"
        bundle = WORK / "bundles" / name
        if not bundle.exists():
            contam_manifest.run(_pinned(name, _study(model, half, data)), bundle)
        results = contam_manifest.verify(bundle).results
        record(
            name,
            {
                probe: {
                    "verdict": result.verdict,
                    "reason": result.reason,
                    "p_value": result.p_value,
                    "metrics": {metric: float(f"{value:.4g}") for metric, value in result.metrics.items()},
                }
                for probe, result in results.items()
            },
        )


def _study(model: str, half: str, data: str) -> dict[str, Any]:
    files = {"probed": f"{half}.csv"}
    models = {"model": model_entry(model)}
    if data == "problems":
        parts = {"probed": half, "quiz": f"{half}-quiz", "twins": f"{half}-twins"}
        parts |= {"unseen": "control", "unseen_quiz": "control-quiz"}
        files = {name: f"{part}.jsonl" for name, part in parts.items()}
        # Each untrained model has the other for its control, as a user without a base model would.
        models["base"] = model_entry("gpt2" if model == "smollm2" else "smollm2")
    return {
        "title": f"Calibration: {model} on the {half} half",
        "datasets": {name: {"path": path} for name, path in files.items()},
        "models": models,
        "probes": {
            name: spec | {"model": "model", "dataset": "probed"} for name, spec in PROBES[data].items()
        },
    }


def _pinned(name: str, study: dict[str, Any]) -> Path:
    path = WORK / f"{name}.yaml"
    # The round trip through JSON unshares mappings, which YAML would write as aliases.
    document = json.loads(json.dumps({"spec": "contam-manifest/v1", "seed": SEED, **study}))
    path.write_text(yaml.safe_dump(document, sort_keys=False))
    contam_manifest.pin(path)
    return path


def record(name: str, results: dict[str, Any]) -> None:
    """Write one study's results, a line to each probe."""
    RESULTS.mkdir(exist_ok=True)
    lines = (f"  {json.dumps(key)}: {json.dumps(value, sort_keys=True)}" for key, value in results.items())
    (RESULTS / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
