"""Certificates survive a file, and every kind of tampering is caught."""

import json
import subprocess
import sys
from dataclasses import fields, replace
from fractions import Fraction
from functools import reduce
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from strategies import generators, graphs, relabelled

import graphopt
from graphopt import FeedbackGraph, InputError, Status, load_result, save_result, verify

CYCLE = FeedbackGraph(nx.cycle_graph("abcde"))
DEC = {"losses": dict(zip("abcde", [0, 0.2, 0.4, 0.6, 0.8], strict=True)), "gamma": 20.0}
SOLVERS = [
    "independence_number",
    "fractional_domination",
    "domination_number",
    "acyclic_number",
    "weak_domination_number",
]


@given(
    graphs(probabilities=True, self_loops=None),
    st.sampled_from([*SOLVERS, "minimize_dec"]),
    generators,
)
def test_a_saved_result_reads_back_whole_and_verifies(tmp_path, graph, name, rng):
    options = {}
    if name == "minimize_dec":
        options = {
            "rewards": dict(zip(graph.labels, rng.random(len(graph)), strict=True)),
            "gamma": 50,
        }
    result = getattr(graphopt, name)(graph, **options)
    save_result(result, tmp_path / "result.json")
    loaded = load_result(tmp_path / "result.json")
    assert type(loaded) is type(result)
    for field in fields(result):
        np.testing.assert_equal(getattr(loaded, field.name), getattr(result, field.name))
    same = graph if isinstance(result, graphopt.NodeSetResult) else relabelled(graph, rng)
    assert verify(loaded, same, **options).faults == ()


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).with_name("saved").glob("*.json")), ids=lambda p: p.name
)
def test_results_of_every_released_format_still_verify(path):
    result = load_result(path)
    assert verify(result, CYCLE, **(DEC if result.quantity == "dec" else {})).faults == ()
    assert result.status is Status.OPTIMAL


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda r: {"lower_bound": 1.001 * r.lower_bound}, "lower_bound is"),
        (lambda r: {"upper_bound": 0.999 * r.upper_bound}, "upper_bound is"),
        (lambda r: {"value": 0.999 * r.value}, "value is"),
        (lambda r: {"lower_bound": np.nan}, "lower_bound is"),
        (lambda r: {"dual": r.dual * 0.9}, "dual"),
        (lambda r: {"dual": r.dual[..., :2]}, "one entry for each node"),
        (lambda r: {"dual": r.dual * np.nan}, "dual"),
        (lambda r: {"labels": tuple("vwxyz")}, "is for the nodes"),
    ],
)
@pytest.mark.parametrize(
    ("name", "options"), [("minimize_dec", DEC), ("fractional_domination", {})]
)
def test_a_false_claim_is_a_fault(name, options, change, fault):
    result = getattr(graphopt, name)(CYCLE, **options)
    check = verify(replace(result, **change(result)), CYCLE, **options)
    assert not check
    assert fault in check.faults[0]


def test_points_outside_the_feasible_set_prove_nothing():
    dec, cover = graphopt.minimize_dec(CYCLE, **DEC), graphopt.fractional_domination(CYCLE)
    assert (
        "not a distribution"
        in verify(replace(dec, probabilities=np.array([2.0, -1, 0, 0, 0])), CYCLE, **DEC).faults[0]
    )
    assert "not a cover" in verify(replace(cover, weights=cover.weights / 2), CYCLE).faults[0]


def test_an_open_gap_is_valid_only_if_the_status_admits_it():
    rough = graphopt.minimize_dec(CYCLE, **DEC, time_limit=0)
    assert verify(rough, CYCLE, **DEC)
    assert (
        "status is optimal" in verify(replace(rough, status=Status.OPTIMAL), CYCLE, **DEC).faults[0]
    )


@pytest.mark.parametrize(
    ("graph", "losses", "gamma", "time_limit"),
    [(np.eye(2), [0, 1], 1e7, 0), ([[1e-8, 1], [1e-7, 1e-10]], [0.1, 0.2], 1e9, None)],
)
def test_rounding_in_huge_terms_is_no_fault(graph, losses, gamma, time_limit):
    result = graphopt.minimize_dec(graph, losses=losses, gamma=gamma, time_limit=time_limit)
    assert verify(result, graph, losses=losses, gamma=gamma).faults == ()


