"""Every kernel runs rightly as Python, and a small problem never waits for the compiler."""

import itertools
import json
import os
import pkgutil
import subprocess
import sys
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import graphopt
from graphopt.compiled import interpreter
from graphopt.compiled.jit import Kernel
from graphopt.compiled.lapack import dpotrf
from graphopt.core.deadline import Deadline
from graphopt.independence.cliques import Partition, clique_rows
from graphopt.independence.conflicts import conflict_graph
from graphopt.independence.reduce.reductions import Reduction, peeled_set
from graphopt.independence.search.branch_bound import Search, degeneracy_order
from graphopt.independence.search.local_search import LocalSearch

ROOT = Path(__file__).parents[2]
NEVER = Deadline(None)


def all_kernels():
    names = [each.name for each in pkgutil.walk_packages(graphopt.__path__, "graphopt.")]
    modules = [import_module(name) for name in names if not name.endswith("__main__")]
    return {value for m in modules for value in vars(m).values() if isinstance(value, Kernel)}


KERNELS = all_kernels()


@contextmanager
def as_python(every=1):
    """Make each kernel run as Python at every so manyth call, and otherwise as machine code."""
    turns = itertools.cycle(range(every))

    def target(kernel):
        return lambda *a, **k: (kernel.dispatcher if next(turns) else kernel.interpret)(*a, **k)

    with pytest.MonkeyPatch.context() as patch:
        for kernel in KERNELS:
            patch.setattr(kernel, "target", target(kernel))
        yield


def both_ways(call):
    with as_python():
        python = call()
    return python, call()


def uniform(graph):
    return np.random.default_rng(0).random(len(graph))


GRAPHS = {
    "petersen": nx.petersen_graph,
    "sparse": lambda: nx.gnm_random_graph(90, 190, seed=1),
    "clustered": lambda: nx.powerlaw_cluster_graph(70, 3, 0.5, seed=2),
    "dense": lambda: nx.gnp_random_graph(66, 0.5, seed=3),
    "directed": lambda: nx.gnp_random_graph(20, 0.12, seed=4, directed=True),
}


@pytest.fixture(params=GRAPHS)
def graph(request):
    return graphopt.FeedbackGraph(GRAPHS[request.param]())


def test_sets_and_counts_are_equal_both_ways(graph):
    weights = np.arange(len(graph)) % 7 + 1

    def solve():
        results = [
            graphopt.independence_number(graph),
            graphopt.independence_number(graph, weights=weights),
        ]
        if len(graph) <= 20:
            results += [graphopt.domination_number(graph), graphopt.acyclic_number(graph)]
        greedy = graphopt.exploration_set(graph, weights - 1.0)
        return [(r.nodes, r.lower_bound, r.upper_bound) for r in results], greedy.nodes

    python, compiled = both_ways(solve)
    assert python == compiled


def test_each_stage_of_the_independence_number_does_the_same_work_both_ways():
    sparse = conflict_graph(graphopt.FeedbackGraph(nx.gnm_random_graph(200, 420, seed=0)))
    packed = conflict_graph(graphopt.FeedbackGraph(nx.gnp_random_graph(135, 0.6, seed=0)))

    def stages():
        reduction = Reduction(sparse)
        reduction.exhaust(NEVER)
        walk = LocalSearch(sparse, peeled_set(sparse, NEVER))
        walk.run(20_000, sparse.size)
        found = [reduction.gain, reduction.graph.indices.tolist(), walk.best.tolist()]
        found += [Partition(sparse).count, clique_rows(sparse, NEVER).indices.tolist()]
        for graph in (sparse, packed):
            search = Search(graph, degeneracy_order(graph))
            search.run(150_000, 0)
            found += [search.work, search.best.tolist(), search.open_nodes().tolist()]
            found.append(round(np.log(search.estimate(10_000, 8)), 6))
        return found

    python, compiled = both_ways(stages)
    assert python == compiled


@pytest.mark.parametrize("every", [1, 2], ids=["python", "alternately"])
def test_bounds_hold_and_meet_in_python(graph, every):
    values = uniform(graph)
    problems = [
        (graphopt.minimize_dec, {"losses": values, "gamma": 30.0}, {"solvers": ["newton"]}),
        (graphopt.fractional_domination, {"costs": values + 0.5}, {}),
        (graphopt.minimize_information_ratio, {"regrets": values, "gains": values[::-1]}, {}),
    ]
    if len(graph) <= 20:
        problems.append((*problems[0][:2], {"solvers": ["sparse"]}))
    for solver, arguments, options in problems:
        with as_python(every):
            result = solver(graph, **arguments, **options)
        assert result.status == "optimal"
        assert graphopt.verify(result, graph, **arguments).valid
        assert result.value == pytest.approx(solver(graph, **arguments).value, rel=2e-6)


