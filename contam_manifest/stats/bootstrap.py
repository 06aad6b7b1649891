"""The paired, centred bootstrap that the papers report (spec/probes/zcp.md)."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from contam_manifest.stats.stream import Stream

RESAMPLES = 10_000
# Differences become whole multiples of 1 / _GRID, so sums are exact and a tie is a tie everywhere.
_GRID = 2**30
_DRAWS_PER_BLOCK = 2**18


def exceedances(
    differences: Mapping[str, Sequence[float]], stream: Callable[[int], Stream]
) -> dict[str, int]:
    """For each series of paired differences, count the centred resamples whose mean reaches the observed one.

    Differences lie in [-1, 1]. `stream(block)` gives one block's randomness. A series' count does not depend
    on the other series, but those of one length share the work of drawing.
    """
    series = {name: np.rint(np.array(d) * _GRID).astype(np.int64) for name, d in differences.items()}
    counts = {name: 0 if len(values) else RESAMPLES for name, values in series.items()}
    for size in {len(values) for values in series.values()} - {0}:
        rows = max(1, _DRAWS_PER_BLOCK // size)
        for block, start in enumerate(range(0, RESAMPLES, rows)):
            words = np.frombuffer(stream(block).read(4 * size * min(rows, RESAMPLES - start)), ">u4")
            drawn = (words.astype(np.int64) * size >> 32).reshape(-1, size)
            for name, values in series.items():
                if len(values) == size:
                    counts[name] += int(np.count_nonzero(values[drawn].sum(axis=1) >= 2 * values.sum()))
    return counts


def bootstrap_p(exceeded: float) -> float:
    """Return the p-value for "the mean difference is above 0"."""
    if not 0 <= exceeded <= RESAMPLES or exceeded % 1:
        raise ValueError(f"expected a whole count of at most {RESAMPLES} resamples, got {exceeded}")
    return (exceeded + 1) / (RESAMPLES + 1)