def test_costs_and_targets_are_part_of_the_problem():
    options = {"costs": [1, 2, 3, 4, 5], "targets": ["c"]}
    result = graphopt.fractional_domination(CYCLE, **options)
    assert verify(result, CYCLE, **options)
    assert not verify(result, CYCLE)
    with pytest.raises(InputError, match="gamma is no part"):
        verify(result, CYCLE, gamma=1.0)


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"nodes": ("a", "b")}, "edge from 'a' to 'b'"),
        ({"nodes": ("a", "a")}, "twice"),
        ({"nodes": ("a", "z")}, "'z', which is not a node"),
        ({"value": 3, "lower_bound": 3, "upper_bound": 3}, "the witness has 2 nodes"),
        ({"indices": np.array([0, 1])}, "indices are not"),
        ({"upper_bound": 9, "status": Status.TIME_LIMIT}, "no set has over 5 nodes"),
        ({"upper_bound": 1}, "over upper_bound"),
        ({"upper_bound": 3}, "bounds differ"),
        ({"quantity": "domination_number", "nodes": ("a", "b")}, "reveals 'd'"),
    ],
)
def test_a_false_witness_is_a_fault(change, fault):
    result = graphopt.independence_number(CYCLE)
    assert "rests on the search" in verify(result, CYCLE).note
    assert fault in verify(replace(result, **change), CYCLE).faults[0]


def test_a_result_that_numbered_a_frames_nodes_is_not_matched_by_position():
    frame = pd.DataFrame(np.tri(2), index=["leaf", "hub"], columns=["leaf", "hub"])
    for solver in (graphopt.fractional_domination, graphopt.domination_number):
        assert not verify(solver(np.tri(2)), frame)
        assert verify(solver(np.tri(2)), frame.to_numpy())


def named(label):
    graph = FeedbackGraph(np.eye(2), labels=[label, "the other node"])
    return graph, graphopt.independence_number(graph)


labels = st.recursive(
    st.text(max_size=8)
    | st.sampled_from(["Old\xa0Town", "e\u0301", "\ufeffa", "a\r\n", "\0", "\udce9", "7", ""])
    | st.integers(-(10**30), 10**30)
    | st.booleans()
    | st.floats(allow_nan=False, allow_infinity=False),
    lambda parts: st.lists(parts, max_size=3).map(tuple),
)


@given(labels)
def test_labels_read_back_exactly(tmp_path, label):
    graph, result = named(label)
    save_result(result, tmp_path / "result.json")
    loaded = load_result(tmp_path / "result.json")
    assert repr(loaded.nodes) == repr(graph.labels)
    assert verify(loaded, graph)


def test_numpy_labels_read_back_as_equal_ones(tmp_path):
    graph, result = named((np.int8(3), np.float32(0.1), np.str_("é"), np.True_, np.longdouble(2)))
    save_result(result, tmp_path / "result.json")
    assert verify(load_result(tmp_path / "result.json"), graph)


@pytest.mark.parametrize(
    "label",
    [frozenset(), None, b"a", np.nan, (1, np.inf), Fraction(1, 3), "\ud83d\ude00", 10**5000],
    ids=lambda label: type(label).__name__,
)
def test_a_label_that_would_change_is_refused_and_the_file_is_kept(tmp_path, label):
    (path := tmp_path / "result.json").write_text("earlier")
    with pytest.raises(InputError, match="label"):
        save_result(named(label)[1], path)
    assert path.read_text() == "earlier"


@pytest.mark.parametrize("depth", [800, 100_000])
def test_deep_nesting_gets_a_message(tmp_path, depth):
    path, result = tmp_path / "result.json", named("deep")[1]
    save_result(result, path)
    path.write_text(path.read_text().replace('"deep"', "[" * depth + "]" * depth))
    command = [sys.executable, "-m", "graphopt", "verify", "unread.txt", path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "nested too deeply" in done.stderr
    label = reduce(lambda inner, _: (inner,), range(5000), ())
    with pytest.raises(InputError, match="too deeply"):
        save_result(replace(result, nodes=(label,)), path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "upgrade graphopt"),
        ({"status": "fine"}, "status"),
        ({"dual": [[1.0], [1.0, 2.0]]}, "malformed"),
        ({"labels": [{}]}, "malformed"),
        ({"quantity": "treewidth"}, "result.json"),
    ],
)
def test_a_damaged_file_is_an_input_error(tmp_path, change, message):
    path = tmp_path / "result.json"
    save_result(graphopt.minimize_dec(CYCLE, **DEC), path)
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=message):
        load_result(path)


