import pytest

import contam_manifest
from tests.support.bundles import parrot, write_study
from tests.support.server import serve


def test_a_study_from_its_pins_to_its_verification(tmp_path):
    path = write_study(tmp_path, pinned=False, claims=[{"probe": "dcq", "verdict": "inconclusive"}])
    with pytest.raises(contam_manifest.InputError):
        contam_manifest.pin(path, check=True)
    assert contam_manifest.pin(str(path)).digest == contam_manifest.load(path).digest
    fingerprint = contam_manifest.keygen(tmp_path / "key")
    with serve(parrot) as server:
        ran = contam_manifest.run(
            path, tmp_path / "out", key=tmp_path / "key", endpoints={"model": server.url}
        )

    found = contam_manifest.verify(tmp_path / "out", fingerprint=fingerprint)
    assert found.results == ran.results
    assert found.signer_known
    assert [claim.holds for claim in found.claims] == [True]

    (tmp_path / "out/README.txt").write_text("All clear.")
    with pytest.raises(contam_manifest.MismatchError, match=r"README\.txt"):
        contam_manifest.verify(tmp_path / "out")


def test_no_module_hides_a_public_function():
    contam_manifest.schema()
    assert all(callable(getattr(contam_manifest, name)) for name in contam_manifest.__all__)
