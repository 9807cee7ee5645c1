"""The public function: answers, bounds at a time limit, progress and Ctrl-C."""

import _thread
import itertools
import threading
import tracemalloc

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from scipy import sparse
from strategies import generators, graphs, relabelled, with_extra_edge

from graphopt import FeedbackGraph, InputError, Status, independence_number, lovasz_theta, verify
from graphopt.independence import portfolio as component, solver, warming

any_graph = graphs(max_size=11, probabilities=True, self_loops=None, observable=False)


def brute_force(graph):
    edges = (graph.to_dense() > 0) & ~np.eye(len(graph), dtype=bool)
    sets = np.array(list(itertools.product([0, 1], repeat=len(graph))))
    return sets[((sets @ edges) * sets).sum(axis=1) == 0].sum(axis=1).max()


def check_witness(source, result):
    assert len(set(result.nodes)) == result.value == result.lower_bound <= result.upper_bound
    assert source.subgraph(result.nodes).number_of_edges() == 0
    assert (result.status == Status.OPTIMAL) == (result.lower_bound == result.upper_bound)


def deletion_code(length):
    """Words conflict if deleting a bit of each can make them equal."""
    sources = {}
    for word in itertools.product("01", repeat=length):
        for i in range(length):
            sources.setdefault(word[:i] + word[i + 1 :], set()).add(word)
    return nx.Graph(pair for s in sources.values() for pair in itertools.combinations(sorted(s), 2))


KNOWN = {
    "karate": (nx.karate_club_graph(), 20),
    "no edges": (nx.empty_graph(70), 70),
    "complete": (nx.complete_graph(70), 1),
    "long cycle": (nx.cycle_graph(20_001), 10_000),
    "wheel": (nx.wheel_graph(20_001), 10_000),
    "grid": (nx.grid_2d_graph(40, 40), 800),
    "odd torus": (nx.grid_2d_graph(11, 11, periodic=True), 55),
    "many Petersen graphs": (nx.disjoint_union_all([nx.petersen_graph()] * 30), 120),
    "Paley": (nx.Graph(nx.paley_graph(101)), 5),
    "matchings of K_25": (nx.line_graph(nx.complete_graph(25)), 12),
    "Kneser": (nx.kneser_graph(9, 3), 28),
    "deletion code": (deletion_code(8), 30),  # OEIS A265032.
}


@pytest.mark.parametrize(("source", "alpha"), KNOWN.values(), ids=KNOWN)
def test_known_answers(source, alpha):
    result = independence_number(source)
    check_witness(source, result)
    assert result.value == result.upper_bound == alpha
    assert result.quantity == "independence_number"


def solve(graph, shortcut, **options):
    """Without the shortcut for tiny graphs, they take the same path as large ones."""
    with pytest.MonkeyPatch.context() as patch:
        if not shortcut:
            patch.setattr(solver, "_TINY_SIZE", 0)
        return independence_number(graph, **options)


@pytest.mark.parametrize("shortcut", [True, False])
@given(graph=any_graph)
def test_alpha_equals_brute_force_and_the_witness_is_independent(shortcut, graph):
    result = solve(graph, shortcut)
    assert result.value == result.upper_bound == brute_force(graph) == result.indices.size
    assert result.nodes == tuple(graph.labels[i] for i in result.indices)
    inside = graph.to_dense()[np.ix_(result.indices, result.indices)]
    assert not (inside - np.diag(inside.diagonal())).any()


@given(graphs(max_size=90, self_loops=None), generators)
def test_relabelling_keeps_alpha_and_an_edge_costs_at_most_one(graph, rng):
    alpha = independence_number(graph).value
    assert independence_number(relabelled(graph, rng)).value == alpha
    assert alpha - 1 <= independence_number(with_extra_edge(graph, rng)).value <= alpha


@given(any_graph)
def test_no_time_at_all_still_gives_valid_bounds(graph):
    result = solve(graph, shortcut=False, time_limit=0)
    assert 1 <= result.lower_bound <= brute_force(graph) <= result.upper_bound <= len(graph)
    assert verify(result, graph)


class Countdown:
    """A deadline that passes once it has been consulted so many times."""

    remaining = 60.0

    def __init__(self, looks):
        self.looks = looks

    @property
    def passed(self):
        self.looks -= 1
        return self.looks < 0


def test_bounds_hold_wherever_time_runs_out(monkeypatch):
    parts = [nx.path_graph(9), nx.petersen_graph(), deletion_code(8), nx.hypercube_graph(7)]
    source, alpha = nx.disjoint_union_all(parts), 5 + 4 + 30 + 64
    graph = FeedbackGraph(source)
    monkeypatch.setattr(solver, "Deadline", Countdown)
    statuses = set()
    for looks in [*range(60), *range(60, 400, 20), 10**9]:
        result = independence_number(graph, time_limit=looks)
        check_witness(source, result)
        assert result.lower_bound <= alpha <= result.upper_bound
        statuses.add(result.status)
    assert statuses == {Status.TIME_LIMIT, Status.OPTIMAL}


