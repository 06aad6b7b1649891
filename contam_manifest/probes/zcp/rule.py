"""Presence and absence for zcp: the tests and the bound that its verdict rests on."""

import math
from dataclasses import dataclass

from scipy.special import stdtr

from contam_manifest.probes.base import Counts
from contam_manifest.stats.exact import lower, smallest_alpha, upper

# Below this, a mean of skewed probabilities is too far from normal for a t test.
FEWEST_SCORED = 30
# A control that is much less sure of its answers has too small a gap to stand in for the model's.
MOST_SCALE = 2.0


@dataclass(frozen=True)
class Pairs:
    """One forced answer on an original and one on its twin, for each unit."""

    units: float
    original_only: float
    twin_only: float
    # Pairs with an unusable reply that could have been of that sort.
    maybe_original_only: float = 0
    maybe_twin_only: float = 0
    twin_wrong: float = 0

    def __post_init__(self) -> None:
        unknown = (self.maybe_original_only, self.maybe_twin_only)
        if (
            min(self.original_only, self.twin_only, *unknown) < 0
            or self.original_only + self.twin_only + max(unknown) > self.units
            or not self.original_only <= self.twin_wrong <= self.units - self.twin_only
        ):
            raise ValueError(f"{self} does not add up")

    @classmethod
    def read(cls, counts: Counts) -> "Pairs":
        parts = ("original_only", "twin_only", "maybe_original_only", "maybe_twin_only", "twin_wrong")
        return cls(counts["units"], *(counts[f"accuracy.{part}"] for part in parts))

    def least_gap(self, alpha: float) -> float:
        against = upper(self.twin_only + self.maybe_twin_only, self.units, alpha / 2)
        return lower(self.original_only, self.units, alpha / 2) - against

    def most_gap(self, alpha: float) -> float:
        against = lower(self.twin_only, self.units, alpha / 2)
        return upper(self.original_only + self.maybe_original_only, self.units, alpha / 2) - against


def accuracy_p(pairs: Pairs, control: Pairs | None, threshold: float) -> float:
    """Return the p-value for "the gap exceeds the threshold, and still does less the control's gap"."""
    alone = smallest_alpha(lambda alpha: pairs.least_gap(alpha) > threshold)
    if control is None:
        return alone
    net = smallest_alpha(lambda alpha: pairs.least_gap(alpha / 2) - control.most_gap(alpha / 2) > threshold)
    return max(alone, net)


def effect_bound(pairs: Pairs, alpha: float) -> float:
    """Bound the share of items remembered. Memory can only show on those whose twin the model gets wrong."""
    gap = pairs.most_gap(alpha)
    # Twins that are clearly easier could hide any amount of memory.
    if gap < 0 or not pairs.twin_wrong:
        return 1.0
    return min(1.0, gap * pairs.units / pairs.twin_wrong)


def p_all_p(counts: Counts, control: Counts, threshold: float) -> float:
    """Return the p-value for the same hypothesis as `accuracy_p`, on the gold answer's probability."""
    units = min(counts["units"], control["units"])
    own, other = (arm["p_all.twin_sum"] / arm["units"] for arm in (counts, control))
    if units < FEWEST_SCORED or own >= MOST_SCALE * other:
        return 1.0
    scale = max(1.0, own / other)
    gap, variance = _gap(counts, missing=-1)
    control_gap, control_variance = _gap(control, missing=1)
    excess = gap - scale * max(control_gap, 0.0) - threshold
    return float(stdtr(units - 1, -excess / math.sqrt(variance + scale**2 * control_variance)))


def _gap(counts: Counts, missing: float) -> tuple[float, float]:
    """Return the mean difference and its variance, where a unit with no score differs by `missing`."""
    units = counts["units"]
    unscored = units - counts["p_all.units"]
    gap = (counts["p_all.original_sum"] - counts["p_all.twin_sum"] + missing * unscored) / units
    spread = counts["p_all.squares"] + unscored - units * gap**2
    if spread < -1e-6:
        raise ValueError("the sum of squares of p_all is too small for its sum")
    # The added 1 stands for a rare, large difference that the sample may have missed.
    return gap, (spread + 1) / (units - 1) / units
