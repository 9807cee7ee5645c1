"""The local search for covers, against brute force."""

import itertools

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import sparse
from strategies import generators, prices

from graphopt.covering import CoverSearch


def search_of(edges, costs, start, **options):
    sides = (sparse.csr_array(edges), sparse.csr_array(edges.T))
    return CoverSearch(*((side.indptr, side.indices) for side in sides), costs, start, **options)


def instance(rng, actions, nodes, density=0.25):
    edges = rng.random((actions, nodes)) < density
    edges[rng.integers(actions, size=nodes), np.arange(nodes)] = True
    return edges


def every_set(size):
    return np.array(list(itertools.product([False, True], repeat=size)))


@given(generators, st.integers(1, 9), st.integers(0, 12), st.booleans())
def test_it_finds_the_cheapest_cover(rng, actions, nodes, unit):
    edges, sets = instance(rng, actions, nodes), every_set(actions)
    costs = np.ones(actions) if unit else 1.0 * rng.integers(0, 9, actions)
    search = search_of(edges, costs, np.ones(actions, bool), inertia=1)
    search.run(300_000)
    assert (search.best @ edges).all()
    assert costs @ search.best == (sets @ costs)[(sets @ edges).all(axis=1)].min()


@given(generators, st.integers(1, 9), st.integers(1, 12))
def test_it_finds_the_most_that_a_budget_covers(rng, actions, nodes):
    edges, sets = instance(rng, actions, nodes), every_set(actions)
    values, budget = 1.0 * rng.integers(1, 9, nodes), rng.integers(4)
    search = search_of(
        edges, np.ones(actions), np.zeros(actions, bool), budget=budget, values=values, inertia=1
    )
    search.run(300_000)
    assert search.best.sum() <= budget
    assert search.best @ edges @ values == (sets @ edges @ values)[sets.sum(axis=1) <= budget].max()


@given(generators, st.sampled_from([1e-200, 1, 1e200]))
def test_each_slice_leaves_a_cover_that_is_no_dearer(rng, scale):
    edges, costs = instance(rng, 40, 60, 0.08), scale * prices(40, rng)
    search, spent = search_of(edges, costs, np.ones(40, bool)), costs.sum()
    for _ in range(10):
        search.run(500)
        assert (search.best @ edges).all()
        assert costs @ search.best <= spent + 1e-13 * costs.sum()
        spent = costs @ search.best


@pytest.mark.parametrize("slices", [1, 50])
def test_with_a_row_for_each_edge_it_finds_a_vertex_cover(slices):
    ring = np.eye(101, dtype=bool) | np.roll(np.eye(101, dtype=bool), 1, axis=1)
    search = search_of(ring, np.ones(101), np.ones(101, bool), inertia=1)
    for _ in range(slices):
        search.run(1_000_000 // slices)
    assert search.best.sum() == 51
