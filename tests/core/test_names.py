"""Names on frames, Series and mappings count wherever a graph or a row of values is taken."""

import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from strategies import generators, graphs

import graphopt as go
from graphopt import FeedbackGraph, InputError, InputWarning
from graphopt.core.errors import warn
from graphopt.core.names import nodes_of_actions, split_rows
from graphopt.core.vectors import by_label, by_node, nonnegative, vector

NAMES = ["hub", "a", "b"]
CELLS = [[1, 1, 1], [0, 1, 0], [0, 0, 1]]
HUB = FeedbackGraph(CELLS, labels=NAMES)
FRAME = pd.DataFrame(CELLS, NAMES, NAMES)
ROWS = [{"a": 0.5, "b": 0.7, "hub": 0.0}, {"b": 0.1, "hub": 0.9, "a": 0.0}]


@settings(max_examples=25)
@given(graphs(probabilities=True), generators)
def test_a_frame_is_the_same_graph_in_any_order_of_columns(graph, rng):
    labels = list(graph.labels)
    frame = pd.DataFrame(graph.to_dense(), labels, labels).iloc[:, rng.permutation(len(graph))]
    with_names = pl.DataFrame({"node": labels, **{str(c): frame[c].to_numpy() for c in frame}})
    series = [row.iloc[rng.permutation(len(graph))] for _, row in frame.iterrows()]
    for source in (frame, frame.rename(columns=str), frame.reset_index(), with_names, series):
        copy = FeedbackGraph(source)
        assert copy.labels == graph.labels
        assert np.array_equal(copy.to_dense(), graph.to_dense())


@pytest.mark.parametrize(
    ("source", "labels"),
    [
        (pd.DataFrame(CELLS), (0, 1, 2)),
        (pl.DataFrame(np.array(CELLS)), (0, 1, 2)),
        (pd.DataFrame(CELLS, index=NAMES), HUB.labels),
        (pd.DataFrame(CELLS, columns=NAMES), HUB.labels),
        (pl.DataFrame(CELLS, NAMES, orient="row"), HUB.labels),
        (FRAME.astype("Int64"), HUB.labels),
        (FRAME.to_dict("records"), HUB.labels),
    ],
)
def test_names_on_one_side_serve_both(source, labels):
    assert FeedbackGraph(source).labels == labels
    assert FeedbackGraph(source).to_dense().tolist() == CELLS


def test_solvers_answer_in_a_frames_own_labels():
    frame = nx.to_pandas_adjacency(nx.Graph([(2, 0), (2, 1), (2, 3), *((i, i) for i in range(4))]))
    assert go.domination_number(frame).nodes == (2,)
    assert go.independence_number(frame.sort_index(axis=1)).value == 3


def test_names_that_do_not_match_are_refused():
    with pytest.raises(InputError, match="have 'sees hub'"):
        FeedbackGraph(FRAME.add_prefix("sees "))
    with pytest.raises(InputError, match="have 'A', 'B', 'Hub'"):
        by_node(HUB, pd.DataFrame({"A": [0.5], "B": [0.7], "Hub": [0.0]}), "x")
    with pytest.raises(InputError, match="lack 'b' and have 'c'"):
        FeedbackGraph(FRAME.set_axis(["a", "hub", "c"], axis=1))
    with pytest.raises(InputError, match="NaN on the edge from 'a' to 'hub'"):
        FeedbackGraph(FRAME.astype("Int64").replace(0, pd.NA))


@pytest.mark.parametrize("graph", [FRAME, HUB])
def test_positions_never_stand_for_names(graph):
    for options in {"costs": {0: 5, 1: 2, 2: 1}}, {"targets": [1]}:
        with pytest.raises(InputError, match="not a node"):
            go.fractional_domination(graph, **options)


