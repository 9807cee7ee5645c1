import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from scipy.optimize import linprog
from strategies import generators, graphs

from graphopt import FeedbackGraph, families
from graphopt.core.deadline import Deadline
from graphopt.domination import reductions
from graphopt.domination.problem import origin, pose

ENOUGH = 10**9


def free_actions(actions, nodes, fixed):
    """`begin` has applied this rule already."""


def dominated_nodes(actions, nodes, fixed):
    reductions.drop_dominated(nodes, actions, ENOUGH)


def dominated_actions(actions, nodes, fixed):
    reductions.drop_dominated(actions, nodes, ENOUGH)


def lone_pairs(actions, nodes, fixed):
    reductions.fix_pairs(actions, nodes, *fixed)


def instance(graph, rng):
    """A problem with few distinct entries and costs, so that lines often tie."""
    matrix = graph.to_dense() * rng.choice([1, 1, rng.choice([0.5, 1])], (len(graph),) * 2)
    graph = FeedbackGraph(matrix, add_self_loops=False)
    costs = rng.choice([0, 1, 2], len(graph), p=[0.1, 0.6, 0.3])
    return matrix, pose(graph, costs, np.flatnonzero(rng.random(len(graph)) < 0.8))


def assert_optimum_is_kept(matrix, problem, actions, nodes, fixed):
    """Solve what is left with SciPy, fill in the rest, and check the pair on the whole problem."""
    z, y = fixed
    z[problem.costs == 0] = 2
    if nodes.any():
        part = matrix[np.ix_(actions, nodes)]
        rest = linprog(problem.costs[actions], -part.T, -problem.demand[nodes])
        z[actions], y[nodes] = rest.x, -rest.ineqlin.marginals
    assert (z @ matrix >= problem.demand - 1e-9).all()
    assert (matrix @ y <= problem.costs + 1e-9).all()
    assert problem.costs @ z == pytest.approx(problem.demand @ y)


@pytest.mark.parametrize("rule", [free_actions, dominated_nodes, dominated_actions, lone_pairs])
@given(graph=graphs(self_loops=None), rng=generators)
def test_each_rule_alone_keeps_the_optimum_and_its_dual(rule, graph, rng):
    matrix, problem = instance(graph, rng)
    fixed = origin(problem)
    actions, nodes = reductions.begin(problem, fixed)
    rule(actions, nodes, fixed)
    assert_optimum_is_kept(matrix, problem, actions.live, nodes.live, fixed)


@given(graphs(max_size=25, self_loops=None), generators)
def test_the_rules_together_keep_the_optimum_and_leave_nothing_dominated(graph, rng):
    matrix, problem = instance(graph, rng)
    actions, nodes, fixed = reductions.reduce(problem, Deadline(None))
    assert_optimum_is_kept(matrix, problem, actions, nodes, fixed)
    part = matrix[np.ix_(actions, nodes)]
    for lines in (part.T, part / problem.costs[actions, None]):
        assert (lines[:, None] <= lines[None]).all(axis=2).sum() == len(lines)


@pytest.mark.parametrize(
    ("graph", "optimum"),
    [
        (nx.path_graph(3000), 1000),
        (nx.balanced_tree(2, 5), 18),
        (families.cliques(60, 5), 5),
        (families.inventory(60), 1),
    ],
)
def test_trees_cliques_and_chains_need_no_solver(graph, optimum):
    _, nodes, fixed = reductions.reduce(pose(FeedbackGraph(graph), None, None), Deadline(None))
    assert not nodes.any()
    assert fixed.cover.sum() == fixed.packing.sum() == optimum
