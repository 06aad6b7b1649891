"""Choosing among scores so that float noise does not decide."""

from collections.abc import Sequence

# Scores this close are equal, so that no pick depends on a platform's rounding.
TIE = 1e-9


def best(scores: Sequence[float]) -> int:
    """Return the first position whose score ties with the highest."""
    top = max(scores)
    return next(position for position, score in enumerate(scores) if score >= top - TIE)
