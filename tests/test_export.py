"""HiGHS reads each written model back to the same optimum."""

import math

import highspy
import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from strategies import generators, graphs

import graphopt
from graphopt import FeedbackGraph, InputError, families, write_model

SUFFIXES = [".mps", ".lp"]
KEYWORDS = {
    "fractional_domination": ["costs", "targets"],
    "domination_number": ["costs", "targets"],
    "weak_domination_number": [],
    "max_coverage": ["budget", "costs", "values"],
    "independence_number": ["weights"],
}


def read_back(path):
    highs = highspy.Highs()
    highs.silent()
    highs.setOptionValue("mip_rel_gap", 0.0)
    assert highs.readModel(str(path)) == highspy.HighsStatus.kOk
    highs.run()
    point = dict(zip(highs.getLp().col_names_, highs.getSolution().col_value, strict=True))
    return highs.getObjectiveValue(), point


@pytest.mark.parametrize("quantity", KEYWORDS)
@settings(max_examples=25)
@given(graph=graphs(self_loops=None), rng=generators)
def test_the_optimum_is_the_same(quantity, graph, rng, tmp_path_factory):
    size, labels = len(graph), graph.labels
    matrix = graph.to_dense() * rng.uniform(0.1, 1, (size, size))
    graph = FeedbackGraph(matrix, add_self_loops=False, labels=labels)
    costs, worth = rng.random((2, size)) * (rng.random((2, size)) < 0.8)
    costs[rng.random(size) < 0.2] = math.inf
    wanted = matrix[costs < math.inf].any(axis=0) & (rng.random(size) < 0.8)
    costs, worth = (dict(zip(labels, x, strict=True)) for x in (costs, worth))
    given = {"costs": costs, "values": worth, "weights": worth, "budget": rng.random()}
    given["targets"] = [labels[i] for i in np.flatnonzero(wanted)]
    problem = {name: given[name] for name in KEYWORDS[quantity]}
    optimum = getattr(graphopt, quantity)(graph, **problem).value
    for suffix in SUFFIXES:
        path = tmp_path_factory.getbasetemp() / f"model{suffix}"
        write_model(path, quantity, graph, **problem)
        assert read_back(path)[0] == pytest.approx(optimum, rel=1e-6, abs=1e-6)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_any_labels_give_safe_and_distinct_names(suffix, tmp_path):
    labels = ["a b", "a-b", "end\nRHS", "東京", ("e", 1), 5, "x" * 300]
    path = tmp_path / f"model{suffix}"
    write_model(path, "independence_number", FeedbackGraph(np.eye(7), labels=labels))
    names = ["x0_a_b", "x1_a_b", "x2_end_RHS", "x3", "x4_e_1", "x5", "x6_" + "x" * 40]
    assert read_back(path) == (7, dict.fromkeys(names, 1))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_faint_entries_survive_the_reader(suffix, tmp_path):
    path, cycle = tmp_path / f"model{suffix}", np.eye(3) + np.roll(np.eye(3), 1, axis=1)
    write_model(path, "fractional_domination", 1e-12 * cycle)
    assert read_back(path)[0] == pytest.approx(1.5e12)
    write_model(path, "max_coverage", np.eye(3), budget=2e-12, costs=[1e-12] * 3)
    assert read_back(path)[0] == 2


def test_only_a_model_is_written_over(tmp_path):
    path = tmp_path / "model.lp"
    for graph, optimum in [(families.star(3), 1), (nx.petersen_graph(), 3)]:
        write_model(path, "domination_number", graph)
        assert read_back(path)[0] == pytest.approx(optimum)
    path.write_text("a(1). % A logic program.")
    with pytest.raises(InputError, match="is not a model"):
        write_model(path, "domination_number", families.star(3))
    assert path.read_text() == "a(1). % A logic program."


@pytest.mark.parametrize(
    ("name", "quantity", "options", "message"),
    [
        ("a.txt", "domination_number", {}, r"end in \.mps or \.lp"),
        ("a.lp", "dec", {}, "conic program; dec_model"),
        ("a.lp", "domination", {}, "did you mean 'domination_number'"),
        ("a.lp", "domination_number", {"weights": [1, 1]}, "weights is no part"),
        ("a.lp", "max_coverage", {}, "budget must be"),
        ("a.lp", "domination_number", {"costs": [1e20, 1]}, "larger units"),
        ("a.lp", "fractional_domination", {}, "row cover1 has entries"),
        ("missing/a.lp", "domination_number", {}, "cannot write"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(name, quantity, options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        write_model(tmp_path / name, quantity, [[1, 1e-40], [0, 1]], **options)
    assert list(tmp_path.iterdir()) == []
