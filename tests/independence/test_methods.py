"""Every reduction, bound and search on its own, against brute force."""

import functools
import itertools

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, strategies as st
from strategies import generators

from graphopt import FeedbackGraph
from graphopt.core.deadline import Deadline
from graphopt.independence.bracket import Bracket
from graphopt.independence.cliques import Partition, clique_rows
from graphopt.independence.conflicts import components, conflict_graph, members, subgraph
from graphopt.independence.reduce import reductions
from graphopt.independence.reduce.crown import crown
from graphopt.independence.reduce.editable import editable
from graphopt.independence.reduce.reductions import Reduction, peeled_set
from graphopt.independence.reduce.rules import Rule, apply_rules, marks
from graphopt.independence.search import branch_reduce
from graphopt.independence.search.branch_bound import Search, degeneracy_order
from graphopt.independence.search.branch_reduce import BranchReduce
from graphopt.independence.search.communities import communities, share_cut
from graphopt.independence.search.decomposition import Decomposition
from graphopt.independence.search.local_search import LocalSearch, greedy_set
from graphopt.independence.search.relaxation import even_value, solve_lp, solve_milp
from graphopt.independence.search.vertex_cover import vertex_covers

NEVER = Deadline(None)


def simple(source):
    return conflict_graph(FeedbackGraph(source, add_self_loops=False))


def neighbours(graph):
    return [graph.indices[a:b].tolist() for a, b in itertools.pairwise(graph.indptr)]


def brute_force(graph):
    """A largest independent set: the last node is either left out, or taken."""
    closed = [sum(1 << u for u in row) | 1 << v for v, row in enumerate(neighbours(graph))]

    @functools.cache
    def best(free):
        if not free:
            return ()
        v = free.bit_length() - 1
        return max(best(free ^ 1 << v), (v, *best(free & ~closed[v])), key=len)

    return np.isin(np.arange(graph.size), best((1 << graph.size) - 1))


def size_of(graph, chosen):
    """The size of a set, which must be independent."""
    assert not any(chosen[row].any() for v, row in enumerate(neighbours(graph)) if chosen[v])
    return chosen.sum()


def nothing(graph):
    return np.zeros(graph.size, bool)


@st.composite
def shapes(draw, max_size=24):
    """Random graphs, with the twins, cliques and bipartite parts that the rules look for."""
    rng = draw(generators)
    size = rng.integers(1, max_size + 1)
    matrix = rng.random((size, size)) < rng.choice([1, 1.5, 2, 3, 5, size / 3]) / size
    if rng.random() < 0.3:
        side = rng.random(size) < 0.5
        matrix &= (side[:, None] != side) | (rng.random((size, size)) < 0.05)
    for _ in range(rng.integers(4)):
        clique = rng.integers(size, size=4)
        matrix[np.ix_(clique, clique)] = True
    for _ in range(rng.integers(3)):
        nodes = rng.permutation(size)
        matrix[nodes[:2]] = matrix[:, nodes[:2]] = False
        matrix[np.ix_(nodes[:2], nodes[2:5])] = True
    return simple(matrix)


def check_reduction(graph, reduction):
    alpha = brute_force(graph).sum()
    rows = neighbours(reduction.graph)
    assert all(len(set(row)) == len(row) and v not in row for v, row in enumerate(rows))
    assert all(v in rows[u] for v, row in enumerate(rows) for u in row)
    assert reduction.upper >= alpha
    best = brute_force(reduction.graph)
    assert size_of(graph, reduction.lift(best)) == reduction.gain + best.sum() == alpha
    assert size_of(graph, reduction.lift(nothing(reduction.graph))) == reduction.gain


@pytest.mark.parametrize("rule", [*Rule, Rule.ALL], ids=lambda rule: rule.name)
@given(graph=shapes())
def test_a_rule_keeps_alpha_and_lifts_sets(rule, graph):
    reduction = Reduction(graph)
    reduction.apply_local(rule, NEVER)
    check_reduction(graph, reduction)