ROUND = {"gaps": [0.5, 0.0, 0.25, 0.5, 1.0], "candidates": ["a", "c", "d", "e"]}
PRICED = ROUND | {"costs": [1, 4, 2, 3, 9], "gamma": 2.0}


@given(graphs(), generators, st.sampled_from(["greedy", "lp", "weighted-lp", "exact"]))
def test_every_exploration_set_is_valid(graph, rng, method):
    gaps, costs = rng.integers(3, size=(2, len(graph)))
    problem = {"gaps": gaps, "candidates": [x for x in graph.labels if rng.random() < 0.7]}
    problem |= {} if method == "greedy" else {"costs": costs, "gamma": rng.random()}
    found = graphopt.exploration_set(graph, method=method, rng=rng, **problem)
    assert verify(found, graph, **problem).faults == ()


@pytest.mark.parametrize("method", ["lp", "exact"])
def test_an_exploration_set_survives_a_file(tmp_path, method):
    found = graphopt.exploration_set(CYCLE, method=method, rng=0, **PRICED)
    save_result(found, tmp_path / "set.json")
    loaded = load_result(tmp_path / "set.json")
    np.testing.assert_equal(vars(loaded), vars(found))
    assert verify(loaded, CYCLE, **PRICED)


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"cost": 7.0}, "the witness has a total of 8.0"),
        ({"cost": None}, "no float"),
        ({"lower_bound": 7.0}, "bounds differ"),
        ({"lower_bound": 9.0}, "is over upper_bound"),
        ({"nodes": ("a", "d")}, "lacks the action with the smallest gap, 'b'"),
        ({"nodes": ("b",)}, "no member of the set reveals 'd', 'e'"),
        ({"nodes": ("b",), "uncovered": ("d", "e")}, "no member of the set reveals 'd', 'e'"),
        ({"uncovered": ("a",)}, "uncovered is wrong about 'a'"),
        ({"indices": np.array([1, 4])}, "indices are not"),
        ({"nodes": ("a", "b", "d"), "cost": 10.0, "lower_bound": 10.0}, "one member is needless"),
    ],
)
def test_a_false_claim_about_an_exploration_set_is_a_fault(changes, fault):
    found = graphopt.exploration_set(CYCLE, method="exact", **PRICED)
    assert (found.nodes, verify(found, CYCLE, **PRICED).upper_bound) == (("b", "d"), 8.0)
    assert fault in " ".join(verify(replace(found, **changes), CYCLE, **PRICED).faults)


def test_an_exploration_set_needs_its_gaps():
    with pytest.raises(InputError, match="give the gaps"):
        verify(graphopt.exploration_set(CYCLE, **ROUND), CYCLE)


def test_only_a_result_with_both_bounds_rechecked_is_proved():
    path = nx.path_graph(3)
    assert graphopt.verify(graphopt.fractional_domination(path), path).proved
    wrong = replace(graphopt.fractional_domination(path), lower_bound=2.0)
    assert not graphopt.verify(wrong, path).proved
    check = graphopt.verify(graphopt.independence_number(path), path)
    assert (check.valid, check.proved) == (True, False)
    assert check.note.startswith("The upper bound, 2, was not rechecked")
    assert graphopt.verify(graphopt.independence_number(np.eye(3)), np.eye(3)).proved


@pytest.mark.parametrize(
    ("quantity", "nodes", "value", "arguments", "fault"),
    [
        ("independence_number", (1,), 1, {}, "upper_bound is 1, but another set gives 2: 0, 2"),
        ("acyclic_number", (1,), 1, {}, "upper_bound is 1, but another set gives 2"),
        ("independence_number", (0, 2), 2.0, {"weights": [1, 3, 1]}, "another set gives 3.0: 1"),
        ("domination_number", (0, 2), 2, {}, "lower_bound is 2, but another set gives 1: 1"),
        ("domination_number", (1,), 5.0, {"costs": [1, 5, 1]}, "another set gives 2.0: 0, 2"),
    ],
)
def test_a_better_witness_refutes_a_set_that_no_one_node_improves(
    quantity, nodes, value, arguments, fault
):
    claim = graphopt.NodeSetResult(value, value, value, "optimal", quantity, nodes, np.array(nodes))
    (found,) = graphopt.verify(claim, nx.path_graph(3), **arguments).faults
    assert fault in found
