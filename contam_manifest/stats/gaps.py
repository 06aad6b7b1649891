"""Testing a mean paired difference against a control's, from sums alone (spec/probes/zcp.md)."""

import math
from dataclasses import dataclass

from scipy.special import stdtr

# Below this, a mean of skewed differences is too far from normal for a t test.
FEWEST_UNITS = 30


@dataclass(frozen=True)
class Gap:
    """One arm's differences, each in [-1, 1]. `total` and `squares` are over the `known` units."""

    units: float
    known: float
    total: float
    squares: float

    def moments(self, unknown_as: float) -> tuple[float, float]:
        """Return the mean difference and the variance of that mean."""
        unknown = self.units - self.known
        mean = (self.total + unknown_as * unknown) / self.units
        spread = self.squares + unknown - self.units * mean**2
        if spread < -1e-6:
            raise ValueError(f"{self} does not add up")
        # The added 1 stands for a rare, large difference that the sample may have missed.
        return mean, (spread + 1) / (self.units - 1) / self.units


def net_gap_p(gap: Gap, control: Gap, threshold: float = 0.0, scale: float = 1.0) -> float:
    """Return the p-value for "the gap, less `scale` times the control's, exceeds the threshold"."""
    units = min(gap.units, control.units)
    if units < FEWEST_UNITS:
        return 1.0
    mean, variance = gap.moments(unknown_as=-1)
    control_mean, control_variance = control.moments(unknown_as=1)
    excess = mean - scale * max(control_mean, 0.0) - threshold
    return float(stdtr(units - 1, -excess / math.sqrt(variance + scale**2 * control_variance)))
