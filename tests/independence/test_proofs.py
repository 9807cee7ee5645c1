"""Proofs of alpha check, and no damaged proof passes with a false bound."""

import ast
import base64
import itertools
import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from strategies import generators

import graphopt
from graphopt import InputError, independence_number, verify
from graphopt.independence.proof import checker, writer
from graphopt.independence.proof.checker import ProofError, check
from graphopt.testing import graphs


def alpha(graph):
    return nx.max_weight_clique(nx.complement(graph), weight=None)[1]


def bound(graph, *steps):
    return check(graph, graph.edges, sorted(graph), steps)


def rules(result):
    return {step[0] for step in result.proof.steps}


@given(graphs(max_size=25, observable=False, named=True))
def test_a_proof_is_of_the_exact_alpha(graph):
    result = independence_number(graph, proof=True)
    found = verify(result, graph.subgraph(graph.labels))
    assert (result.status, found.proved, result.proof.stopped_by) == ("optimal", True, None)
    assert found.upper_bound == alpha(nx.Graph(graph.to_dense()))


def twins(*edges):
    """Two nodes with the same three neighbours, in a graph that no other rule shrinks first."""
    graph = nx.relabel_nodes(nx.circulant_graph(23, [1, 5, 7]), lambda v: v + 5)
    graph.add_edges_from([*itertools.product([0, 1], [2, 3, 4]), *edges])
    graph.add_edges_from((v, 5 + (7 * v + 3 * i) % 23) for v in (2, 3, 4) for i in range(3))
    return nx.Graph(nx.to_numpy_array(graph, sorted(graph)))


def communities():
    graph = nx.disjoint_union_all(nx.gnp_random_graph(40, 0.25, seed=i) for i in range(10))
    graph.add_edges_from((40 * i + j, (40 * i + 47 + j) % 400) for i in range(10) for j in (0, 9))
    return graph


@pytest.mark.parametrize(
    ("graph", "used"),
    [
        (twins(), {"cut", "funnel"}),
        (twins((2, 3)), {"clique"}),
        (twins((3, 4)), {"clique"}),
        (nx.random_geometric_graph(300, 0.1, seed=0), {"clique", "drop", "funnel"}),
        (nx.hypercube_graph(7), {"clique"}),
        (nx.gnp_random_graph(90, 0.15, seed=0), {"tree"}),
        (communities(), {"cut", "tree"}),
    ],
    ids=["twins", "twins with an edge", "with another", "geometric", "crown", "search", "parts"],
)
def test_each_method_leaves_steps_that_check(graph, used):
    result = independence_number(graph, proof=True)
    assert used <= rules(result)
    assert (result.status, verify(result, graph).proved) == ("optimal", True)


def test_a_tree_may_have_more_clauses_than_a_byte_can_number():
    graph = graphopt.FeedbackGraph(
        nx.disjoint_union_all([nx.path_graph(2)] * 300 + [nx.cycle_graph(5)])
    )
    simple = graphopt.independence.conflicts.conflict_graph(graph)
    tree = writer.Tree(simple, np.arange(605, dtype=np.uint32), 302)
    tree.run(10**9)
    assert bound(nx.Graph(graph.to_dense()), ("tree", 302, tree.text(), *range(605))) == 302


def data(*numbers):
    return base64.b64encode(bytes(numbers)).decode()


PATH, SQUARE, EMPTY = nx.path_graph(3), nx.cycle_graph(4), nx.empty_graph(2)
FORK = nx.Graph([(0, 1), (1, 2), (1, 3), (3, 4)])
LONG_CONFLICTS = [n for empty in range(40) for n in (41, empty, *range(40, 80))]


