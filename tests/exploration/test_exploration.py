import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.optimize import linprog
from strategies import generators, graphs

from graphopt import (
    FeedbackGraph,
    InputError,
    exploration_set,
    exploration_sets,
    families,
    fractional_domination,
    independence_number,
    inverse_gap_weights,
)
from graphopt.domination.problem import permitted
from graphopt.domination.solver import cover_each
from graphopt.exploration.selection import METHODS

methods = st.sampled_from(METHODS)


def instance(graph, rng, count=None):
    """Gaps with ties, and a mask of candidates."""
    shape = (len(graph),) if count is None else (count, len(graph))
    return rng.integers(5, size=shape) / 4, rng.random(shape) < rng.choice([0.2, 0.6, 1.0])


def named(graph, mask):
    return [graph.labels[i] for i in np.flatnonzero(mask)]


def algorithm_2(matrix, gaps, candidates):
    chosen = [int(gaps.argmin())]
    for a in np.argsort(gaps, kind="stable").tolist():
        if candidates[a] and not matrix[chosen, a].any():
            chosen.append(a)
    return sorted(chosen)


def algorithm_3(matrix, gaps, candidates, drawn):
    chosen = set(drawn)
    for a in drawn:
        seen = np.flatnonzero(matrix[a] * candidates).tolist()
        if len(seen) <= 1:
            chosen = chosen - {a} | set(seen)
    return sorted(chosen | {int(gaps.argmin())})


@given(graphs(max_size=30), generators)
def test_the_greedy_set_is_algorithm_2(graph, rng):
    gaps, candidates = instance(graph, rng)
    by_label = dict(zip(graph.labels, gaps, strict=True))
    found = exploration_set(graph, by_label, candidates=named(graph, candidates))
    assert found.indices.tolist() == algorithm_2(graph.to_dense(), gaps, candidates)
    assert found.nodes == tuple(graph.labels[i] for i in found.indices)


@given(graphs(max_size=20), generators, st.integers(0, 99))
def test_the_lp_set_is_algorithm_3(graph, rng, seed):
    gaps, candidates = instance(graph, rng)
    weights = fractional_domination(graph).weights
    played = np.flatnonzero(weights)
    drawn = played[np.random.default_rng(seed).random(played.size) < weights[played]].tolist()
    found = exploration_set(graph, gaps, method="lp", candidates=named(graph, candidates), rng=seed)
    assert found.indices.tolist() == algorithm_3(graph.to_dense(), gaps, candidates, drawn)


@given(graphs(directed=False, max_size=16), generators)
def test_the_greedy_set_is_independent_and_between_the_two_numbers(graph, rng):
    members = exploration_set(graph, instance(graph, rng)[0]).indices
    assert (graph.to_dense()[np.ix_(members, members)] == np.eye(members.size)).all()
    assert fractional_domination(graph).lower_bound <= members.size + 1e-9
    assert members.size <= independence_number(graph).value


def test_on_a_directed_graph_the_greedy_set_can_pass_alpha():
    assert len(exploration_set(families.inventory(6), np.arange(6)).nodes) == 6
    assert exploration_set(families.inventory(6), np.arange(6)[::-1]).nodes == (5,)


@pytest.mark.parametrize("dense_factor", [0.02, 0.1, 0.3])
@pytest.mark.parametrize("share", [0.3, 1.0])
def test_the_mean_lp_set_is_within_one_of_the_fractional_domination_number(dense_factor, share):
    rng = np.random.default_rng(0)
    graph = families.random(50, dense_factor, rng)
    gaps, candidates = rng.random((2, 4000, 50))
    sets = exploration_sets(graph, gaps, method="lp", candidates=candidates < share, rng=rng)
    sizes, optimum = sets.sum(axis=1), fractional_domination(graph).value
    assert sizes.mean() <= optimum + 1 + 3 * sizes.std() / np.sqrt(sizes.size)
    assert share < 1 or sizes.mean() >= optimum


def test_rounding_a_vertex_covers_every_clique():
    found = exploration_sets(families.cliques(50, 5), np.zeros((100, 50)), method="lp", rng=0)
    assert found.reshape(100, 5, 10).any(axis=2).all()


@given(graphs(max_size=20), generators, methods, st.booleans())
def test_a_set_holds_the_best_action_and_names_what_it_misses(graph, rng, method, repair):
    gaps, candidates = instance(graph, rng)
    found = exploration_set(
        graph, gaps, method=method, candidates=named(graph, candidates), repair=repair, rng=rng
    )
    missed = candidates & ~graph.to_dense()[found.indices].any(axis=0)
    assert gaps.argmin() in found.indices
    assert list(found.uncovered) == named(graph, missed)
    assert not (missed.any() and (repair or method == "greedy"))


@given(graphs(), generators, methods, st.booleans())
def test_a_batch_is_a_run_of_single_calls(graph, rng, method, repair):
    gaps, candidates = (np.tile(x, (2, 1)) for x in instance(graph, rng, count=4))
    gamma, shared = rng.choice([0.0, 30.0], size=8), np.random.default_rng(1)
    options = {"method": method, "repair": repair}
    sets = exploration_sets(graph, gaps, candidates=candidates, rng=1, gamma=gamma, **options)
    for row, mask in enumerate(sets):
        names = named(graph, candidates[row])
        single = exploration_set(
            graph, gaps[row], candidates=names, rng=shared, gamma=gamma[row], **options
        )
        assert list(single.nodes) == named(graph, mask)