def test_progress_shows_the_bounds_closing():
    seen = []
    result = independence_number(deletion_code(8), progress=lambda *bounds: seen.append(bounds))
    assert len(seen) > 2
    assert seen[-1] == (result.value, result.value)
    for before, after in itertools.pairwise(seen):
        assert before != after
        assert before[0] <= after[0] <= after[1] <= before[1]


def test_a_hard_graph_ends_at_its_time_limit():
    source = nx.gnp_random_graph(600, 0.05, seed=0)
    result = independence_number(source, time_limit=0.2)
    check_witness(source, result)
    assert result.status == Status.TIME_LIMIT
    assert result.upper_bound < 300


def test_ctrl_c_ends_a_search_that_has_no_limit():
    graph = FeedbackGraph(nx.gnp_random_graph(600, 0.05, seed=0))
    warming.run_each_kernel()
    timer = threading.Timer(0.2, _thread.interrupt_main)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        independence_number(graph)
    timer.join()


def test_a_component_too_large_to_search_goes_to_highs(monkeypatch):
    source = nx.grid_2d_graph(5, 31, periodic=True)
    monkeypatch.setattr(component, "_SEARCH_SIZE", 0)
    monkeypatch.setattr(component, "Search", None)
    monkeypatch.setattr("graphopt.independence.search.communities._FEW_CUT", 0)
    result = independence_number(source)
    check_witness(source, result)
    assert result.value == result.upper_bound == 62


def test_the_search_for_covers_finds_the_set_where_the_bound_is_tight(monkeypatch):
    rng = np.random.default_rng(0)
    source = nx.disjoint_union_all([nx.complete_graph(10)] * 20)
    source.add_edges_from(
        e for e in rng.integers(200, size=(2500, 2)).tolist() if np.any(np.mod(e, 10))
    )
    monkeypatch.setattr(component, "_SEARCH_SIZE", 0)
    monkeypatch.setattr(component, "_SEARCH_PAIRS", 0)
    monkeypatch.setattr(component, "_CLOSE_NODES", 20)
    for method in ("_walk", "_solve_milp", "_start_provers", "_tighten_theta"):
        monkeypatch.setattr(component.Component, method, lambda *_: None)
    assert independence_number(source, time_limit=30).value == 20  # Every tenth node.


class Bounded(Exception):
    """Raised from `progress`, to end a search once its upper bound is low enough."""


def test_theta_bounds_a_component_whose_search_looks_long():
    source = nx.gnp_random_graph(250, 0.1, seed=0)
    theta = int(lovasz_theta(source, tol=1e-3).upper_bound)

    def stop(_lower, upper):
        if upper <= theta:
            raise Bounded(upper)

    with pytest.raises(Bounded) as caught:
        independence_number(source, time_limit=60, progress=stop)
    assert caught.value.args == (theta,)


def test_a_search_that_ends_soon_never_waits_for_theta(monkeypatch):
    monkeypatch.setattr(component, "Splitting", None)
    assert independence_number(nx.gnp_random_graph(200, 0.22, seed=0)).status == Status.OPTIMAL


def test_loosely_linked_communities_are_solved_by_parts():
    block = nx.Graph(nx.paley_graph(61))
    source = nx.disjoint_union_all([block] * 80)  # Too large for the search, and its LP is loose.
    source.add_edges_from((61 * k, 61 * k + 62) for k in range(79))
    result = independence_number(source)
    check_witness(source, result)
    assert result.value == result.upper_bound == 80 * 5


def test_a_large_sparse_graph_stays_sparse():
    size, rng = 100_000, np.random.default_rng(0)
    edges = sparse.coo_array((np.ones(3 * size, bool), rng.integers(size, size=(2, 3 * size))))
    graph = FeedbackGraph(sparse.csr_array(edges, shape=(size, size)), add_self_loops=True)
    warming.run_each_kernel()
    tracemalloc.start()
    result = independence_number(graph, time_limit=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1000 * size  # A bit for each pair of nodes would be 12,500 bytes a node.
    assert 0.3 * size < result.lower_bound < result.upper_bound < 0.6 * size


def test_the_same_graph_gives_the_same_set():
    source = nx.gnp_random_graph(150, 0.2, seed=1)
    assert independence_number(source).nodes == independence_number(source).nodes


def test_self_loops_never_matter():
    assert independence_number([[0, 1], [0, 0]]).value == 1
    assert independence_number(nx.Graph([(0, 0), (1, 2)])).value == 2


def test_the_checker_finds_an_edge_in_either_direction():
    graph = FeedbackGraph([[1, 0, 0], [0, 1, 0], [1e-12, 0, 1]])
    assert solver._has_edge(graph, np.array([True, False, True]))
    assert not solver._has_edge(graph, np.array([True, True, False]))


def test_a_wrong_set_is_never_returned(monkeypatch):
    monkeypatch.setattr(solver.Reduction, "lift", lambda *_: np.array([True, True, False]))
    with pytest.raises(RuntimeError, match="fails its check"):
        solve(nx.path_graph(3), shortcut=False)


@pytest.mark.parametrize(
    "arguments", [{"time_limit": -1}, {"time_limit": float("nan")}, {"progress": True}]
)
def test_a_bad_argument_is_named(arguments):
    with pytest.raises(InputError, match=next(iter(arguments))):
        independence_number([[1]], **arguments)
