"""Run spec/conformance as another implementation would: from its index and its files."""

import json
import shutil
import subprocess

import pytest

from contam_manifest import load
from contam_manifest.bundle.checks import STEPS
from contam_manifest.bundle.compare import require_equal
from contam_manifest.probes.registry import KINDS
from tests.conformance.make import FOLDER, INDEX
from tests.conformance.manifests import INVALID
from tests.support.common import ROOT, cli

CASES = json.loads(INDEX.read_bytes())


@pytest.mark.parametrize("case", CASES["manifests"], ids=lambda case: case["name"])
def test_manifest(case):
    path, expected = FOLDER / case["manifest"], case["expect"]
    done = cli("validate", path)
    assert done.returncode == expected["exit_code"], done.stderr
    if done.returncode:
        assert INVALID[case["name"]][2] in done.stderr.replace(str(path), "")
    else:
        manifest = load(path)
        assert manifest.digest == expected["identity"]
        assert [cell.name for cell in manifest.cells] == expected["cells"]


@pytest.mark.parametrize("case", CASES["bundles"], ids=lambda case: case["name"])
def test_bundle(case):
    flags = [f"--data={name}={FOLDER / path}" for name, path in case.get("data", {}).items()]
    flags += [f"--{name}={case[name]}" for name in ("fingerprint", "challenge") if name in case]
    files = [name for name in ("disclosure", "stamp", "tsa_root") if name in case]
    flags += [f"--{name.replace('_', '-')}={FOLDER / case[name]}" for name in files]
    done = cli(
        "verify", FOLDER / case["bundle"], "--json", *flags, *(["--strict"] if "strict" in case else [])
    )
    said, expected = json.loads(done.stdout), case["expect"]
    assert done.returncode == expected["exit_code"], done.stderr
    if "failed" in expected:
        assert [check["name"] for check in said["checks"] if check["status"] == "failed"] == [
            expected["failed"]
        ]
        return
    assert [claim["holds"] for claim in said["claims"]] == expected["claims"]
    assert said["results"].keys() == expected["results"].keys()
    for cell, result in expected["results"].items():
        require_equal(cell, result, {field: said["results"][cell][field] for field in result})


def test_every_method_has_a_bundle_that_is_replayed():
    results = [result for case in CASES["bundles"] for result in case["expect"].get("results", {}).values()]
    covered = {(result["kind"], result["method"]) for result in results if result["basis"] == "replayed"}
    registered = {(name, method) for name, kind in KINDS.items() for method in kind.methods}
    assert covered == registered, (
        "add a study to tests/conformance/bundles.py, and run tests.conformance.make"
    )


def test_every_step_rejects_a_bundle():
    rejecting = {case["expect"].get("failed") for case in CASES["bundles"]}
    assert set(STEPS) <= rejecting


@pytest.mark.skipif(not (shutil.which("git") and (ROOT / ".git").exists()), reason="needs a git checkout")
def test_git_neither_converts_nor_ignores_a_case():
    files = [str(path) for path in FOLDER.rglob("*") if path.is_file()]

    def git(*words):
        return subprocess.run(["git", *words, "--", *files], cwd=ROOT, capture_output=True, text=True).stdout

    assert git("check-attr", "text").count(": text: unset") == len(files)
    assert git("check-ignore", "--no-index") == ""
