"""Results in a notebook, and as frames."""

import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

import graphopt
from graphopt import FeedbackGraph, Result, Status, families
from graphopt.core.results import ThetaResult

NAMES = ["<b>&hub", "$1 or $2", "bell\a\udce9", "x" * 500, (1, 2)]
STAR = FeedbackGraph(families.star(5), labels=NAMES)


def page(shown):
    return ElementTree.fromstring(f"<body>{shown._repr_html_()}</body>")


def cells(shown):
    return [[cell.text for cell in row] for row in page(shown).iter("tr")]


def test_a_set_shows_its_names_as_short_plain_text():
    assert cells(graphopt.independence_number(STAR)) == [
        ["independence number", "4"],
        ["bounds", "4 to 4"],
        ["status", "optimal"],
        ["node", "position"],
        ["$1 or $2", "1"],
        [r"bell\x07\udce9", "2"],
        ["x" * 39 + "…", "3"],
        ["(1, 2)", "4"],
    ]
    assert [row[:2] for row in cells(graphopt.fractional_domination(STAR))[4:]] == [
        ["<b>&hub", "1"]
    ]


def test_long_results_show_their_largest_rows_and_count_the_rest():
    graph = families.bandit(100)
    result = graphopt.minimize_dec(graph, rewards=np.arange(100), gamma=1)
    assert [row[0] for row in cells(result)[4:]] == [str(i) for i in range(99, 69, -1)]
    rest = result.probabilities[:70].sum()
    assert page(result).findtext("p") == f"and 70 more, with {rest:.3g} in all"
    assert page(graphopt.independence_number(graph)).findtext("p") == "and 70 more"


def test_an_empty_set_and_a_bare_result_show_their_bounds():
    for result in (graphopt.weak_domination_number(STAR), Result(0, 0, 0, Status.OPTIMAL)):
        assert cells(result)[1:] == [["bounds", "0 to 0"], ["status", "optimal"]]
    assert graphopt.weak_domination_number(STAR).to_pandas().empty
    assert Result(0, 0, 0, Status.OPTIMAL).to_pandas().to_numpy().tolist() == [[0, 0, 0, "optimal"]]


def test_every_result_prints_in_a_few_lines_and_turns_into_a_frame():
    graph, values = graphopt.families.bandit(900), np.linspace(0, 1, 900)
    cover = graphopt.fractional_domination(graph)
    results = [
        cover,
        graphopt.independence_number(graph),
        graphopt.minimize_dec(graph, losses=values, gamma=10),
        graphopt.exploration_set(graph, values),
        graphopt.observability(
            graphopt.FeedbackGraph(np.roll(np.eye(900), 1, 0), add_self_loops=False)
        ),
        graphopt.analyze(graph),
        graphopt.verify(cover, graph),
        graphopt.assess("fractional_domination", cover, graph),
    ]
    assert max(len(repr(result)) for result in results) < 350
    assert [len(result.to_pandas()) for result in results] == [900] * 5 + [5, 1, 1]


def test_an_analysis_shows_its_numbers_and_advice():
    analysis = graphopt.analyze(FeedbackGraph([[1, 0], [1, 0]], labels=["seen", "<i>"]))
    assert ["acyclic number", "2", "2", "2", "optimal"] in cells(analysis)
    assert "reveals '<i>'" in page(analysis).findall("p")[-1].text


@pytest.mark.parametrize(
    ("solve", "column", "field"),
    [
        (
            lambda g: graphopt.minimize_dec(g, losses=range(5), gamma=9),
            "probability",
            "probabilities",
        ),
        (graphopt.fractional_domination, "weight", "weights"),
        (graphopt.fractional_domination, "dual", "dual"),
        (graphopt.independence_number, "position", "indices"),
    ],
)
def test_a_frame_has_whole_labels_and_its_own_numbers(solve, column, field):
    result = solve(STAR)
    frame, values = result.to_pandas(), getattr(result, field)
    assert frame.index.tolist() == NAMES[-len(values) :]
    assert frame[column].tolist() == values.tolist()
    assert not np.shares_memory(frame[column].to_numpy(), values)


def test_theta_shows_the_diagonal_of_its_primal_matrix():
    result = ThetaResult(
        1, 1, 1, Status.OPTIMAL, np.diag([0.25, 0.75]), np.eye(2), ((0, 1), (1, 0))
    )
    assert cells(result)[4:] == [["(1, 0)", "0.75"], ["(0, 1)", "0.25"]]
    assert result.to_pandas().index.nlevels == 1


def test_only_a_frame_imports_pandas():
    code = """if True:
        import sys, graphopt
        result = graphopt.NodeSetResult(1, 1, 1, "optimal", "acyclic_number", ("a",), [0])
        assert "<td>a</td>" in result._repr_html_() and "pandas" not in sys.modules
    """
    subprocess.run([sys.executable, "-c", code], check=True)
