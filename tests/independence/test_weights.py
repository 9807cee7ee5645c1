"""The heaviest independent set: brute force, limits, progress and bad weights."""

import _thread
import itertools
import math
import threading
from fractions import Fraction
from functools import cache

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from strategies import generators, graphs, prices

from graphopt import FeedbackGraph, InputError, Status, independence_number, verify
from graphopt.compiled.jit import Kernel
from graphopt.core.deadline import Deadline
from graphopt.independence import solver
from graphopt.independence.cliques import clique_rows
from graphopt.independence.conflicts import conflict_graph
from graphopt.independence.reduce.editable import LOW, remainder
from graphopt.independence.search.relaxation import solve_lp, solve_milp
from graphopt.independence.weighted import (
    annealing,
    portfolio,
    reductions,
    rules,
    search as search_module,
)
from graphopt.independence.weighted.annealing import Annealing, crossover
from graphopt.independence.weighted.search import Search
from graphopt.independence.weighted.units import Units
from graphopt.independence.weighted.workspace import GAIN, HEADROOM, NODES, Stage, replay, workspace

NEVER = Deadline(None)
any_graph = graphs(max_size=12, probabilities=True, self_loops=None, observable=False)


def simple(source):
    return conflict_graph(FeedbackGraph(source))


@st.composite
def problems(draw):
    """A graph of up to 22 nodes, with whole weights that are tied, spread, or huge and close."""
    rng = draw(generators)
    size, seed = int(rng.integers(4, 23)), int(rng.integers(2**31))
    sources = [
        nx.gnp_random_graph(size, rng.uniform(0.1, 0.7), seed=seed),
        nx.random_regular_graph(3, size + size % 2, seed=seed),
        nx.random_geometric_graph(size, 0.4, seed=seed),
    ]
    graph = simple(sources[rng.integers(3)])
    small, spread = rng.integers(1, 4, graph.size), rng.integers(1, 200, graph.size)
    return graph, [small, spread, 100 + spread, 2**50 * small + spread][rng.integers(4)]


def heaviest(graph, weights):
    """Return the greatest weight, in exact arithmetic, and a set that has it."""
    closed = [{v, *graph.neighbours(v).tolist()} for v in range(graph.size)]
    exact = [Fraction(w) if isinstance(w, float) else w for w in weights.tolist()]

    @cache
    def best(nodes):
        if not nodes:
            return 0, ()
        v = min(nodes)
        weight, others = best(nodes - closed[v])
        return max((weight + exact[v], (*others, v)), best(nodes - {v}))

    weight, nodes = best(frozenset(range(graph.size)))
    return weight, np.isin(np.arange(graph.size), nodes)


def weight_of(graph, weights, chosen):
    assert not chosen[graph.indices[chosen.repeat(graph.degrees)]].any()
    return int(weights[chosen].sum())


@given(any_graph, generators)
def test_the_bounds_hold_exactly_at_any_scale(graph, rng):
    weights = prices(len(graph), rng) * rng.choice([1, 1, 1e-315, 1e-9, 1e9, 1e250])
    best, _ = heaviest(conflict_graph(graph), weights)
    result = independence_number(graph, weights=weights)
    assert result.status == Status.OPTIMAL
    assert result.upper_bound <= (1 + 1e-12) * result.value
    for answer in (result, independence_number(graph, weights=weights, time_limit=0)):
        assert answer.lower_bound <= sum(map(Fraction, weights[answer.indices])) <= best
        assert best <= answer.upper_bound
        assert type(answer.value) is type(answer.upper_bound) is float
        assert verify(answer, graph, weights=weights)


@given(generators)
def test_units_enclose_the_weight_of_any_set(rng):
    weights = prices(12, rng) * rng.choice([1, 1e-315, 1e250])
    units = Units(weights)
    for chosen in [*np.eye(12, dtype=bool), rng.random(12) < 0.5]:
        count = int(units.counts[chosen].sum())
        lower, upper = units.bounds(count, count)
        assert lower <= sum(map(Fraction, weights[chosen])) <= upper


