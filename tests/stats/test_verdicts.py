from dataclasses import replace

import pytest
from scipy import stats

from contam_manifest.stats.choice import Tally, control_p, count_picks, effect_bound, guess_rate, guessers_p
from contam_manifest.stats.verdicts import Finding, Reason, decide

ABSENT = Finding(p_value=0.5, metrics={}, unusable_share=0.0, upper_bound=0.05, sensitivity_hits=16)


@pytest.mark.parametrize(
    ("change", "verdict", "reason"),
    [
        ({}, "not_detected", "effect_below_margin"),
        ({"unusable_share": 0.10}, "not_detected", "effect_below_margin"),
        ({"unusable_share": 0.11, "p_value": 0}, "invalid", "unusable_replies"),
        ({"broken_premise": Reason("sorted", ""), "p_value": 0}, "invalid", "sorted"),
        ({"p_value": 0.01}, "detected", "beats_all_baselines"),
        ({"p_value": 0.01, "withheld": Reason("no_control", "")}, "inconclusive", "no_control"),
        ({"upper_bound": None}, "inconclusive", "no_bound"),
        ({"sensitivity_hits": None}, "inconclusive", "no_bound"),
        ({"sensitivity_hits": 15}, "inconclusive", "failed_sensitivity"),
        ({"upper_bound": 0.10}, "inconclusive", "bound_too_wide"),
    ],
)
def test_each_row_of_the_rule(change, verdict, reason):
    (decision,) = decide([replace(ABSENT, **change)], alpha=0.01, margin=0.10)
    assert (decision.verdict, decision.reason.code) == (verdict, reason)


def test_a_signal_lost_to_the_correction_does_not_clear_the_model():
    first, _ = decide([replace(ABSENT, p_value=0.008), ABSENT], 0.01, 0.10)
    assert (first.verdict, first.p_adjusted) == ("inconclusive", 0.016)


def test_an_invalid_probe_does_not_help_another():
    broken = replace(ABSENT, p_value=0, unusable_share=1)
    assert decide([replace(ABSENT, p_value=0.008), broken], 0.01, 0.10)[0].p_adjusted == 0.016


def test_guessers_are_compared_only_where_the_model_picked():
    counts = count_picks("v", ["hit"] * 10 + ["none"] * 30, {"short": [False] * 10 + [True] * 30})
    assert guessers_p(counts, "v", ["short"], 0.25) == pytest.approx(0.5**10)


def test_a_model_that_abstains_is_cleared_from_51_items():
    bounds = [effect_bound(Tally(n, 0, 0, 0), 0.25, 0.01) for n in (50, 51)]
    assert bounds[0] > 0.10 > bounds[1]


def test_unusable_replies_count_against_whoever_would_gain():
    assert effect_bound(Tally(100, 0, 0, 8), 0.25, 0.01) == effect_bound(Tally(100, 8, 0, 0), 0.25, 0.01)
    assert control_p(Tally(100, 40, 60, 0), Tally(100, 20, 72, 8)) == control_p(
        Tally(100, 40, 60, 0), Tally(100, 28, 72, 0)
    )


@pytest.mark.parametrize("guessing", [0.0, 0.5, 1.0])
def test_the_exact_chance_of_clearing_memory_at_the_margin_is_within_alpha(guessing):
    n, hit, wrong = 150, 0.1 + 0.9 * guessing / 4, 0.9 * guessing * 3 / 4
    cleared = sum(
        stats.binom.pmf(h, n, hit) * stats.binom.sf(w - 1, n - h, min(1, wrong / (1 - hit)))
        for h in range(n)
        for w in [
            next((w for w in range(n - h + 1) if effect_bound(Tally(n, h, w, 0), 0.25, 0.01) < 0.1), n + 1)
        ]
    )
    assert 0 < cleared <= 0.01


def test_picking_more_often_than_on_the_control_is_no_memory():
    fluent = Tally(200, 120, 80, 0)
    assert control_p(fluent, Tally(200, 24, 16, 0)) > 0.5
    assert control_p(fluent, Tally(200, 10, 30, 0)) < 1e-4
    assert control_p(fluent, Tally(200, 4, 0, 0)) < 1e-4


def rate_with(mirror_right, control=None):
    """The guess rate of a model that is right on the first 25 of 100 questions."""
    right = [index in mirror_right for index in range(100)]
    counts = count_picks("verdict", ["hit"] * 25 + ["wrong"] * 75, {"mirror": right})
    return guess_rate(counts, {"mirror": sum(right)}, control, 0.25, 0.01)


@pytest.mark.parametrize(
    ("mirror_right", "rate"),
    [(range(0, 100, 5), 0.25), (range(0, 100, 25), 0.04), (range(20), 0.2), (range(40), 0.25)],
)
def test_a_mirror_lowers_the_rate_if_it_is_clearly_below_chance_or_is_followed(mirror_right, rate):
    assert rate_with(mirror_right) == rate


@pytest.mark.parametrize(("hits", "rate"), [(22, stats.beta.ppf(0.005, 22, 79)), (60, 0.25), (0, 0)])
def test_a_control_vouches_only_for_its_lower_bound(hits, rate):
    assert rate_with(range(40), Tally(100, hits, 100 - hits, 0)) == pytest.approx(rate)
