import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from contam_manifest import verify
from tests.reproduction.support import again
from tests.support.bundles import parrot, write_study


def keys():
    return sorted(Path(os.environ["XDG_CONFIG_HOME"]).rglob("*.key"))


def test_each_bundle_gets_a_new_key_and_a_failed_run_leaves_none(tmp_path):
    study = write_study(tmp_path, size=8)
    assert again(study, parrot, "--out", tmp_path / "a", "--anonymous", "--max-requests", 1).returncode == 1
    assert keys() == []
    for out in "ab":
        assert again(study, parrot, "--out", tmp_path / out, "--anonymous").returncode == 0
    assert [(key.parent.name, key.stat().st_mode & 0o777) for key in keys()] == [("anonymous", 0o600)] * 2
    assert verify(tmp_path / "a").signer != verify(tmp_path / "b").signer
    assert again(study, parrot, "--out", tmp_path / "c", "--anonymous", "--key", keys()[0]).returncode == 2


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_the_author_can_claim_the_work_with_the_printed_command(tmp_path):
    done = again(write_study(tmp_path, size=8), parrot, "--out", tmp_path / "bundle", "--anonymous")
    key, sign = re.search(r"the new key is (\S+)\. .*: (openssl .*)", done.stderr).groups()
    check = "openssl pkeyutl -verify -rawin -pubin -inkey bundle/signer.pub -in claim.txt -sigfile claim.sig"
    (tmp_path / "claim.txt").write_text("Ada Example made this bundle.")
    subprocess.run(sign.replace("KEY", key).split(), cwd=tmp_path, check=True)
    assert subprocess.run(check.split(), cwd=tmp_path).returncode == 0
    (tmp_path / "claim.txt").write_text("Someone else made this bundle.")
    assert subprocess.run(check.split(), cwd=tmp_path).returncode != 0


def test_it_warns_of_all_that_may_name_the_author(tmp_path, monkeypatch):
    (tmp_path / "gitconfig").write_text("[user]\nname = Zoë Quillfeather\nemail = zq77@example.org\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("LOGNAME", "zquill")
    closed = {"access": "restricted"}
    extra = {
        "web": closed | {"url": "https://example.org/~zquill/x.jsonl"},
        "hub": closed | {"hub": {"id": "our-lab/bench", "split": "test"}},
    }
    study = write_study(tmp_path, size=8)
    listed = "".join(f"  {name}: {spec}\n" for name, spec in extra.items())
    text = study.read_text().replace("datasets:\n", f"datasets:\n{listed}")
    study.write_text(f'# Ask zq77@example.org\ntitle: "Study #2 by Zo\\u00eb"\n{text}')
    done = again(study, parrot, "--out", tmp_path / "bundle", "--anonymous")
    assert done.returncode == 0, done.stderr
    for words in (
        *("your git name is on line 2.", "your git address is on line 1.", "your user name is on line 5."),
        *("an e-mail address is on line 1.", "the comments on line 1 are", "title may name you: Study #2"),
        *("a path may name you: quiz.jsonl", "a URL may name you: https://", "our-lab/bench", "parrot-1"),
    ):
        assert words in done.stderr
    assert "may name you" not in again(study, parrot, "--out", tmp_path / "named").stderr
