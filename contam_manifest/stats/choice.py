"""Presence and absence for multiple-choice questions whose right option has a seeded, uniform position."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from contam_manifest.stats.exact import binomial_p, fisher_p, lower, mcnemar_p, upper

Pick = Literal["hit", "wrong", "none", "unusable"]


@dataclass(frozen=True)
class Tally:
    """The answers to one set of questions. "None of these" is neither a hit nor wrong."""

    asked: float
    hits: float
    wrong: float
    unusable: float

    def __post_init__(self) -> None:
        parts = (self.hits, self.wrong, self.unusable)
        if min(parts) < 0 or sum(parts) > self.asked:
            raise ValueError(f"{self} does not add up")

    @classmethod
    def read(cls, counts: Mapping[str, float], prefix: str) -> "Tally":
        return cls(*(counts[f"{prefix}.{part}"] for part in ("asked", "hits", "wrong", "unusable")))


def count_picks(
    prefix: str, picks: Sequence[Pick], guesses: Mapping[str, Sequence[bool]]
) -> dict[str, float]:
    """Total the model's picks, and pair them with whether each guesser was right on the same questions."""
    counts: dict[str, float] = {
        f"{prefix}.asked": len(picks),
        f"{prefix}.hits": picks.count("hit"),
        f"{prefix}.wrong": picks.count("wrong"),
        f"{prefix}.unusable": picks.count("unusable"),
    }
    for name, right in guesses.items():
        pairs = list(zip(picks, right, strict=True))
        counts[f"{prefix}.model_only.{name}"] = pairs.count(("hit", False))
        counts[f"{prefix}.guesser_only.{name}"] = pairs.count(("wrong", True))
    return counts


def guessers_p(counts: Mapping[str, float], prefix: str, guessers: Iterable[str], chance: float) -> float:
    """Return the largest p against chance and each guesser, on the questions where the model picked."""
    tally = Tally.read(counts, prefix)
    p_values = [binomial_p(tally.hits, tally.hits + tally.wrong, chance)]
    for name in guessers:
        model_only, guesser_only = (
            counts[f"{prefix}.model_only.{name}"],
            counts[f"{prefix}.guesser_only.{name}"],
        )
        if model_only > tally.hits or guesser_only > tally.wrong:
            raise ValueError(f"the counts against guesser '{name}' exceed those of the model")
        p_values.append(mcnemar_p(model_only, guesser_only))
    return max(p_values)


def control_p(tally: Tally, control: Tally) -> float:
    """Return the p-value for "more hits than the control", whose unusable replies all count as hits."""
    return fisher_p(tally.hits, tally.asked, control.hits + control.unusable, control.asked)


def guess_rate(chance: float, mirror_hits: Iterable[float], asked: float, alpha: float) -> float:
    """Return chance or, where a mirror guesser is clearly below it, the lowest such guesser's rate."""
    return min([chance] + [hits / asked for hits in mirror_hits if upper(hits, asked, alpha) < chance])


def effect(tally: Tally, rate: float) -> float:
    """Estimate the share of items remembered, if a guess is right at this rate."""
    return (tally.hits - rate / (1 - rate) * tally.wrong) / tally.asked if tally.asked else 0.0


def effect_bound(tally: Tally, rate: float, alpha: float) -> float:
    """Bound that share from above. Every unusable reply counts as a hit."""
    most_hits = upper(tally.hits + tally.unusable, tally.asked, alpha / 2)
    return most_hits - rate / (1 - rate) * lower(tally.wrong, tally.asked, alpha / 2)
