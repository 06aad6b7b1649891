import json

from calibration import design, tabulate


def test_the_page_shows_the_committed_results():
    page = tabulate.PAGE.read_text("utf-8")
    assert tabulate.with_tables(page) == page, "run: python -m calibration tabulate"


def test_no_problem_is_in_two_parts():
    parts = json.loads((design.RESULTS.parent / "parts.json").read_text())
    indices = [index for part in parts.values() for index in part]
    assert len(set(indices)) == len(indices) == 160


def test_no_half_that_was_not_planted_is_detected():
    negatives = [s for s in tabulate.read_studies() if s.truth == "none" and s.probe != "contamcheck"]
    assert negatives
    assert [study for study in negatives if study.verdict == "detected"] == []
