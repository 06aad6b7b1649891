"""`export prml`. tests/interop gives the same files to the real `falsify`."""

import uuid

import yaml

from contam_manifest.manifest.loading import load
from tests.support.bundles import PROBES, make_bundle, write_study
from tests.support.common import cli


def exported(folder):
    return {path.name: yaml.safe_load(path.read_text()) for path in folder.iterdir()}


def test_a_bundles_numeric_claim_with_its_observed_value(honest, tmp_path):
    done = cli("export", "prml", honest, "--out", tmp_path / "prml")
    ((name, claim),) = exported(tmp_path / "prml").items()
    manifest = load(honest / "manifest.yaml")
    assert (claim["metric"], claim["comparator"], claim["threshold"]) == ("level_max", "<=", 0.3)
    assert claim["dataset"] == {"id": "quiz", "hash": manifest.datasets["quiz"].pin.sha256}
    assert claim["metric_args"]["contam_manifest"] == f"sha256:{manifest.digest}"
    assert uuid.UUID(claim["claim_id"]).version == 7
    assert f"{name} --observed=0.0" in done.stdout
    assert "no pre-registration" in done.stderr


def test_each_limit_on_each_cell_is_a_file(tmp_path):
    probes = {"quiz": {"kind": "dcq", "grid": {"model": ["model", "other"]}, **PROBES["dcq"]}}
    claims = [{"probe": "quiz", "metric": "accuracy", "at_least": 0, "at_most": 1}]
    study = write_study(tmp_path, probes=probes, claims=claims, access="private")
    assert cli("export", "prml", study, "--out", tmp_path / "prml").returncode == 0
    claims = exported(tmp_path / "prml").values()
    assert {(c["model"]["id"], c["comparator"], repr(c["threshold"])) for c in claims} == {
        (model, *limit) for model in "ab" for limit in [("<=", "1.0"), (">=", "0.0")]
    }
    assert len({claim["claim_id"] for claim in claims}) == 4
    assert cli("export", "prml", study, "--out", tmp_path / "prml").returncode == 2


def test_an_invalid_probe_gives_no_observed_value(honest, tmp_path):
    bundle = make_bundle(honest.parent / "study.yaml", tmp_path / "babble", model=lambda request: "Well...")
    done = cli("export", "prml", bundle, "--out", tmp_path / "prml")
    assert (done.stdout, "no observed value" in done.stderr) == ("", True)


def test_nothing_is_exported_from_a_tampered_bundle_or_without_a_numeric_claim(bundle, tmp_path):
    (bundle / "extra").touch()
    assert cli("export", "prml", bundle, "--out", tmp_path / "prml").returncode == 3
    assert (
        "no numeric claim" in cli("export", "prml", write_study(tmp_path), "--out", tmp_path / "prml").stderr
    )
    assert not (tmp_path / "prml").exists()
