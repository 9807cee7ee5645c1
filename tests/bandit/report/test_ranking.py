"""Who is called the best, in a scenario and overall."""

import math

import numpy as np
import pytest
from scipy import stats

from graphbandit.report.sentences import headline, notes
from graphbandit.report.text_tables import answer, rankings


def verdicts(results):
    return [(row["policy"], row["rank"], row["verdict"]) for row in results.ranking]


def test_pairs_decide_and_not_the_overlap_of_intervals(made):
    finals = {"steady loser": [11, 101, 201.1], "erratic": [300, 20, 400], "winner": [10, 100, 200]}
    results = made({"s": finals})
    expected = [("winner", 1, "best"), ("steady loser", 2, "worse"), ("erratic", 3, "unclear")]
    assert verdicts(results) == expected
    assert headline(results) == (
        "winner has the least regret. These runs cannot tell erratic from the best."
    )


def test_exact_ties_are_ties_at_any_rank(made):
    results = made({"s": {"c": [5, 6], "a": [0.1 + 0.2, 1], "d": [5, 6], "b": [0.3, 1]}})
    assert [row[1:] for row in verdicts(results)] == [(1, "tie")] * 2 + [(3, "worse")] * 2
    assert "tie for the least regret" in headline(results)
    assert [row[0] for row in rankings(results)[0].rows] == ["1 tie", "1 tie", "3 tie", "3 tie"]


def test_one_repeat_tells_nothing_apart(made):
    assert verdicts(made({"s": {"a": [1], "b": [900]}})) == [("a", 1, "best"), ("b", 2, "unclear")]


@pytest.mark.parametrize(
    ("few", "expected"),
    [
        ([2, 3, 4], [("many", 1, "best"), ("few", 2, "worse")]),
        ([1, 2, 3], [("few", 1, "tie"), ("many", 1, "tie")]),
        ([None, None, None, 49, 59], [("few", 1, "best"), ("many", 2, "worse")]),
        ([0, 9, 2], [("few", 1, "best"), ("many", 2, "unclear")]),
    ],
)
def test_shared_draws_overrule_a_mean_of_easier_or_harder_ones(made, few, expected):
    results = made({"s": {"few": few, "many": [1, 2, 3, 50, 60]}})
    assert verdicts(results) == expected
    assert min(row["ratio"] for row in results.ranking) == 1


@pytest.mark.parametrize(("few", "said"), [([2, 3, 4], True), ([0, 9, 2], False)])
def test_the_figure_says_why_a_lesser_mean_is_not_boxed(made, few, said):
    figure = made({"s": {"few": few, "many": [1, 2, 3, 50, 60]}}).figure("ranking")
    assert ("lesser mean" in " ".join(figure.texts[-1].get_text().split())) == said


def test_overall_is_the_geometric_mean_of_ratios(made):
    results = made({"s": {"a": [8], "b": [1]}, "t": {"a": [1000], "b": [2000]}})
    found = [(r["policy"], r["rank"], r["ratio"], r["worst_ratio"]) for r in results.overall]
    assert found == [("b", 1, pytest.approx(2**0.5), 2), ("a", 2, pytest.approx(8**0.5), 8)]
    assert results.ranking[0]["overall_ratio"] == pytest.approx(2**0.5)
    assert headline(results).startswith("b is first overall, with the least regret in 1 of 2")


def test_those_that_cannot_be_told_from_the_overall_winner_are_marked(made):
    first = {"a": [10, 14, 12], "b": [13, 11, 15], "c": [30, 41, 37]}
    second = {"a": [900, 1300, 1100], "b": [1200, 1000, 890], "c": [2000, 2800, 2500]}
    results = made({"s": first, "t": second})
    assert [(row["policy"], row["verdict"]) for row in results.overall] == [
        ("a", "best"),
        ("b", "unclear"),
        ("c", "worse"),
    ]
    assert headline(results).endswith("These runs cannot tell b from the best.")
    assert answer(results)[0].verdicts[1, 1] == "unclear"
    assert {r["overall_verdict"] for r in results.ranking if r["policy"] == "b"} == {"unclear"}
    overall = [text.get_text() for text in results.figure("ranking").axes[0].texts[-3:]]
    assert overall == ["1.03", "1.04†", "2.66"]


def test_a_scenarios_units_do_not_weigh_in_the_overall_verdict(made):
    steady = {"a": [1, 1.1, 1.2], "b": [2, 2.2, 2.4]}
    results = made({"small": steady, "large": {"a": [1e6, 1.1e6, 1e6], "b": [1.1e6, 1e6, 1e6]}})
    assert results.overall[1]["verdict"] == "worse"


@pytest.mark.parametrize(("p", "verdict"), [(0.045, "worse"), (0.055, "unclear")])
@pytest.mark.parametrize("copies", [1, 3])
def test_verdicts_are_at_5_percent_and_a_copied_scenario_is_no_evidence(made, p, verdict, copies):
    noise, base = np.array([-1.0, 1, -2, 2, 0]), np.array([50.0, 70, 60, 40, 90])
    rival = base + noise + stats.t.isf(p / 2, 4) * stats.sem(noise)
    results = made({str(i): {"a": base.tolist(), "b": rival.tolist()} for i in range(copies)})
    assert results.ranking[1]["verdict"] == results.overall[1]["verdict"] == verdict


def test_an_overall_tie_is_called_one(made):
    results = made({"s": {"a": [3], "b": [1]}, "t": {"a": [7], "b": [21]}})
    assert "tie for first overall" in headline(results)


@pytest.mark.parametrize(("best", "other", "ratio"), [(0, 3, 4), (-10, -5, 1.5), (-0.5, 2, 3.5)])
def test_regret_need_not_be_positive(made, best, other, ratio):
    results = made({"s": {"other": [other], "best": [best]}})
    assert [(r["policy"], r["ratio"]) for r in results.overall] == [
        ("best", 1),
        ("other", pytest.approx(ratio)),
    ]
    assert "not positive" in " ".join(notes(results))


def test_a_policy_does_not_win_by_skipping_scenarios(made):
    first = {"picky": [1], "a": [2], "b": [4], "lost": [None]}
    results = made({"s": first, "t": {"a": [1], "b": [2]}, "alone": {"b": [1]}})
    assert [row[:2] + row[-1:] for row in answer(results)[0].rows] == [
        ["1", "a", "2 of 2"],
        ["2", "b", "2 of 2"],
        ["-", "picky", "1 of 2"],
        ["-", "lost", "0 of 2"],
    ]
    assert math.isnan(results.overall[-1]["ratio"])
    assert notes(results)[-1].endswith("in no mean: 1.")


def test_all_are_ranked_if_none_ran_everywhere(made):
    results = made({"s": {"a": [1], "b": [2]}, "t": {"c": [3], "d": [2]}})
    assert {r["policy"]: r["rank"] for r in results.overall} == {"a": 1, "d": 1, "c": 3, "b": 4}


def test_the_kind_of_regret_is_named(made):
    finals = {name: {"a": [1]} for name in "xyz"}
    assert "against each round's best action." in notes(made(finals))[0]
    mixed = made(finals, kinds={"y": "best-fixed"})
    assert "best fixed action in y, and elsewhere against each round's" in notes(mixed)[0]
    assert [row["regret_kind"] for row in mixed.ranking] == ["per-round", "best-fixed", "per-round"]
