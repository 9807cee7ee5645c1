"""An infinite cost forbids an action, wherever costs are taken."""

from functools import partial
from math import inf

import numpy as np
import pytest
from hypothesis import given
from strategies import generators, graphs

from graphopt import (
    FeedbackGraph,
    InputError,
    Status,
    domination_number,
    exploration_set,
    exploration_sets,
    families,
    fractional_domination,
    verify,
)

SOLVERS = [fractional_domination, domination_number]
METHODS = ["lp", "weighted-lp", "exact"]


def instance(graph, rng):
    costs = np.where(rng.random(len(graph)) < 0.3, inf, rng.integers(0, 4, len(graph)))
    costs[rng.integers(len(graph))] = 1
    seen = graph.to_dense()[costs < inf].any(axis=0)
    return dict(zip(graph.labels, costs, strict=True)), [
        label for label, is_seen in zip(graph.labels, seen, strict=True) if is_seen
    ]


@pytest.mark.parametrize("solver", SOLVERS)
@given(graph=graphs(self_loops=None), rng=generators)
def test_it_is_worth_the_same_as_a_prohibitive_cost(solver, graph, rng):
    costs, targets = instance(graph, rng)
    result = solver(graph, costs=costs, targets=targets)
    dear = solver(graph, costs={k: min(c, 1000) for k, c in costs.items()}, targets=targets)
    assert result.status is Status.OPTIMAL
    assert result.value == pytest.approx(dear.value)
    assert verify(result, graph, costs=costs, targets=targets)


@pytest.mark.parametrize("method", METHODS)
@given(graph=graphs(), rng=generators)
def test_no_exploration_set_holds_one(method, graph, rng):
    (costs, candidates), gaps = instance(graph, rng), dict.fromkeys(graph.labels, 1.0)
    gaps[graph.labels[rng.integers(len(graph))]] = 0.0
    problem = {"gaps": gaps, "costs": costs, "candidates": candidates}
    found = exploration_set(graph, **problem, method=method, repair=True, rng=rng)
    assert max(costs[node] for node in found.nodes) < inf
    assert min(gaps[n] for n in found.nodes) == min(gaps[n] for n in gaps if costs[n] < inf)
    assert found.uncovered == ()
    assert verify(found, graph, **problem)


@pytest.mark.parametrize("solver", SOLVERS)
def test_verify_refutes_an_answer_that_plays_one(solver):
    star = families.star(3)
    assert "infinite cost" in verify(solver(star), star, costs=[inf, 1, 1]).faults[0]


def test_the_graphs_memory_tells_it_from_a_cost_of_one():
    star = families.star(3)
    for hub, value in [(1, 1), (inf, 2)]:
        assert fractional_domination(star, costs=[hub, 1, 1], targets=[1, 2]).value == value


@pytest.mark.parametrize(
    "call",
    [
        *SOLVERS,
        *(partial(exploration_set, gaps=[0, 1], method=m, rng=0) for m in METHODS),
        partial(exploration_sets, gaps=[[0, 1]], method="lp", rng=0),
    ],
)
def test_a_target_that_only_forbidden_actions_reveal_is_named(call):
    graph = FeedbackGraph([[1, 1], [0, 1]], labels="ab")
    with pytest.raises(InputError, match="every action that reveals 'a' has an infinite cost"):
        call(graph, costs=[inf, 1])