@pytest.mark.parametrize("exponent", [0, 24, 36, 48])
def test_whole_weights_give_the_exact_optimum(exponent):
    for seed in range(10):
        source, rng = nx.gnp_random_graph(26, 0.3, seed=seed), np.random.default_rng(seed)
        weights = 2**exponent * rng.integers(2, 4, 26) + rng.integers(0, 4, 26)
        result = independence_number(source, weights=weights)
        assert result.value == result.upper_bound == heaviest(simple(source), weights)[0]
        assert result.status == Status.OPTIMAL


@pytest.mark.parametrize("stage", [*reductions.STAGES, Stage(60, 8), None], ids=str)
@settings(max_examples=60)
@given(problem=problems())
def test_the_reductions_keep_the_optimum_in_each_stage_and_in_all(stage, problem):
    graph, weights = problem
    reduction = reductions.Reduction(graph, weights)
    if stage is None:
        reduction.exhaust(NEVER)
    else:
        reduction.apply(stage, NEVER)
    rest, chosen = heaviest(reduction.graph, reduction.weights)
    best = heaviest(graph, weights)[0]
    assert reduction.gain + rest == weight_of(graph, weights, reduction.lift(chosen)) == best
    assert weight_of(graph, weights, reduction.lift(chosen & False)) >= reduction.gain


@given(problems(), st.integers(0, 3))
def test_a_single_rule_keeps_the_optimum(problem, v):
    graph, weights = problem
    g, s = workspace(graph, weights, Stage(8, 8))
    g.counters[LOW], g.waiting[0] = 0, v
    rules.apply_rules(g, s, 1)
    rest, chosen = heaviest(remainder(g), s.weights[g.alive])
    lifted = g.alive.copy()
    lifted[g.alive] = chosen
    replay(g, lifted)
    best = heaviest(graph, weights)[0]
    assert s.counters[GAIN] + rest == weight_of(graph, weights, lifted[: graph.size]) == best


@pytest.mark.parametrize("lacking", ["nothing", "headroom", "nodes", "pool", "log"])
def test_struction_waits_for_room(lacking):
    g, s = workspace(simple(nx.cycle_graph(9)), np.full(9, 2), Stage(0, 1))
    if lacking == "headroom":
        s.counters[HEADROOM] = 1
    if lacking == "nodes":
        s.counters[NODES] = g.alive.size
    if lacking in ("pool", "log"):
        g = g._replace(**{lacking: getattr(g, lacking)[:18]})
    rules.apply_rules(g, s, 10**6)
    assert s.counters[GAIN] == (8 if lacking == "nothing" else 0)


REDUCIBLE = {
    "tree": lambda: nx.random_labeled_tree(3000, seed=0),
    "geometric": lambda: nx.random_geometric_graph(2000, 0.04, seed=0),
    "grid": lambda: nx.grid_2d_graph(20, 20),
    "large cliques": lambda: nx.windmill_graph(3, 100),
    "wheel": lambda: nx.wheel_graph(1000),
}


@pytest.mark.parametrize("name", REDUCIBLE)
def test_the_reductions_finish_sparse_graphs_as_highs_does(name):
    graph = simple(REDUCIBLE[name]())
    weights = np.random.default_rng(0).integers(1, 201, graph.size)
    reduction = reductions.Reduction(graph, weights)
    reduction.exhaust(NEVER)
    assert reduction.graph.size == 0
    found = weight_of(graph, weights, reduction.lift(np.zeros(0, bool)))
    assert found == reduction.gain == by_highs(graph, weights).upper


@given(problems(), st.sampled_from([1, 200, 10**6]), st.floats(0, 1.1))
def test_the_search_alone_is_exact_however_often_it_pauses(problem, work, share):
    graph, weights = problem
    best = heaviest(graph, weights)[0]
    search, lower = Search(graph, weights), int(share * best)
    while not search.finished:
        assert best <= max(search.upper(), lower, weight_of(graph, weights, search.best))
        search.estimate(1, lower)
        search.run(work, lower)
    assert weight_of(graph, weights, search.best) == (best if best > lower else 0)


