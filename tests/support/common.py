"""Running the real command, and finding public data that is not part of the repository."""

import contextlib
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from contam_manifest.cli.main import main

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "contam_manifest"]


def reference_data(name):
    """Return a file of the reference data, or skip the test."""
    path = Path(os.environ.get("CONTAM_REFERENCE_DATA", ROOT.parent / "shared" / "data")) / name
    if not path.exists():
        pytest.skip(
            f"{name} is third-party data that the repository does not hold; set CONTAM_REFERENCE_DATA"
        )
    return path


def cli(*arguments):
    """Run the command in this process, which is quick. An uncaught exception fails the test."""
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err), pytest.raises(SystemExit) as end:
        main([str(argument) for argument in arguments])
    return subprocess.CompletedProcess(arguments, end.value.code or 0, out.getvalue(), err.getvalue())


def write_jsonl(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path
