import hashlib
from collections import Counter

from scipy import stats

from contam_manifest.exchange import Request, user
from contam_manifest.stats.stream import Stream
from tests.support.common import ROOT


def test_reads_are_consecutive_parts_of_the_shake_output():
    parts = [b"contam-manifest/v1", b"3", "é".encode(), b"7"]
    expected = hashlib.shake_256(b"".join(len(p).to_bytes(8, "big") + p for p in parts)).digest(1300)
    stream = Stream(3, "é", 7)
    assert b"".join(stream.read(13) for _ in range(100)) == expected


def test_labels_do_not_run_together():
    assert Stream(0, "ab", "c").read(8) != Stream(0, "a", "bc").read(8)


def test_shuffles_are_uniform():
    seen = Counter(tuple(Stream(0, index).shuffled("abcd")) for index in range(4800))
    assert len(seen) == 24
    assert stats.chisquare(list(seen.values())).pvalue > 0.001


def test_the_specs_vectors():
    page = (ROOT / "spec/verdicts.md").read_text(encoding="utf-8")
    assert f"`{Stream(0, 'example', 7).read(8).hex()}`" in page
    assert f"`{Stream(0, 'example', 7).shuffled(range(6))}`" in page
    page = (ROOT / "spec/requests.md").read_text(encoding="utf-8")
    example = page.split("```json\n")[1].split("\n")[0]
    digest = Request("generate", user("Say hi."), max_tokens=8).digest
    assert digest == hashlib.sha256(example.encode()).hexdigest()
    assert digest in page