@pytest.mark.parametrize(
    ("graph", "steps", "fault"),
    [
        (PATH, [("clique", 0, 1, 2)], "no clique"),
        (PATH, [("clique", 0, 1), ("clique", 1, 2)], "step 2 .* a node is gone"),
        (EMPTY, [("cut", 0, 1)], "malformed"),
        (EMPTY, [("funnel", 0, 1)], "not neighbours"),
        (nx.star_graph(3), [("funnel", 0, 1)], "other neighbours are no clique"),
        (nx.Graph([*nx.complete_graph(9).edges, *((9, v) for v in [0, *range(10, 20)])]),
         [("funnel", 0, 9)], "too many edges"),
        (EMPTY, [("drop", 0)], "no witness"),
        (EMPTY, [("drop", 0, 0)], "just one neighbour"),
        (PATH, [("drop", 0, 1, 1)], "just one neighbour"),
        (PATH, [("drop", 0, 1)], "outsiders"),
        (FORK, [("drop", 0, 1, 4)], "outsiders"),
        (EMPTY, [("tree", 1.0, data(2, 0, 1), 0, 1)], "no allowed size"),
        (EMPTY, [("tree", 10**12, "", 0, 1)], "no allowed size"),
        (nx.empty_graph(4097), [("tree", 1, "", *range(4097))], "no allowed size"),
        (EMPTY, [("tree", 1, data(2, 2), 0, 1)], "a clause is no clique"),
        (EMPTY, [("tree", 1, data(2, 1, 2, 0, 1), 0, 1)], "no conflict"),
        (EMPTY, [("tree", 1, data(2, 0, 1, 0, 0), 0, 1)], "a larger set"),
        (PATH, [("tree", 1, data(2, 2, 0, 1, 0, 0), 0, 1, 2)], "no branch"),
        (EMPTY, [("tree", 1, data(2), 0, 1)], "malformed"),
        (nx.complete_graph(40),
         [("tree", 40, data(*[1] * 40, *LONG_CONFLICTS), *range(40))], "too long"),
        (EMPTY, [("guess", 0)], "malformed"),
    ],
)  # fmt: skip
def test_each_side_condition_is_needed(graph, steps, fault):
    with pytest.raises(ProofError, match=fault):
        bound(graph, *steps)


def test_a_conflict_is_spent_once_its_clauses_are_excused():
    """The clique {0} conflicts with {1}, but that cannot also pay for the lone node 2."""
    graph, twice = nx.Graph([(0, 1)]), data(2, 1, 1, 2, 0, 1, 2, 0, 1)
    graph.add_node(2)
    with pytest.raises(ProofError, match="no conflict"):
        bound(graph, ("tree", 1, twice, 0, 1, 2))


def test_a_funnel_joins_its_sides_and_nodes_that_are_left_are_counted():
    assert bound(nx.cycle_graph(5), ("funnel", 0, 1), ("clique", 2, 3, 4)) == 2
    assert bound(SQUARE, ("clique", 0, 1)) == 3
    assert check("abc", [("a", "a")], ["a"], [("clique", 0)]) == 3


def damaged(steps, size, rng):
    steps = [list(step) for step in steps]
    i = rng.integers(len(steps))
    step, kind = steps[i], rng.integers(5)
    if step[0] == "tree" and kind < 4:
        numbers = bytearray(base64.b64decode(step[2]))
        numbers[rng.integers(len(numbers))] = rng.integers(step[1] + 3)
        step[1:3] = step[1] - int(kind < 2), data(*numbers)
    elif kind == 0:
        step[0] = str(rng.choice(list(checker.RULES)))
    elif kind == 1:
        step[-1] = int(rng.integers(size))
    elif kind == 2:
        step.append(int(rng.integers(size)))
    elif kind == 3:
        steps[i] = ["drop", *rng.integers(size, size=rng.integers(2, 4)).tolist()]
    else:
        steps.insert(rng.integers(len(steps)), steps.pop(i))
    return steps