def test_lapack_in_python_factorises_the_upper_triangle():
    A = np.array([[4.0, 2.0, 9.0], [np.nan, 10.0, 9.0], [9.0, 9.0, 9.0]])
    assert dpotrf(A, 2, np.zeros(4, np.int32)) == 0
    assert np.triu(A).tolist() == [[2, 1, 9], [0, 3, 9], [0, 0, 9]]
    assert dpotrf(-np.eye(2), 2, np.zeros(4, np.int32)) > 0


def count_up(counts, rounds):
    for _ in range(rounds):
        for i in range(counts[0].size):
            counts[0][i] += 1


def test_an_attempt_that_runs_out_of_time_leaves_its_arguments_as_they_were():
    counts = (np.zeros(3),)
    with pytest.raises(interpreter.AbandonedError):
        interpreter.attempt(count_up, (counts, 10**15), {}, 0.01)
    assert not counts[0].any()
    interpreter.attempt(count_up, (counts, 2), {}, 60.0)
    assert counts[0].tolist() == [2, 2, 2]


def fresh_process(code, cache, **variables):
    """Run with an empty cache, and with an allowance that no slow machine uses up."""
    patient = "import sys, graphopt, graphopt.compiled.jit as jit; jit.BEFORE_COMPILING = 600\n"
    variables = os.environ | {"NUMBA_CACHE_DIR": str(cache)} | variables
    command = [sys.executable, "-c", patient + code]
    done = subprocess.run(command, env=variables, capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 0, done.stderr
    return done


def test_small_problems_do_not_even_import_numba(tmp_path):
    code = """
import contextlib, networkx, graphopt.cli
graphopt.analyze(networkx.karate_club_graph())
with contextlib.suppress(SystemExit):
    graphopt.cli.main(["dec", "stability_cases/figure5.json", "--json"])
assert "numba" not in sys.modules
"""
    done = fresh_process(code, tmp_path)
    assert json.loads(done.stdout)["value"] == pytest.approx(0.60594883, rel=1e-6)
    assert "Compiling" not in done.stderr


def test_a_solver_is_compiled_once_it_has_used_its_allowance_and_says_so_once(tmp_path):
    code = """
from graphopt.cli.progress import announcing_compilation
from graphopt.independence.conflicts import components, conflict_graph
jit.BEFORE_COMPILING = 0.01
graph = graphopt.families.star(5)
with announcing_compilation():
    while "numba" not in sys.modules:
        assert conflict_graph(graph).indices.size == 8
    assert len(list(components(conflict_graph(graph)))) == 1
"""
    said = fresh_process(code, tmp_path).stderr
    assert said.count("Compiling") == said.count("the independence number") == 1
    assert fresh_process(code, tmp_path).stderr == ""


def test_with_the_compiler_switched_off_all_runs_as_python(tmp_path):
    code = """
jit.always_compile()
print(graphopt.independence_number(graphopt.families.star(9)).value, "numba" in sys.modules)
"""
    assert fresh_process(code, tmp_path, NUMBA_DISABLE_JIT="1").stdout == "8 False\n"


@pytest.mark.parametrize(
    "call",
    [
        "graphbandit.SquareCBG(graphbandit.Ridge(2, 1)).decide([1.0], [[1, 1], [0, 1]])",
        "graphbandit.Agent(['a', 'b']).decide()",
        "graphopt.minimize_dec_batch([[1, 1], [0, 1]], losses=[[0, 1]], gamma=1)",
        "graphopt.exploration_sets([[1, 1], [0, 1]], [[0, 1]])",
    ],
)
def test_policies_and_batches_never_run_kernels_as_python(call):
    graphopt.warm_up()
    code = f"import graphbandit; jit.BEFORE_LOADING = 600; jit.interpreter.run = None; {call}"
    fresh_process(code, os.environ.get("NUMBA_CACHE_DIR", ""))


def test_warm_up_compiles_every_kernel_for_one_signature():
    code = """
import gc
graphopt.warm_up()
for name in MODULES:
    __import__(name)
kernels = [each for each in gc.get_objects() if type(each) is jit.Kernel]
inner = {name for k in kernels for name in k.__wrapped__.__code__.co_names}  # Never loaded alone.
counts = {k: len(k.dispatcher.signatures) or k.__name__ in inner for k in kernels}
print([(k.__module__, k.__name__) for k, count in counts.items() if count != 1])
""".replace("MODULES", repr(sorted({kernel.__module__ for kernel in KERNELS})))
    assert fresh_process(code, os.environ.get("NUMBA_CACHE_DIR", "")).stdout == "[]\n"
