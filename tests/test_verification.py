"""Certificates survive a file, and every kind of tampering is caught."""

import json
from dataclasses import fields, replace
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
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


@given(graphs(weighted=True, loops=False), st.sampled_from([*SOLVERS, "minimize_dec"]), generators)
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
        ({"upper_bound": 9, "status": Status.TIME_LIMIT}, "graph has 5 nodes"),
        ({"upper_bound": 1}, "over upper_bound"),
        ({"upper_bound": 3}, "bounds differ"),
        ({"quantity": "domination_number", "nodes": ("a", "b")}, "reveals 'd'"),
    ],
)
def test_a_false_witness_is_a_fault(change, fault):
    result = graphopt.independence_number(CYCLE)
    assert "rests on the search" in verify(result, CYCLE).note
    assert fault in verify(replace(result, **change), CYCLE).faults[0]


def test_tuples_are_saved_as_labels_and_other_objects_are_refused(tmp_path):
    grid, save = nx.grid_2d_graph(2, 3), partial(save_result, path=tmp_path / "result.json")
    save(graphopt.independence_number(grid))
    assert verify(load_result(tmp_path / "result.json"), grid)
    with pytest.raises(InputError, match="would not read back"):
        save(graphopt.independence_number(nx.empty_graph([frozenset()])))
    assert verify(load_result(tmp_path / "result.json"), grid)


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
