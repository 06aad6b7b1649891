"""Choosing other numbers for a calculation, such that the twin is right and no harder."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations, islice

from contam_manifest.stats.stream import Stream
from contam_manifest_runners.builders.arithmetic import Changes, Operation, evaluate, parts, places
from contam_manifest_runners.builders.base import Rejected
from contam_manifest_runners.builders.quantities import forms_of
from contam_manifest_runners.builders.worked import Calculation

_TRIES = 400
_ENOUGH = 8


def renumber(calculation: Calculation, stream: Stream) -> Changes:
    """Return new values for the question's numbers and for every result. Raises Rejected."""
    # Tight problems, such as those with several divisions, need numbers from further away.
    for reach in (Fraction(1, 2), Fraction(2)):
        if found := list(islice(_twins(calculation, reach, stream), _ENOUGH)):
            return min(found, key=lambda changes: _gap(calculation, changes))
    raise Rejected("no other numbers of like size give a new answer that is as long and as round")


def _twins(calculation: Calculation, reach: Fraction, stream: Stream) -> Iterator[Changes]:
    options = {value: _alike(value, reach) for value in calculation.free}
    tried = set()
    for attempt in range(_TRIES):
        # The first tries change every number, and the last only one in four.
        changes = {
            value: stream.choice(others) if others and stream.below(4) >= 4 * attempt // _TRIES else value
            for value, others in options.items()
        }
        if (drawn := tuple(changes.values())) not in tried:
            tried.add(drawn)
            if _recompute(calculation, changes):
                yield changes


def _shape(value: Fraction) -> tuple[int, int, bool]:
    """Return what makes a number easy: its magnitude, its significant digits, and whether it ends in 5."""
    shift = places(value) or 0
    digits = str(int(value * 10**shift))
    significant = digits.rstrip("0")
    return len(digits) - shift, len(significant), len(significant) > 1 and significant.endswith("5")


def _alike(value: Fraction, reach: Fraction) -> list[Fraction]:
    """Return the nearby numbers that are as long and as round. One is left out, for the grammar's sake."""
    magnitude, significant, _ = _shape(value)
    step = Fraction(10) ** (magnitude - significant)
    most = min(max(int(reach * value / step), 2), 100)
    near = (value + count * step for count in range(-most, most + 1) if count)
    # Near by, a number that ends in 5 gives way only to another such.
    matched = 3 if reach < 1 else 2
    return [
        new
        for new in near
        if new >= value / 3 and new != 1 and _shape(new)[:matched] == _shape(value)[:matched]
    ]


def _recompute(calculation: Calculation, changes: dict[Fraction, Fraction]) -> bool:
    """Add each step's new result to `changes`, and say whether the twin still makes sense."""
    try:
        for old, new in _results(calculation, changes):
            old_places, new_places = places(old), places(new)
            if old_places is not None and (new_places is None or new_places > old_places):
                return False
            if (new > 0, new > 1, new == 1) != (old > 0, old > 1, old == 1):
                return False
            if changes.setdefault(old, new) != new or (old in calculation.fixed and new != old):
                return False
    except ZeroDivisionError:
        return False
    old, new = calculation.answer, changes[calculation.answer]
    return new != old and _shape(new)[:2] == _shape(old)[:2] and _keeps_order(calculation, changes)


def _results(calculation: Calculation, changes: Changes) -> Iterator[tuple[Fraction, Fraction]]:
    """Yield the old and new value of each percentage's forms, then of every operation, inner ones first."""
    for rate in sorted(calculation.percentages):
        yield from zip(forms_of(rate), forms_of(changes.get(rate, rate)), strict=True)
    for step in calculation.steps:
        for part in reversed(parts(step.term)):
            if isinstance(part, Operation):
                yield evaluate(part, {}), evaluate(part, changes)


def _keeps_order(calculation: Calculation, changes: Changes) -> bool:
    """A week must keep to seven days, and a part stay below its whole, though no step says so."""
    pairs = [(old, limit) for old in calculation.free for limit in calculation.limits]
    return all((old < limit) == (changes[old] < limit) for old, limit in pairs)


def _gap(calculation: Calculation, changes: Changes) -> tuple[int, int]:
    """Return how many numbers swap places by size, then how far the results are in length and roundness.

    A twin whose child is older than the parent is right, but odd.
    """
    shapes = ((_shape(step.result), _shape(changes[step.result])) for step in calculation.steps)
    distance = sum(abs(a - b) for old, new in shapes for a, b in zip(old, new, strict=True))
    values = sorted({*calculation.free, *(step.result for step in calculation.steps)})
    return sum(changes[low] >= changes[high] for low, high in combinations(values, 2)), distance
