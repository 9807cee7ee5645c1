"""Exploration sets with costs."""

import itertools

import numpy as np
import pytest
from hypothesis import given, strategies as st
from strategies import generators, graphs, prices

from graphopt import FeedbackGraph, InputError, Status, exploration_set, exploration_sets, families

STAR, GAPS = families.star(5), [0.3, 0.0, 0.1, 0.1, 0.1]
DRAWN = ["lp", "weighted-lp"]


@given(graphs(), generators, st.booleans(), st.sampled_from([None, 3.0]))
def test_the_exact_set_is_the_cheapest_that_holds_the_best_and_covers(graph, rng, priced, gamma):
    size = len(graph)
    gaps, wanted = rng.integers(1, 5, size) / 4, rng.random(size) < rng.choice([0.5, 1])
    costs = prices(size, rng) if priced else None
    price = (costs if priced else 1.0) + (gamma or 0) * (gaps - gaps.min())
    sets = np.array(list(itertools.product([False, True], repeat=size)))
    sets = sets[sets[:, gaps.argmin()] & (sets @ graph.to_dense() > 0)[:, wanted].all(axis=1)]
    options = {"method": "exact", "costs": costs, "gamma": gamma}
    candidates = [graph.labels[i] for i in np.flatnonzero(wanted)]
    found = exploration_set(graph, gaps, candidates=candidates, **options)
    (mask,) = exploration_sets(graph, [gaps], candidates=[wanted], **options)
    assert found.indices.tolist() == np.flatnonzero(mask).tolist()
    assert (sets == mask).all(axis=1).any()
    best = pytest.approx((sets @ price).min(), rel=1e-8, abs=0)
    assert (price[mask].sum(), found.cost, found.lower_bound) == (best, best, best)
    assert (found.status, found.uncovered) == (Status.OPTIMAL, ())


def test_an_exact_set_still_covers_at_its_time_limit():
    graph = families.random(300, 0.025, rng=0)
    found = exploration_set(graph, np.arange(300), method="exact", time_limit=0)
    assert (found.status, found.uncovered, found.nodes[0]) == (Status.TIME_LIMIT, (), 0)
    assert 1 <= found.lower_bound < found.cost == len(found.nodes)


@pytest.mark.parametrize("method", [*DRAWN, "exact"])
@pytest.mark.parametrize(("hub", "nodes"), [(2, (0, 1)), (9, (1, 2, 3, 4))])
def test_a_dear_hub_is_avoided(method, hub, nodes):
    assert exploration_set(STAR, GAPS, method=method, costs=[hub, 1, 1, 1, 1], rng=0).nodes == nodes


@pytest.mark.parametrize("method", ["weighted-lp", "exact"])
def test_gamma_adds_the_gaps_to_the_costs(method):
    options = {"method": method, "costs": [3.5, 1, 1, 1, 1], "candidates": [2, 3, 4], "rng": 0}
    assert 0 not in exploration_set(STAR, [0.2, 0, 0.1, 0.1, 0.1], **options).nodes
    assert 0 in exploration_set(STAR, [0.2, 0, 0.1, 0.1, 0.1], gamma=10, **options).nodes


@pytest.mark.parametrize("method", DRAWN)
def test_pruning_does_not_swap_an_action_for_a_dearer_one(method):
    options = {"method": method, "candidates": [2], "rng": 0}
    assert exploration_set(STAR, GAPS, costs=[1, 1, 2, 1, 1], **options).nodes == (0, 1)
    assert exploration_set(STAR, GAPS, costs=[1, 1, 1, 1, 1], **options).nodes == (1, 2)


@pytest.mark.parametrize("method", DRAWN)
def test_repair_goes_by_cost(method):
    """Actions 0 to 2 each reveal two of the dear nodes 3 to 5, and the LP plays half of each."""
    edges = [(0, 3), (0, 4), (1, 4), (1, 5), (2, 5), (2, 3)]
    graph = FeedbackGraph.from_edges([*edges, *((6, i) for i in range(3))], directed=True)
    gaps, wanted = np.tile([1, 1, 1, 1, 1, 1, 0], (40, 1)), np.ones((40, 7), bool)
    options = {"method": method, "costs": [1, 1, 1, 50, 50, 50, 1], "candidates": wanted, "rng": 0}
    assert not (exploration_sets(graph, gaps, **options) @ graph.to_dense()).all()
    repaired = exploration_sets(graph, gaps, repair=True, **options)
    assert (repaired @ graph.to_dense()).all()
    assert not repaired[:, 3:6].any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"costs": [1] * 5}, "use method='exact'"),
        ({"time_limit": 1}, "time_limit is for"),
        ({"method": "exact", "time_limit": -1}, "time_limit must be"),
        ({"method": "exact", "costs": [1, 1, -1, 1, 1]}, "-1.0 at node 2"),
        ({"method": "exact", "costs": {0: 1}}, "no value for nodes 1, 2"),
        ({"method": "lp", "rng": 0, "repair": "false"}, "repair must be"),
        ({"method": "exact", "gamma": 1e120}, "gamma times the spread"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        exploration_set(STAR, GAPS, **options)
