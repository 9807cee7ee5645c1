"""The kernels give the same sets as plain Python and as machine code."""

import networkx as nx
import numpy as np
import pytest

from graphopt import (
    FeedbackGraph,
    Status,
    domination_number,
    exploration_sets,
    fractional_domination,
    max_coverage,
)
from graphopt.compiled.jit import Kernel
from graphopt.domination import methods

GRAPHS = [nx.petersen_graph(), nx.grid_2d_graph(5, 5), nx.gnm_random_graph(30, 70, seed=0)]


def both_ways(call, monkeypatch):
    compiled = call()
    monkeypatch.setattr(Kernel, "__call__", Kernel.interpret)
    return call(), compiled


@pytest.mark.parametrize("source", GRAPHS)
@pytest.mark.parametrize("priced", [False, True])
def test_the_sets_are_equal(source, priced, monkeypatch):
    rng = np.random.default_rng(0)
    costs = rng.uniform(1, 1.3, len(source)) if priced else None
    gaps = rng.integers(0, 3, (3, len(source))) / 2

    def sets():
        graph = FeedbackGraph(source)
        found = [domination_number(graph, costs=costs).nodes]
        found.append(max_coverage(graph, budget=4.5, costs=costs, values=costs).nodes)
        for method in ("lp", "weighted-lp"):
            options = {"method": method, "costs": costs, "candidates": gaps < 1, "repair": True}
            found.append(exploration_sets(graph, gaps, **options, rng=0).tolist())
        return found

    python, compiled = both_ways(sets, monkeypatch)
    assert python == compiled


@pytest.mark.parametrize("chance", [1, 0.5])
def test_the_gradient_method_meets_its_tolerance(chance, monkeypatch):
    monkeypatch.setattr(methods, "plan", lambda core, _: [methods.gradient] * methods.is_thin(core))
    ladder = chance * nx.to_numpy_array(nx.grid_2d_graph(3, 14)) + np.eye(42)
    python, compiled = both_ways(lambda: fractional_domination(ladder, tol=1e-3), monkeypatch)
    assert python.status is Status.OPTIMAL
    assert python.value == pytest.approx(compiled.value, rel=1e-3)