@given(graphs(max_size=20), generators, st.sampled_from([0, 10, 1e6]))
def test_each_weighted_lp_is_optimal(graph, rng, gamma):
    gaps, targets = instance(graph, rng, count=3)
    costs, matrix = 1 + gamma * gaps, graph.to_dense()
    covers = cover_each(permitted(graph, None), costs, targets)
    for cover, cost, wanted in zip(covers, costs, targets, strict=True):
        assert (cover @ matrix >= wanted - 1e-9).all()
        assert cover @ cost == pytest.approx(linprog(cost, -matrix.T, -1.0 * wanted).fun)


def test_a_weighted_lp_too_large_for_the_tableau_is_still_solved():
    gaps = np.linspace(0, 1, 1000)
    found = exploration_set(families.cliques(1000, 10), gaps, method="weighted-lp", rng=0)
    assert found.nodes == tuple(range(0, 1000, 100))


@pytest.mark.parametrize(
    ("hub_gap", "gamma", "has_hub"),
    [(1, 0, True), (1, 1e3, False), (1, 1e308, False), (1, None, False), (0.02, None, True)],
)
def test_the_weighted_lp_avoids_a_hub_that_pays_badly(hub_gap, gamma, has_hub):
    gaps = [hub_gap, 0] + [0.01] * 18
    found = exploration_set(families.star(20), gaps, method="weighted-lp", gamma=gamma, rng=0)
    assert found.nodes == ((0, 1) if has_hub else tuple(range(1, 20)))


@pytest.mark.parametrize("method", METHODS)
def test_an_empty_batch_is_allowed(method):
    assert exploration_sets(families.star(3), np.zeros((0, 3)), method=method, rng=0).size == 0


@given(generators, st.integers(1, 40), st.sampled_from([0, 1e-3, 10, 1e12, 1e308]))
def test_inverse_gap_weights_follow_the_formula(rng, size, gamma):
    gaps = rng.integers(4, size=size) / 4
    support = np.sort(rng.permutation(size)[: rng.integers(1, size + 1)])
    best = support[gaps[support].argmin()]
    expected = np.zeros(size)
    expected[support] = 1 / (support.size + gamma * (gaps[support] - gaps[best]))
    expected[best] += 1 - expected.sum()
    weights = inverse_gap_weights(gaps, gamma, support=support)
    assert weights == pytest.approx(expected, rel=1e-12, abs=1e-300)
    assert rng.choice(size, p=weights) in support


@given(generators)
def test_inverse_gap_weights_go_row_by_row(rng):
    gaps, gamma, support = rng.random((5, 7)), 100 * rng.random(5), rng.random((5, 7)) < 0.5
    support[:, 3] = True
    for row, weights in enumerate(inverse_gap_weights(gaps, gamma, support=support)):
        members = set(np.flatnonzero(support[row]).tolist())
        assert (weights == inverse_gap_weights(gaps[row], gamma[row], support=members)).all()


STAR = families.star(3)
GAPS = [0, 1, 2]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: exploration_set([[1, 0.5], [0, 1]], [0, 1]), "probabilities.*minimize_dec"),
        (lambda: exploration_set(families.apple_tasting(), [0, 1]), "self-loop at 1.*minimize_dec"),
        (lambda: exploration_set(STAR, [0, 1]), "gaps has length 2"),
        (
            lambda: exploration_set(FeedbackGraph(STAR, labels="abc"), [0, -1, 0]),
            "-1.0 at node 'b'",
        ),
        (lambda: exploration_set(STAR, GAPS, method="lp"), "pass rng"),
        (lambda: exploration_set(STAR, GAPS, method="gredy"), "did you mean 'greedy'"),
        (lambda: exploration_set(STAR, GAPS, candidates=[3]), "candidates names 3"),
        (lambda: exploration_set(STAR, GAPS, gamma=-1), "gamma must be"),
        (lambda: exploration_sets(STAR, GAPS), r"needs \(n, 3\)"),
        (lambda: exploration_sets(STAR, [GAPS, [0, np.nan, 0]]), "NaN at node 1 in row 1"),
        (lambda: exploration_sets(STAR, [GAPS], candidates=[GAPS]), "must be a mask"),
        (lambda: inverse_gap_weights([], 1), "gaps has shape"),
        (lambda: inverse_gap_weights([0, np.inf], 1), "inf at position 1"),
        (lambda: inverse_gap_weights(GAPS, None), "gamma must be"),
        (lambda: inverse_gap_weights([GAPS], [1, 2]), "gamma has shape"),
        (lambda: inverse_gap_weights([GAPS, GAPS], [1, np.nan]), "gamma must be"),
        (lambda: inverse_gap_weights(GAPS, 1, support=[]), "support is empty"),
        (lambda: inverse_gap_weights(GAPS, 1, support=[-1]), "positions from 0 to 2"),
        (lambda: inverse_gap_weights(GAPS, 1, support=[0.5]), "positions from 0 to 2"),
        (lambda: inverse_gap_weights(GAPS, 1, support=[True]), "a mask of shape"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
