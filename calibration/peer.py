"""PyPI's contamcheck, on the same models and the same halves."""

import contextlib
import io
import json
import shutil
from pathlib import Path

from contamcheck.cli import main as contamcheck
from peft import PeftModel
from transformers import AutoModelForCausalLM, AutoTokenizer

from calibration.design import BASE, GPT2, HALVES, RESULTS, WORK
from calibration.studies import record


def compare(model: str) -> None:
    names = {half: f"{model}.{half}.contamcheck" for half in HALVES}
    if all((RESULTS / f"{name}.json").exists() for name in names.values()):
        return
    merged = WORK / f"merged-{model}"
    weights = {"smollm2": BASE["id"], "gpt2": GPT2["id"]}.get(model) or _merge(model, merged)
    for half, name in names.items():
        printed = io.StringIO()
        # Its defaults, but for a batch size that suits a CPU.
        with contextlib.redirect_stdout(printed):
            contamcheck(
                [weights, str(WORK / f"{half}.jsonl"), "--field=question", "--batch-size=20", "--json"]
            )
        kept = ("status", "p_value", "flagged", "n")
        tests = json.loads(printed.getvalue())["tests"]
        record(name, {test["name"]: {field: test[field] for field in kept} for test in tests})
    shutil.rmtree(merged, ignore_errors=True)


def _merge(model: str, folder: Path) -> str:
    """contamcheck takes a whole checkpoint, not an adapter."""
    base = AutoModelForCausalLM.from_pretrained(BASE["id"], revision=BASE["revision"], dtype="float32")
    PeftModel.from_pretrained(base, WORK / "adapters" / model).merge_and_unload().save_pretrained(folder)
    AutoTokenizer.from_pretrained(BASE["id"], revision=BASE["revision"]).save_pretrained(folder)
    return str(folder)