@pytest.mark.parametrize(("size", "density"), [(64, 0.4), (65, 0.4), (140, 0.7)])
def test_a_clique_search_agrees_across_words(size, density):
    source = nx.gnp_random_graph(size, density, seed=0)
    weights = np.random.default_rng(0).integers(1, 201, size)
    complement = nx.complement(source)
    nx.set_node_attributes(complement, dict(enumerate(weights.tolist())), "weight")
    result = independence_number(source, weights=weights)
    assert result.value == result.upper_bound == nx.max_weight_clique(complement)[1]


def by_highs(graph, weights):
    start = np.zeros(graph.size, bool), int(weights.sum())
    bracket = portfolio.WeightedBracket(graph, weights, start, NEVER, lambda *_: None)
    solve_milp(clique_rows(graph, NEVER), weights, bracket, math.inf, NEVER)
    return bracket


@settings(max_examples=60)
@given(problems())
def test_the_bounds_of_highs_hold_exactly(problem):
    graph, weights = problem
    best, bracket = heaviest(graph, weights)[0], by_highs(graph, weights)
    assert weight_of(graph, weights, bracket.best) == bracket.lower <= best <= bracket.upper
    assert bracket.upper - bracket.lower <= best >> 26
    bound, rounded = solve_lp(clique_rows(graph, NEVER), weights, NEVER)
    assert weight_of(graph, weights, rounded) <= best <= bound


def test_the_lp_of_a_five_cycle_gives_half_of_each_weight():
    rows = clique_rows(simple(nx.cycle_graph(5)), NEVER)
    assert solve_lp(rows, np.array([10, 10, 10, 10, 13]), NEVER)[0] == 26


def test_the_lp_alone_solves_a_bipartite_graph():
    graph = simple(nx.bipartite.random_graph(60, 60, 0.1, seed=0))
    weights = np.random.default_rng(0).integers(1, 1000, graph.size)
    bound, rounded = solve_lp(clique_rows(graph, NEVER), weights, NEVER)
    assert weight_of(graph, weights, rounded) == bound


@given(problems())
def test_annealing_finds_sets_and_crossover_keeps_the_best_of_both(problem):
    graph, weights = problem
    walk = Annealing(graph, weights)
    greedy = walk.best.copy()
    walk.cool(1000, NEVER)
    parents = [weight_of(graph, weights, chosen) for chosen in (greedy, walk.best)]
    child = weight_of(graph, weights, crossover(graph, weights, greedy, walk.best))
    assert child >= (1 - 1e-12) * max(parents)


def test_annealing_comes_near_the_optimum_of_a_grid():
    graph, weights = (
        simple(nx.grid_2d_graph(20, 20)),
        np.random.default_rng(0).integers(1, 201, 400),
    )
    walk, best = Annealing(graph, weights), by_highs(graph, weights).upper
    assert weight_of(graph, weights, walk.best) < 0.98 * best
    walk.cool(3_000_000, NEVER)
    assert weight_of(graph, weights, walk.best) > 0.99 * best


@pytest.mark.parametrize(
    ("scale", "status"), [(1, "optimal"), (math.pi, "optimal"), (2**36, "inaccurate")]
)
def test_highs_finishes_a_component_too_large_to_search(scale, status, monkeypatch):
    source, rng = nx.random_regular_graph(5, 30, seed=0), np.random.default_rng(0)
    weights = scale * rng.integers(20, 24, 30) + rng.integers(0, 4, 30)
    for module, name, value in [(reductions, "STAGES", ()), (portfolio, "_SEARCH_SIZE", 0)]:
        monkeypatch.setattr(module, name, value)
    monkeypatch.setattr(portfolio, "_SEARCH_PAIRS", 0)
    result = independence_number(source, weights=weights)
    assert result.status == status  # HiGHS cannot tell such large whole numbers apart.
    assert result.value <= heaviest(simple(source), weights)[0] <= result.upper_bound
    assert result.upper_bound <= (1 + 1e-8) * result.value


