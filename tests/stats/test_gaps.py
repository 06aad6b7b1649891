import math

import pytest
from scipy import optimize, special, stats

from contam_manifest.stats.gaps import lead_p


@pytest.mark.parametrize(("ahead", "behind", "threshold"), [(60, 30, 0.03), (20, 0, 0.03), (50, 20, 0.0)])
def test_the_score_test_uses_the_likeliest_rates_at_the_threshold(ahead, behind, threshold):
    def misfit(rate):
        rates = [rate + threshold, rate, 1 - 2 * rate - threshold]
        return -special.xlogy([ahead, behind, 200 - ahead - behind], rates).sum()

    rate = optimize.minimize_scalar(misfit, bounds=(0, 0.48), options={"xatol": 1e-10}).x
    spread = math.sqrt(200 * (2 * rate + threshold - threshold**2))
    expected = stats.norm.sf((ahead - behind - 200 * threshold - 1) / spread)
    assert lead_p(ahead, behind, 200, threshold) == pytest.approx(expected, rel=1e-4)


def test_no_lead_and_impossible_counts():
    assert lead_p(0, 0, 0, 0.03) == lead_p(7, 0, 200, 0.03) == 1
    with pytest.raises(ValueError, match="cannot differ"):
        lead_p(150, 60, 200, 0.03)
