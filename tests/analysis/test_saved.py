"""Saved results: those of the releases open, and a save replaces only its own kind."""

from pathlib import Path

import pytest

import graphopt

NODES = ["a", "b", "c", ("d", 1), 5]
CYCLE = graphopt.FeedbackGraph.from_edges(zip(NODES, [*NODES[1:], NODES[0]], strict=True))
GAPS = dict(zip(NODES, [0.0, 1.0, 2.0, 0.5, 3.0], strict=True))
WORTH = {node: gap + 1 for node, gap in GAPS.items()}
PROBLEMS = {
    "dec": {"losses": GAPS, "gamma": 10},
    "fractional_domination": {"costs": WORTH},
    "independence_number": {"weights": WORTH},
    "information_ratio": {"regrets": WORTH, "gains": WORTH},
    "exploration_set": {"gaps": GAPS},
}


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parent.glob("saved/2356402/*.json")), ids=lambda path: path.stem
)
def test_a_released_result_of_each_quantity_opens_whole_and_verifies(path, tmp_path):
    result = graphopt.load_result(path)
    assert graphopt.verify(result, CYCLE, **PROBLEMS.get(path.stem, {})).faults == ()
    graphopt.save_result(result, tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text() == path.read_text()


def test_a_result_is_not_saved_over_another_kind_of_file(tmp_path):
    path, result = tmp_path / "case.json", graphopt.independence_number(CYCLE)
    graphopt.save_problem(graphopt.Problem(CYCLE, PROBLEMS["dec"]), path)
    with pytest.raises(graphopt.InputError, match="is not a saved result"):
        graphopt.save_result(result, path)
    assert graphopt.read_problem(path).quantity == "dec"
