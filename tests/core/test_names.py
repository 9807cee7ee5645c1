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
from graphopt.core.names import split_rows
from graphopt.core.vectors import vector, vectors

NAMES = ["hub", "a", "b"]
CELLS = [[1, 1, 1], [0, 1, 0], [0, 0, 1]]
HUB = FeedbackGraph(CELLS, labels=NAMES)
FRAME = pd.DataFrame(CELLS, NAMES, NAMES)
ROWS = [{"a": 0.5, "b": 0.7, "hub": 0.0}, {"b": 0.1, "hub": 0.9, "a": 0.0}]


@settings(max_examples=25)
@given(graphs(weighted=True), generators)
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


def test_names_that_do_not_match_go_by_position_with_a_warning_unless_that_must_be_wrong():
    for odd in (FRAME.add_prefix("sees "), pd.DataFrame(CELLS, list("aab"), list("aab"))):
        with pytest.warns(InputWarning, match="by position") as caught:
            assert FeedbackGraph(odd).labels == (0, 1, 2)
        assert caught[0].filename == __file__
    with pytest.raises(InputError, match="lack 'b' and have 'c'"):
        FeedbackGraph(FRAME.set_axis(["a", "hub", "c"], axis=1))
    with pytest.warns(InputWarning, match="renames the nodes by position"):
        FeedbackGraph(FRAME, labels=sorted(NAMES))
    with pytest.raises(InputError, match="NaN on the edge from 'a' to 'hub'"):
        FeedbackGraph(FRAME.astype("Int64").replace(0, pd.NA))


def test_a_frames_nodes_may_still_be_given_by_position():
    with pytest.warns(InputWarning, match="by position"):
        result = go.fractional_domination(FRAME, costs={0: 5, 1: 2, 2: 1}, targets=[1])
    assert result.value == 2
    with pytest.raises(InputError, match="not a node"):
        go.fractional_domination(HUB, targets=[1])


@pytest.mark.parametrize(
    "form",
    [list, pd.DataFrame, pl.DataFrame, lambda rows: tuple(map(pd.Series, rows)), np.array],
)
def test_the_rows_of_a_batch_go_by_label(form):
    assert vectors(HUB, form(ROWS), "x").tolist() == [[0.0, 0.5, 0.7], [0.9, 0.0, 0.1]]
    assert go.exploration_sets(HUB, form(ROWS)).tolist() == [[1, 0, 0], [1, 1, 1]]


def test_a_batch_is_copied_and_its_faults_are_named():
    table = np.asfortranarray(np.ones((2, 3)))
    assert vectors(HUB, table, "x").flags.carray
    assert not np.shares_memory(vectors(HUB, table, "x"), table)
    assert vectors(HUB, pd.DataFrame([[1, 2, 3]]), "x").tolist() == [[1, 2, 3]]
    assert vectors(HUB, [], "x").shape == (0, 3)
    gapped = [ROWS[0], {"a": 1, "hub": 2}]
    for values, message in [
        (gapped, "row 1 of x has no value for node 'b'"),
        (pd.DataFrame(gapped).astype("Float64"), "NaN at node 'b' in row 1"),
        (pl.DataFrame(gapped), "NaN at node 'b' in row 1"),
        (pd.DataFrame(ROWS)[["a", "b"]], "lack 'hub'"),
        ([np.ma.array([1, 2, 3], mask=[0, 1, 0])], "row 0 of x has masked entries"),
        ([{"a": "dear", "b": 1, "hub": 1}], "'dear' at node 'a'"),
        ([1, 2, 3], "needs \\(n, 3\\)"),
    ]:
        with pytest.raises(InputError, match=message):
            vectors(HUB, values, "x")
    with pytest.warns(InputWarning, match="in its index"):
        vectors(HUB, pd.DataFrame(CELLS, index=NAMES), "x")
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
    with pytest.warns(InputWarning, match="candidates has no names"):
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
    with pytest.warns(InputWarning, match="by position"):
        go.inverse_gap_weights(gaps.set_axis([2, 0, 1]), 4, support=[0, 2])


def test_a_mapping_of_truths_is_no_mask():
    with pytest.warns(InputWarning, match="all its keys count"):
        go.fractional_domination(HUB, targets={"a": True, "b": False})
    with pytest.warns(InputWarning, match="all its keys count"):
        HUB.subgraph({"a": 1, "b": 0})


@pytest.mark.parametrize("mask", [[0, 0, 1], np.array([0.0, 0, 1]), pd.Series([0, 0, 1])])
def test_zeros_and_ones_are_no_mask(mask):
    graph = go.families.bandit(3)
    with pytest.warns(InputWarning, match="looks like a mask"):
        assert go.domination_number(graph, targets=mask).nodes == (0, 1)
    with pytest.warns(InputWarning, match="looks like a mask"):
        go.exploration_set(graph, [0, 1, 1], candidates=mask)
    assert go.domination_number(graph, targets=[0, 1]).nodes == (0, 1)


def test_no_library_of_frames_is_imported_unasked():
    code = (
        "import sys, graphopt; graphopt.FeedbackGraph([{'a': 1}]);"
        "sys.exit(bool({'pandas', 'polars', 'igraph'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_warning_points_past_both_packages():
    inside = {"__name__": "graphbandit.serving", "FeedbackGraph": FeedbackGraph}
    with pytest.warns(InputWarning) as caught:
        eval("FeedbackGraph.from_edges([(0, 0), (0, 1)])", inside)
    assert caught[0].filename == __file__


def test_one_row_of_a_frame_is_matched_as_the_frame_is():
    graph, frame = FeedbackGraph(np.eye(2), labels=[7, 8]), pd.DataFrame({"8": [0.5], "7": [0.25]})
    assert vector(graph, frame.iloc[0], "x").tolist() == [0.25, 0.5]
    with pytest.raises(InputError, match="is a frame"):
        vector(graph, pl.DataFrame({"8": [0.5], "7": [0.25]}), "x")


def test_any_label_may_be_a_truth_value():
    assert FeedbackGraph(np.eye(2), labels=["a", True]).reveals(True) == (True,)