def test_bounds_hold_wherever_time_runs_out(monkeypatch):
    parts = [nx.path_graph(9), *(nx.gnp_random_graph(110, 0.2, seed=k) for k in range(2))]
    graph = FeedbackGraph(nx.disjoint_union_all(parts))
    weights = np.random.default_rng(0).integers(100, 201, len(graph))
    best, statuses = independence_number(graph, weights=weights).value, set()
    for looks in [*range(30), *range(30, 200, 10)]:
        answers = itertools.chain([False] * looks, itertools.repeat(True))
        monkeypatch.setattr(Deadline, "passed", property(lambda _, answers=answers: next(answers)))
        result = independence_number(graph, weights=weights)
        assert result.lower_bound <= best <= result.upper_bound
        statuses.add(result.status)
    assert statuses == {Status.TIME_LIMIT, Status.OPTIMAL}


def test_each_kernel_does_the_same_as_python(monkeypatch):
    sparse, dense = simple(nx.grid_2d_graph(9, 9)), simple(nx.gnp_random_graph(70, 0.4, seed=0))
    hub = simple(nx.complete_multipartite_graph(1, 2, 66))

    def stages():
        found = []
        for graph in (sparse, hub, dense):
            weights = 2**48 * np.random.default_rng(0).integers(5, 10, graph.size)
            reduction = reductions.Reduction(graph, weights)
            reduction.exhaust(NEVER)
            found += [reduction.gain, *reduction.lift(np.zeros(reduction.graph.size, bool))]
        walk, search = Annealing(dense, weights), Search(dense, weights)
        walk.cool(10_000, NEVER)
        search.run(20_000, 0)
        return [*found, *walk.best, *search.best, search.upper(), round(search.estimate(99, 2**53))]

    compiled = stages()
    for module in (rules, annealing, search_module, reductions):
        for kernel in vars(module).values():
            if isinstance(kernel, Kernel):
                monkeypatch.setattr(kernel, "target", kernel.interpret)
    assert stages() == compiled


def test_ctrl_c_ends_a_search_that_has_no_limit():
    graph = FeedbackGraph(nx.gnp_random_graph(600, 0.05, seed=0))
    timer = threading.Timer(0.1, _thread.interrupt_main)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        independence_number(graph, weights=np.arange(600))
    timer.join()


def test_equal_weights_are_counted(monkeypatch):
    monkeypatch.setattr(solver, "heaviest_set", None)
    result = independence_number(nx.cycle_graph(9), weights=[0.5] * 7 + [0, 0])
    assert (result.value, result.upper_bound, result.nodes) == (2.0, 2.0, (0, 2, 4, 6))


def test_a_time_limit_leaves_bounds_that_closed_step_by_step():
    graph = FeedbackGraph(nx.disjoint_union_all([nx.gnp_random_graph(300, 0.1, seed=0)] * 2))
    weights, seen = np.random.default_rng(0).random(600), []
    result = independence_number(
        graph, weights=weights, time_limit=0.3, progress=lambda *bounds: seen.append(bounds)
    )
    assert result.status == Status.TIME_LIMIT
    assert verify(result, graph, weights=weights)
    assert seen[0][0] < result.value
    assert seen[-1] == (result.lower_bound, result.upper_bound)
    for before, after in itertools.pairwise(seen):
        assert before[0] <= after[0] <= after[1] <= before[1]


@pytest.mark.parametrize("wrong", [{"b": -1}, {"b": math.nan}, {"b": math.inf}, {"b": None}, {}])
def test_a_bad_weight_names_its_node(wrong):
    with pytest.raises(InputError, match="'b'"):
        independence_number(nx.path_graph("abc"), weights={"a": 1, "c": 2} | wrong)


def test_weights_that_overflow_are_refused():
    with pytest.raises(InputError, match="divide them"):
        independence_number(nx.empty_graph(2), weights=[1e308, 1.5e308])
