import shutil

import pytest

from tests.support.bundles import make_bundle, write_study

CLAIMS = [
    {"probe": "dcq", "verdict": "inconclusive"},
    {"probe": "dcq", "metric": "level_max", "at_most": 0.3},
]


@pytest.fixture(scope="session")
def honest(tmp_path_factory):
    """A public bundle with one quiz. Tests must not change it."""
    return make_bundle(write_study(tmp_path_factory.mktemp("honest"), claims=CLAIMS, title="A study"))


@pytest.fixture
def bundle(honest, tmp_path):
    return shutil.copytree(honest, tmp_path / "bundle")
