import pytest

from contam_manifest.stats.choice import Tally, effect_bound, shared_decoys_bound


@pytest.mark.parametrize(("hits", "share"), [(218_098, 0.1), (265_536, 0.2), (506_250, 0.5), (10**6, 1)])
def test_the_bound_with_shared_decoys_finds_the_share_that_gives_those_hits(hits, share):
    tally = Tally(10**9, 1000 * hits, 10**9 - 1000 * hits, 0)
    assert shared_decoys_bound(tally, 0.2, 5, 0.01) == pytest.approx(share, abs=2e-4)


@pytest.mark.parametrize("rate", [0, 0.1, 0.2])
@pytest.mark.parametrize(("hits", "unusable"), [(0, 0), (120, 0), (120, 40), (500, 0)])
def test_shared_decoys_never_narrow_the_bound(rate, hits, unusable):
    tally = Tally(600, hits, 600 - hits - unusable, unusable)
    assert shared_decoys_bound(tally, rate, 5, 0.01) >= effect_bound(tally, rate, 0.01) - 1e-12
