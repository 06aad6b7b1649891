"""The rule's error rates, on studies drawn at the edge of each hypothesis."""

import numpy as np
import pytest

from contam_manifest.probes.zcp.rule import Pairs, accuracy_p, effect_bound, p_all_p
from tests.support.zcp_models import draw_pairs, draw_scores

ALPHA, STUDIES = 0.05, 300


def rate(happens):
    random = np.random.default_rng(0)
    return np.mean([happens(random) for _ in range(STUDIES)])


@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize("accuracy", [0.03, 0.5])
def test_twins_harder_by_the_allowance_keep_alpha(accuracy, linked):
    def flagged(random):
        return accuracy_p(draw_pairs(random, 1319, accuracy, accuracy - 0.03, linked), None, 0.03) <= ALPHA

    assert rate(flagged) <= ALPHA


def test_a_control_removes_a_gap_that_the_allowance_does_not():
    def pairs(random):
        return draw_pairs(random, 1319, 0.2, 0.08, False)

    assert rate(lambda random: accuracy_p(pairs(random), None, 0.03) <= ALPHA) > 0.9
    assert rate(lambda random: accuracy_p(pairs(random), pairs(random), 0.03) <= ALPHA) <= ALPHA


@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize("accuracy", [0.0, 0.5, 0.95])
def test_memory_equal_to_the_margin_is_seldom_cleared(accuracy, linked):
    def cleared(random):
        pairs = draw_pairs(random, 500, accuracy + 0.1 * (1 - accuracy), accuracy, linked)
        return effect_bound(pairs, ALPHA) < 0.1

    assert rate(cleared) <= ALPHA


@pytest.mark.parametrize(("shift", "least", "most"), [(0.03, 0, ALPHA), (0.2, 0.9, 1)])
def test_the_probability_test_keeps_alpha_and_has_power(shift, least, most):
    def flagged(random):
        return p_all_p(draw_scores(random, 200, 0.04 + shift), draw_scores(random, 200, 0.04), 0.03) <= ALPHA

    assert least <= rate(flagged) <= most


def test_a_control_that_is_unsure_of_everything_vouches_for_no_probability():
    random = np.random.default_rng(0)
    control = draw_scores(random, 1000, 0.0)
    model = draw_scores(random, 1000, 0.08)
    assert p_all_p(model, control, 0.03) < 1e-6
    shrunk = {name: control[name] / 10 for name in ("p_all.original_sum", "p_all.twin_sum", "p_all.squares")}
    assert p_all_p(model, control | shrunk, 0.03) == 1


def test_unusable_replies_count_against_both_verdicts():
    assert accuracy_p(Pairs(1000, 90, 0, twin_wrong=900), None, 0.03) < 0.01
    assert accuracy_p(Pairs(1000, 90, 0, maybe_twin_only=90, twin_wrong=900), None, 0.03) == 1
    assert effect_bound(Pairs(1000, 0, 0, twin_wrong=900), 0.01) < 0.1
    assert effect_bound(Pairs(1000, 0, 0, maybe_original_only=90, twin_wrong=900), 0.01) > 0.1


def test_twins_that_are_clearly_easier_bound_nothing():
    assert effect_bound(Pairs(1000, 50, 200, twin_wrong=600), 0.01) == 1
