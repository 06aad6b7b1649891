"""Studies that earlier versions left unfinished. Those files never change: add a folder for a new format."""

import shutil
from pathlib import Path

import pytest

from contam_manifest.exchange import Reply
from tests.running.studies import run, steady
from tests.support.server import serve


def model(request):
    return Reply(logprobs=[-1.0]) if request.kind == "score" else steady(request)


@pytest.mark.parametrize(
    "stored", sorted(Path(__file__).with_name("stored").glob("v*")), ids=lambda p: p.name
)
def test_a_stored_journal_is_resumed_with_every_reply(stored, tmp_path):
    folder = shutil.copytree(stored, tmp_path / "study")
    kept = sum(path.read_text().count('"reply":') for path in (folder / "journal").iterdir())
    asked = {}
    for name in ("journal", "empty"):
        with serve(model) as server:
            done = run(folder / "study.yaml", server, "--journal", folder / name, out=f"from-{name}")
        assert done.returncode == 0, done.stderr
        asked[name] = len(server.requests)
    assert 0 < kept == asked["empty"] - asked["journal"]