STAR = FeedbackGraph(nx.Graph([(2, 0), (2, 1), (2, 3)]))  # Its labels are 2, 0, 1, 3.
CALLS = {
    "dec": lambda x: go.minimize_dec(STAR, rewards=x, gamma=10).probabilities,
    "batch": lambda x: go.minimize_dec_batch(STAR, rewards=[x], gamma=10)[0].probabilities,
    "stack": lambda x: go.minimize_dec_batch(STAR, rewards=[x], gamma=10, stacked=True).value,
    "costs": lambda x: go.fractional_domination(STAR, costs=x).weights,
    "weights": lambda x: go.independence_number(STAR, weights=x).value,
    "ratio": lambda x: go.minimize_information_ratio(STAR, regrets=x, gains=x).probabilities,
    "set": lambda x: go.exploration_set(STAR, x, method="lp", costs=x, rng=0).indices,
    "sets": lambda x: go.exploration_sets(STAR, np.array([x])),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_numbered_nodes_out_of_order_need_a_mapping_unless_both_readings_agree(call):
    for bare in [1.0, 2.0, 9.0, 3.0], np.array([1.0, 2.0, 9.0, 3.0]):
        with pytest.raises(InputError, match=r"out of order.*dict\(enumerate"):
            call(bare)
    assert np.array_equal(call({0: 1, 1: 2, 2: 9, 3: 3}), call(by_label(STAR, [9, 1, 2, 3])))
    assert np.array_equal(call(np.array([1.0, 1, 1, 5])), call({3: 5, 0: 1, 1: 1, 2: 1}))


@pytest.mark.parametrize("stacked", [False, True])
def test_a_frame_names_numbered_nodes_out_of_order(stacked):
    frame = pd.DataFrame({0: [1.0], 1: [0.0], 2: [0.0], 3: [0.0]})
    for graphs_ in STAR, [STAR]:
        result = go.minimize_dec_batch(graphs_, rewards=frame, gamma=1e3, stacked=stacked)[0]
        assert result.labels[result.probabilities.argmax()] == 0
    with pytest.raises(InputError, match="column_0"):
        by_node(STAR, pl.DataFrame(frame.to_numpy()), "x")


def test_a_default_lets_nodes_be_left_out_or_share_one_number():
    assert vector(HUB, {"b": 2}, "x", default=7).tolist() == [7, 7, 2]
    assert vector(HUB, pd.Series({"a": 2}), "x", default=7).tolist() == [7, 2, 7]
    assert vector(HUB, {}, "x", default=7).tolist() == [7, 7, 7]
    assert vector(HUB, 2, "x", default=7).tolist() == [2, 2, 2]
    with pytest.raises(InputError, match="'c', which is not a node"):
        vector(HUB, {"c": 2}, "x", default=7)


def test_infinity_passes_only_where_it_is_allowed():
    assert nonnegative(HUB, [1, np.inf, 0], "x", infinite=True)[1] == np.inf
    for value, infinite in (np.inf, False), (np.nan, True), (-np.inf, True):
        with pytest.raises(InputError, match="at node 'a'"):
            nonnegative(HUB, [1, value, 0], "x", infinite=infinite)


def test_a_graph_for_actions_may_have_spare_nodes_or_lack_some_but_not_both():
    assert nodes_of_actions(["b", "x", "a"], ["a", "b"], partial=True) == [2, 0]
    assert nodes_of_actions(["b"], ["a", "b"], partial=True) == [-1, 0]
    assert nodes_of_actions([1, 0], ["a", "b"]) == [1, 0]
    assert nodes_of_actions([0, 1], ["1", "0"]) == [1, 0]
    for labels, actions, options, message in [
        (["A", "b"], ["a", "b"], {"partial": True}, "lack 'a' and have 'A'"),
        (["b"], ["a", "b"], {}, "lack 'a'"),
        ([0, 1, 2], ["a", "b"], {"partial": True}, "3 nodes with no names"),
        ([0, 1], [1, 0], {"bare": True}, "out of order"),
    ]:
        with pytest.raises(InputError, match=message):
            nodes_of_actions(labels, actions, **options)


@pytest.mark.parametrize(
    "form",
    [list, pd.DataFrame, pl.DataFrame, lambda rows: tuple(map(pd.Series, rows)), np.array],
)
def test_the_rows_of_a_batch_go_by_label(form):
    assert by_node(HUB, form(ROWS), "x").tolist() == [[0.0, 0.5, 0.7], [0.9, 0.0, 0.1]]
    assert go.exploration_sets(HUB, form(ROWS)).tolist() == [[1, 0, 0], [1, 1, 1]]


def test_the_faults_of_a_batch_are_named():
    assert by_node(HUB, pd.DataFrame([[1, 2, 3]]), "x").tolist() == [[1, 2, 3]]
    assert by_node(HUB, [], "x").shape == (0, 3)
    gapped = [ROWS[0], {"a": 1, "hub": 2}]
    for values, message in [
        (gapped, "row 1 of x has no value for node 'b'"),
        (pd.DataFrame(ROWS)[["a", "b"]], "lack 'hub'"),
        ([np.ma.array([1, 2, 3], mask=[0, 1, 0])], "row 0 of x has masked entries"),
        ([{"a": "dear", "b": 1, "hub": 1}], "'dear' at node 'a'"),
        ([1, 2, 3], "needs \\(n, 3\\)"),
    ]:
        with pytest.raises(InputError, match=message):
            by_node(HUB, values, "x")
    with pytest.raises(InputError, match="in its index"):
        by_node(HUB, pd.DataFrame(CELLS, index=NAMES), "x")
    with pytest.raises(InputError, match="more than one value for node 'a'"):
        vector(HUB, pd.Series([1, 2, 3, 4], [*NAMES, "a"]), "x")


def test_a_frame_splits_into_a_row_for_each_graph():
    rows = split_rows(pd.DataFrame(ROWS), [NAMES, NAMES[::-1]], "x")
    assert np.array(rows).tolist() == [[0.0, 0.5, 0.7], [0.1, 0.0, 0.9]]


def test_masks_and_gammas_are_matched_to_the_gaps_by_row_and_by_column():
    gaps = pd.DataFrame(ROWS, index=["mon", "tue"])
    mask, gamma = (gaps < 0.6).iloc[::-1, ::-1], pd.Series({"tue": 80.0, "mon": 4.0})
    assert go.exploration_sets(HUB, gaps, candidates=mask).tolist() == [[1, 0, 0], [0, 1, 1]]
    expected = [[0.25, 0, 0.75], [0.9, 0.1, 0]]
    assert np.allclose(go.inverse_gap_weights(gaps, gamma, support=mask), expected)
    assert np.allclose(go.inverse_gap_weights(ROWS, [4, 80], support=mask[::-1]), expected)
    with pytest.raises(InputError, match="candidates has no names"):
        go.exploration_sets(HUB, gaps, candidates=(gaps.to_numpy() < 0.6).tolist())
    gaps.loc["mon"] = gaps.loc["tue"]
    gamma = pd.Series({"tue": 0.0, "mon": 1e3})
    options = {"method": "weighted-lp", "rng": 0, "candidates": gaps < 0.6}
    assert go.exploration_sets(HUB, gaps, gamma=gamma, **options)[:, 0].tolist() == [False, True]


def test_the_support_of_a_series_goes_by_name():
    gaps = pd.Series(ROWS[0])
    for support in (["hub", "a"], (gaps < 0.6)[::-1], [0, 2], [True, False, True]):
        assert go.inverse_gap_weights(gaps, 4, support=support).tolist() == [0.25, 0, 0.75]
    with pytest.raises(InputError, match="names 'c'"):
        go.inverse_gap_weights(gaps, 4, support=["c"])
    with pytest.raises(InputError, match="labels or positions"):
        go.inverse_gap_weights(gaps.set_axis([2, 0, 1]), 4, support=[0, 1])
    assert go.inverse_gap_weights(gaps.set_axis([1, 2, 3]), 4, support=[1, 3])[1] == 0
    with pytest.raises(InputError, match="a 0 or 1 for each"):
        go.inverse_gap_weights([0, 0.5, 0.7], 4, support=[1, 0, 1])


def test_a_mapping_of_truths_is_no_mask():
    with pytest.raises(InputError, match="is a mapping"):
        go.fractional_domination(HUB, targets={"a": True, "b": False})
    assert go.fractional_domination(STAR, targets=nx.path_graph(2).nodes).value == 1


@pytest.mark.parametrize("mask", [[0, 0, 1], np.array([0.0, 0, 1]), pd.Series([0, 0, 1])])
def test_zeros_and_ones_are_no_mask(mask):
    graph = go.families.bandit(3)
    with pytest.raises(InputError, match="looks like a mask"):
        go.domination_number(graph, targets=mask)
    with pytest.raises(InputError, match="looks like a mask"):
        go.exploration_set(graph, [0, 1, 1], candidates=mask)
    assert go.domination_number(graph, targets=[0, 1]).nodes == (0, 1)


def test_no_library_of_frames_is_imported_unasked():
    code = (
        "import sys, graphopt; graphopt.FeedbackGraph([{'a': 1}]);"
        "sys.exit(bool({'pandas', 'polars', 'igraph'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_warning_points_past_both_packages():
    inside = {"__name__": "graphbandit.serving", "warn": warn}
    with pytest.warns(InputWarning) as caught:
        eval("warn('a flaw')", inside)
    assert caught[0].filename == __file__


def test_one_row_of_a_frame_is_matched_as_the_frame_is():
    graph, frame = FeedbackGraph(np.eye(2), labels=[7, 8]), pd.DataFrame({"8": [0.5], "7": [0.25]})
    assert vector(graph, frame.iloc[0], "x").tolist() == [0.25, 0.5]
    with pytest.raises(InputError, match="is a frame"):
        vector(graph, pl.DataFrame({"8": [0.5], "7": [0.25]}), "x")


def test_any_label_may_be_a_truth_value():
    assert FeedbackGraph(np.eye(2), labels=["a", True]).reveals(True) == (True,)


def test_digits_as_text_that_are_out_of_order_need_a_mapping_too():
    graph = nx.parse_edgelist(["2 0", "2 1"])
    with pytest.raises(InputError, match="out of order"):
        go.max_coverage(graph, budget=1, costs=[1, 1, 9])
    assert go.max_coverage(graph, budget=1, costs=dict(enumerate([1, 1, 9]))).value == 2
    for edges in ["0 1", "0 2"], ["3 1", "3 2"]:
        assert go.max_coverage(nx.parse_edgelist(edges), budget=1, costs=[1, 1, 9]).value == 3


def test_what_is_left_of_a_series_of_flags_is_no_list_of_nodes():
    flags, graph = pd.Series([1, 0, 1, 0]), go.families.bandit(4)
    with pytest.raises(InputError, match="looks like a mask"):
        go.domination_number(graph, targets=flags[flags == 1])
    assert go.domination_number(graph, targets=pd.Series([1, 0])).nodes == (0, 1)