@pytest.mark.parametrize(
    ("rule", "source", "left"),
    [
        (Rule.SIMPLICIAL, nx.path_graph(9), 0),
        (Rule.SIMPLICIAL, nx.lollipop_graph(6, 2), 0),
        (Rule.FOLD, nx.cycle_graph(9), 3),
        (Rule.FUNNEL, nx.circular_ladder_graph(3), 4),
        (Rule.TWINS, nx.complete_bipartite_graph(2, 3), 1),
        (Rule.DOMINATION, nx.complete_graph(12), 1),
        (Rule.DOMINATION, nx.cycle_graph(5), 5),
        (Rule.UNCONFINED, nx.cycle_graph(5), 2),
        (Rule.ALL, nx.petersen_graph(), 10),
    ],
)
def test_a_rule_applies_where_it_should(rule, source, left):
    reduction = Reduction(simple(source))
    reduction.apply_local(rule, NEVER)
    assert reduction.graph.size == left


@given(graph=shapes(), spare=st.integers(0, 60))
def test_rules_never_write_past_a_full_pool(graph, spare):
    pools = []

    def cramped(graph):
        g = editable(graph)
        pools.append(g.pool[graph.indices.size + spare :])
        pools[0][:] = 12345
        return g._replace(pool=g.pool[: graph.indices.size + spare])

    reduction = Reduction(graph)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reductions, "editable", cramped)
        reduction.apply_local(Rule.FOLD | Rule.FUNNEL | Rule.TWINS, NEVER)
    assert (pools[0] == 12345).all()
    check_reduction(graph, reduction)


@given(shapes())
def test_the_crown_keeps_alpha(graph):
    reduction = Reduction(graph)
    reduction.apply_crown(NEVER)
    check_reduction(graph, reduction)
    assert crown(graph, Deadline(0))[1] >= brute_force(graph).sum()


@pytest.mark.parametrize(
    ("source", "alpha"), [(nx.hypercube_graph(6), 32), (nx.complete_bipartite_graph(5, 8), 8)]
)
def test_the_crown_solves_bipartite_graphs(source, alpha):
    taken, bound = crown(simple(source), NEVER)
    assert size_of(simple(source), taken) == bound == alpha


def test_nodes_between_hubs_take_linear_work():
    graph = simple(nx.complete_bipartite_graph(4, 5000))
    g, doomed = editable(graph), np.empty(0, np.uint32)
    assert apply_rules(g, marks(graph.size), int(Rule.ALL), doomed, 20 * graph.indices.size) == -1


@given(shapes(max_size=32))
def test_all_reductions_together_keep_alpha(graph):
    reduction = Reduction(graph)
    reduction.exhaust(NEVER)
    check_reduction(graph, reduction)


@given(shapes())
def test_components_partition_the_graph(graph):
    whole = nx.from_dict_of_lists(dict(enumerate(neighbours(graph))))
    parts = list(components(graph))
    assert sorted(sorted(nodes) for nodes, _ in parts) == sorted(
        map(sorted, nx.connected_components(whole))
    )
    for nodes, part in parts:
        assert [set(nodes[row]) for row in neighbours(part)] == [set(whole[v]) for v in nodes]


@given(graph=shapes(max_size=36), rng=generators, work=st.sampled_from([1, 10**9]))
def test_the_search_alone_is_exact_in_any_order_and_may_pause(graph, rng, work):
    alpha = brute_force(graph).sum()
    for order in degeneracy_order(graph), rng.permutation(graph.size).astype(np.uint32):
        search = Search(graph, order)
        while not search.finished:
            search.run(work, 0)
        assert size_of(graph, search.best) == alpha


@given(shapes(max_size=36))
def test_the_search_prunes_no_set_that_beats_the_lower_bound(graph):
    alpha = brute_force(graph).sum()
    search = Search(graph, degeneracy_order(graph))
    assert search.estimate(100, alpha - 1) > 0
    while not search.best.any():
        assert not search.finished
        closed = ~np.isin(np.arange(graph.size), search.open_nodes())
        if search.open_nodes().size:
            assert brute_force(subgraph(graph, members(closed))).sum() < alpha
        search.run(1, alpha - 1)
    assert size_of(graph, search.best) == alpha


@pytest.mark.parametrize(
    ("size", "density"), [(64, 0.5), (65, 0.3), (128, 0.6), (200, 0.7), (330, 0.8)]
)
def test_the_search_agrees_with_networkx_across_words(size, density):
    source = nx.gnp_random_graph(size, density, seed=size)
    graph = simple(source)
    search = Search(graph, degeneracy_order(graph))
    search.run(10**12, 0)
    assert size_of(graph, search.best) == nx.max_weight_clique(nx.complement(source), None)[1]


