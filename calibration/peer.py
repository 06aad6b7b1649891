"""PyPI's contamcheck, on the same models and the same halves."""

import contextlib
import io
import json
import shutil
from pathlib import Path

from contamcheck.cli import main as contamcheck
from peft import PeftModel
from transformers import AutoModelForCausalLM, AutoTokenizer

from calibration.design import BASE, GPT2, HALVES, WORK
from calibration.studies import record


def compare(model: str) -> None:
    """Record its tests of each half. Its output in the work folder marks a half as done."""
    merged = WORK / f"merged-{model}"
    weights = {"smollm2": BASE["id"], "gpt2": GPT2["id"]}.get(model)
    for half in HALVES:
        name = f"{model}.{half}.contamcheck"
        output = WORK / f"{name}.json"
        if not output.exists():
            weights = weights or _merge(model, merged)
            output.write_text(_check(weights, WORK / f"{half}.jsonl"))
        kept = ("status", "p_value", "flagged", "n")
        tests = json.loads(output.read_text())["tests"]
        record(name, {test["name"]: {field: test[field] for field in kept} for test in tests})
    shutil.rmtree(merged, ignore_errors=True)


def _check(weights: str, problems: Path) -> str:
    """Its defaults, but for a batch size that suits a CPU."""
    printed = io.StringIO()
    with contextlib.redirect_stdout(printed):
        contamcheck([weights, str(problems), "--field=question", "--batch-size=20", "--json"])
    return printed.getvalue()


def _merge(model: str, folder: Path) -> str:
    """contamcheck takes a whole checkpoint, not an adapter."""
    base = AutoModelForCausalLM.from_pretrained(BASE["id"], revision=BASE["revision"], dtype="float32")
    PeftModel.from_pretrained(base, WORK / "adapters" / model).merge_and_unload().save_pretrained(folder)
    AutoTokenizer.from_pretrained(BASE["id"], revision=BASE["revision"]).save_pretrained(folder)
    return str(folder)