@given(generators)
def test_no_damage_to_a_proof_or_its_graph_lets_a_false_bound_pass(rng):
    size = int(rng.integers(4, 26))
    graph = nx.gnp_random_graph(size, rng.uniform(0.1, 0.5), seed=int(rng.integers(2**31)))
    result = independence_number(graph, proof=True)
    for _ in range(30):
        other, steps = graph.copy(), result.proof.steps
        if rng.random() < 0.5:
            other.remove_edges_from(edge for edge in graph.edges if rng.random() < 2 / size**1.5)
        if rng.random() < 0.7:
            steps = damaged(steps, size, rng)
        try:
            proved = bound(other, *steps)
        except ProofError:
            continue
        assert proved >= alpha(other)


PETERSEN = nx.relabel_nodes(nx.petersen_graph(), dict(enumerate("abcdefghij")))


@pytest.mark.parametrize("damage", [{"labels": None}, {"labels": ([],)}, {"steps": None}])
def test_a_proof_of_the_wrong_form_is_a_fault(damage):
    result = independence_number(PETERSEN, proof=True)
    (fault,) = verify(replace(result, proof=replace(result.proof, **damage)), PETERSEN).faults
    assert "malformed" in fault


def test_verify_names_the_step_and_holds_the_claims_to_the_proof():
    result = independence_number(PETERSEN, proof=True)
    broken = replace(result.proof, steps=(("clique", 0, 2), *result.proof.steps))
    assert "step 1 of the proof" in verify(replace(result, proof=broken), PETERSEN).faults[0]
    assert not verify(replace(result, proof=replace(result.proof, bound=3)), PETERSEN)
    weaker = replace(result.proof, bound=10, steps=())
    assert "the proof shows only 10" in verify(replace(result, proof=weaker), PETERSEN).faults[0]


def test_a_saved_proof_checks_by_label_with_the_checker_alone(tmp_path):
    graphopt.save_result(independence_number(PETERSEN, proof=True), saved := tmp_path / "r.json")
    assert verify(graphopt.load_result(saved), PETERSEN).proved
    source = Path(checker.__file__).read_text(encoding="utf-8")
    imports = [n for n in ast.walk(ast.parse(source)) if isinstance(n, ast.Import | ast.ImportFrom)]
    names = {getattr(n, "module", n.names[0].name).partition(".")[0] for n in imports}
    assert names <= sys.stdlib_module_names

    def alone(edges):
        (tmp_path / "edges.txt").write_text("".join(f"{v}, {u}\n" for u, v in edges))
        command = [sys.executable, "-I", "-S", "-c", source, tmp_path / "edges.txt", saved]
        return subprocess.run(command, capture_output=True, text=True)

    edges = list(PETERSEN.edges)[::-1]
    assert alone(edges).stdout == "The independence number is at most 4.\n"
    assert "step 1" in alone(edges[5:]).stderr
    document = json.loads(saved.read_text())
    document["proof"]["format_version"] = 2
    saved.write_text(json.dumps(document))
    with pytest.raises(InputError, match="format_version"):
        graphopt.load_result(saved)


def test_at_a_limit_the_proof_is_of_a_weaker_bound_and_says_why(monkeypatch):
    graph = nx.gnp_random_graph(90, 0.15, seed=0)
    late = independence_number(graph, proof=True, time_limit=0)
    monkeypatch.setattr(writer, "MOST_BYTES", 500)
    long = independence_number(graph, proof=True)
    assert (late.status, late.proof.stopped_by) == ("time_limit", "time_limit")
    assert (long.status, long.proof.stopped_by) == ("inaccurate", "size_limit")
    assert late.upper_bound > long.upper_bound > long.value == independence_number(graph).value
    assert all(verify(result, graph).proved for result in (late, long))
    assert len(base64.b64decode(long.proof.steps[-1][2])) <= 500


def test_weights_refuse_a_proof():
    with pytest.raises(InputError, match="not offered with weights"):
        independence_number(PATH, weights=[1, 2, 1], proof=True)