@st.composite
def knots(draw):
    """Graphs that reductions leave whole, until a branch splits them."""
    rng = draw(generators)
    degree = int(rng.integers(3, 7))
    parts = [nx.random_regular_graph(degree, 2 * int(n), rng) for n in rng.integers(4, 7, size=3)]
    source = nx.disjoint_union_all(parts)
    source.add_edges_from(rng.integers(len(source), size=(rng.integers(20), 2)).tolist())
    return simple(source)


def check_prover(graph, prover):
    """Run to the end in the shortest steps, with no bitset search to do the work."""
    alpha = brute_force(graph).sum()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(branch_reduce.Search, "run", lambda *_: None)
        while not prover.finished:
            prover.run(100_000)
            assert size_of(graph, prover.best) <= alpha <= prover.upper


@given(knots())
def test_branch_and_reduce_alone_is_exact(graph):
    prover = BranchReduce(graph, greedy_set(graph, nothing(graph)))
    check_prover(graph, prover)
    assert prover.best.sum() == prover.upper


@given(graph=knots() | shapes(), rng=generators, largest=st.sampled_from([12, 100]))
def test_the_proof_by_parts_alone_is_exact_from_any_parts(graph, rng, largest):
    label = np.unique(rng.integers(5, size=graph.size), return_inverse=True)[1].astype(np.int32)
    prover = Decomposition(graph, greedy_set(graph, nothing(graph)), label, largest)
    check_prover(graph, prover)
    assert prover.best.sum() == prover.upper or largest < graph.size


def test_communities_follow_the_cliques_of_a_ring_and_keep_to_their_size():
    graph = simple(nx.ring_of_cliques(6, 8))
    label = communities(graph, 100, NEVER)
    assert (label.reshape(6, 8) == label[::8, None]).all()
    assert share_cut(graph, label) == pytest.approx(6 / (6 + 6 * 28))
    assert np.bincount(communities(graph, 5, NEVER)).max() == 5


@given(shapes())
def test_highs_alone_is_exact(graph):
    alpha = brute_force(graph).sum()
    rows = clique_rows(graph, NEVER)
    bracket = Bracket(graph, NEVER, lambda *change: None)
    ones = np.ones(graph.size, np.int64)
    solve_milp(rows, ones, bracket, 10**6, NEVER)
    assert size_of(graph, bracket.best) == bracket.upper == alpha
    bound, _ = solve_lp(rows, ones, NEVER)
    assert bound >= max(alpha, int(even_value(rows, graph.size) - 1e-6))


@given(shapes())
def test_the_rows_are_maximal_cliques_that_hold_every_edge(graph):
    whole = nx.from_dict_of_lists(dict(enumerate(neighbours(graph))))
    cliques = [frozenset(row) for row in neighbours(clique_rows(graph, NEVER))]
    assert set(cliques) <= set(map(frozenset, nx.find_cliques(whole)))
    assert all(any({u, v} <= clique for clique in cliques) for u, v in whole.edges)


@given(shapes())
def test_a_partition_bounds_alpha_and_never_grows(graph):
    alpha, partition = brute_force(graph).sum(), Partition(graph)
    for _ in range(6):
        before = partition.count
        partition.improve()
        assert alpha <= partition.count <= before
    assert sorted(partition.order()) == list(range(graph.size))


@given(shapes())
def test_the_heuristics_find_independent_sets(graph):
    alpha = brute_force(graph).sum()
    peeled = peeled_set(graph, NEVER)
    greedy = greedy_set(graph, peeled)
    assert size_of(graph, peeled) <= size_of(graph, greedy) <= alpha
    assert all(greedy[v] or greedy[row].any() for v, row in enumerate(neighbours(graph)))
    walk = LocalSearch(graph, nothing(graph))
    walk.run(10**6, alpha)
    assert size_of(graph, walk.best) == alpha


@given(shapes())
def test_the_search_for_covers_alone_finds_a_largest_set(graph):
    covers = vertex_covers(graph, np.zeros(graph.size, bool))
    covers.run(100_000)
    assert size_of(graph, ~covers.best) == brute_force(graph).sum()
