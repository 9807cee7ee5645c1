"""Graphs from edges in memory and from igraph, and the parts of a graph."""

import io
import re

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from strategies import generators, graphs

from graphopt import FeedbackGraph, InputError, families
from graphopt.core.graph import rows
from graphopt.core.vectors import vector

from_edges = FeedbackGraph.from_edges


@settings(max_examples=30)
@given(graphs(probabilities=True, self_loops=None))
def test_every_table_of_edges_gives_the_same_graph(graph):
    dense, labels = graph.to_dense(), list(graph.labels)
    triples = [(labels[i], labels[j], dense[i, j]) for i, j in np.argwhere(dense)]
    tails, heads, values = map(list, zip(*triples, strict=True))
    table = {"note": values, "p": values, "Target": heads, "Source": tails}
    options = {"directed": True, "nodes": labels, "add_self_loops": False}
    network = igraph.Graph(len(graph), np.argwhere(dense).tolist(), directed=True)
    network.vs["name"], network.es["p"] = labels, values
    for copy in [
        from_edges(iter(triples), **options),
        from_edges([(u, v, {"p": p}) for u, v, p in triples], weight="p", **options),
        from_edges(pd.DataFrame(table), weight="p", **options),
        from_edges(pl.DataFrame(table), weight="p", **options),
        from_edges(pd.DataFrame(triples), weight=2, **options),
        FeedbackGraph(network, weight="p", add_self_loops=False),
    ]:
        assert copy.labels == graph.labels
        assert np.array_equal(copy.to_dense(), dense)
    assert np.array_equal(
        from_edges(pd.DataFrame(table), weight=False, **options).to_dense(), dense > 0
    )


def test_edges_are_undirected_with_self_loops_and_sorted_labels_by_default():
    for edges in ([(2, 0), (0, 1)], np.array([[2, 0, 1.0], [0, 1, 1]]), nx.star_graph(2).edges):
        assert repr(from_edges(edges).labels) == "(0, 1, 2)"
        assert np.array_equal(from_edges(edges).to_dense(), families.star(3).to_dense())
    assert from_edges([("a", "likes", "b")], columns=(0, 2)).labels == ("a", "b")
    assert from_edges([("b", 1)]).labels == ("b", 1)
    assert from_edges([], nodes=["x", "y"]).to_dense().tolist() == [[1, 0], [0, 1]]
    backwards = pd.DataFrame({"to": ["a"], "shop": ["b"]})
    assert from_edges(backwards, directed=True).reveals("b") == ("a", "b")


def test_the_edges_of_a_directed_graph_stay_directed():
    arrow = nx.DiGraph([(0, 1)])
    for edges in (arrow.edges, arrow.edges(data=True), nx.MultiDiGraph(arrow).in_edges):
        assert from_edges(edges).to_dense().tolist() == [[1, 1], [0, 1]]
        assert not from_edges(edges, directed=False).directed


@pytest.mark.parametrize(
    ("edges", "options", "labels"),
    [
        (pd.DataFrame({"id": [7], "a": [5], "b": [6]}), {"columns": ("a", "b")}, (5, 6)),
        (
            pd.DataFrame({"source": [1, 2], "target": ["2", "3"]}),
            {"exact_names": False},
            (1, "2", "3"),
        ),
        ([("a", "A")], {"exact_names": True}, ("A", "a")),
        ([("a", 0.5)], {"exact_names": True}, ("a", 0.5)),
        ([("source", "target"), ("a", "b")], {"header": True}, ("a", "b")),
        (pd.DataFrame({"1": [2], "2": [3]}), {"header": False}, (1, 2, 3)),
        (pd.DataFrame({"1": [2], "2": [3]}), {"header": True}, (2, 3)),
        (pd.DataFrame({"1": [3], "4": [5]}), {"header": True}, (3, 5)),
        ([("shop", "mate"), ("1", "2"), ("2", "3")], {"header": True}, ("1", "2", "3")),
        ([("a", "b"), ("b ", "c")], {"exact_names": False}, ("a", "b", "c")),
        (np.eye(4, dtype=int), {"columns": (0, 1)}, (0, 1)),
        ([("a", "b"), ("Total", "")], {"totals": True}, ("a", "b")),
        (list(nx.MultiGraph([(0, 1)]).edges), {"weight": False}, (0, 1)),
        ([(0, 1, 12)], {"weight": False}, (0, 1)),
    ],
)
def test_a_doubt_is_an_error_that_one_argument_settles(edges, options, labels):
    ((name, value),) = options.items()
    with pytest.raises(InputError, match=re.escape(f"{name}={value}".replace("'", '"'))):
        from_edges(edges)
    graph = from_edges(edges, **options)
    assert (graph.labels, graph.edge_count) == (labels, len(labels) - 1)


def test_the_ends_are_found_in_an_index_and_in_named_tuples():
    frame = pd.DataFrame({"p": [0.5, 0.25], "target": [1, 0], "source": [5, 6]})
    right = from_edges([(5, 1, 0.5), (6, 0, 0.25)], directed=True)
    for edges, weight in [
        (frame.set_index("source"), "p"),
        (frame.groupby(["target", "source"]).mean(), "p"),
        (frame.set_index("source", drop=False), "p"),
        (frame.itertuples(), "p"),
        (frame.itertuples(index=False), None),
        (pl.DataFrame(frame.to_dict("list")).lazy(), "p"),
    ]:
        graph = from_edges(edges, weight=weight, directed=True)
        assert graph.labels == right.labels
        assert np.array_equal(graph.to_dense(), right.to_dense())
    pairs = pd.DataFrame({"a": [5, 6], "b": [1, 0]}).itertuples()
    assert from_edges(pairs).reveals(6) == (0, 6)


@pytest.mark.parametrize(
    ("edges", "options", "message"),
    [
        ([], {}, "empty"),
        ("edges.csv", {}, "read_graph"),
        ({(0, 1): 0.5}, {}, "pairs, triples or a frame"),
        (["ab"], {}, "not a pair or a triple"),
        ([(0, 1), (1, 2, 0.5)], {}, "mixes pairs and triples"),
        ([([0], 1)], {}, "hashable"),
        ([(0, 1), (1, None)], {}, "edge 1 (counting from 0) lacks an end"),
        (pd.DataFrame({"a": [0, 1], "b": [1, np.nan]}), {}, "edge 1 (counting from 0) lacks"),
        (pd.DataFrame({"a": [0, 1], "b": [1, None]}, dtype="Int64"), {}, "lacks an end"),
        (
            pl.DataFrame({"a": [0], "b": [1], "p": [None]}),
            {"weight": "p"},
            "no number on the edge from 0 to 1",
        ),
        (pd.DataFrame({"a": [0], "b": [1]}), {"weight": "p"}, "names nothing"),
        (pd.DataFrame({"a": [0], "p": [1]}), {"weight": "p"}, "a column for each end"),
        ([(0, 1)], {"weight": "p"}, "names nothing"),
        ([("a", "b", 2)], {"directed": True}, "2.0 on the edge from 'a' to 'b'"),
        ([("a", "b", "often")], {}, "no number on the edge from 'a' to 'b'"),
        ([(0, 1, 0.5), (1, 0, 0.25)], {"directed": False}, "two weights"),
        ([("a", "b"), ("b", "")], {}, "lacks an end"),
        ([(0, 1)], {"columns": (0, 2)}, "columns must be two of 0, 1"),
        ([(0, 1)], {"nodes": [0]}, "edges name 1"),
        ([(0, 1)], {"nodes": [0, 1, 0]}, "0 repeats"),
        ([(0, 1)], {"directed": "no"}, "directed must be"),
    ],
)
def test_bad_edges_are_named(edges, options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        from_edges(edges, **options)


def test_igraph_follows_the_rules_of_networkx():
    star = FeedbackGraph(igraph.Graph.Star(3))
    assert star.labels == (0, 1, 2)
    assert np.array_equal(star.to_dense(), families.star(3).to_dense())
    assert FeedbackGraph(igraph.Graph.from_networkx(nx.path_graph("ba"))).labels == ("b", "a")
    assert FeedbackGraph(igraph.Graph(2)).edge_count == 0
    with pytest.raises(InputError, match="names nothing"):
        FeedbackGraph(igraph.Graph.Star(3), weight="p")
    with pytest.raises(InputError, match="'a' repeats"):
        FeedbackGraph(igraph.Graph(2, vertex_attrs={"name": ["a", "a"]}))


@given(graphs(probabilities=True, self_loops=None, observable=False), generators)
def test_subgraph_and_reveals_agree_with_the_matrix(graph, rng):
    kept = rng.permutation(len(graph))[: rng.integers(len(graph)) + 1]
    names, dense = [graph.labels[i] for i in kept], graph.to_dense()
    for nodes, order in ((names, kept), (set(names), np.sort(kept))):
        part = graph.subgraph(nodes)
        expected = FeedbackGraph(dense[np.ix_(order, order)], add_self_loops=False)
        assert part.labels == tuple(graph.labels[i] for i in order)
        for ours, theirs in zip(rows(part), rows(expected), strict=True):
            assert (ours.dtype, ours.tolist()) == (theirs.dtype, theirs.tolist())
    assert graph.reveals(names[0]) == tuple(graph.labels[j] for j in dense[kept[0]].nonzero()[0])


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ([], "empty"),
        ([0, 0], "0 repeats"),
        ([3], "not a node"),
        (0, "collection"),
        ([True], "mask"),
    ],
)
def test_bad_nodes_are_named(nodes, message):
    with pytest.raises(InputError, match=message):
        families.star(3).subgraph(nodes)


def test_only_a_node_reveals():
    with pytest.raises(InputError, match="not a node"):
        families.star(3).reveals(-1)


def test_the_keys_of_a_multigraph_are_no_probabilities():
    edges = nx.MultiGraph([(0, 1, {"p": 0.5}), (0, 1, {"p": 0.5})]).edges
    assert from_edges(edges, weight=False).to_dense()[0, 1] == 1
    assert from_edges(edges, weight="p").to_dense()[0, 1] == 0.5


@pytest.mark.parametrize(
    "edges",
    [
        pd.DataFrame({"Target Node": ["b"], "Source Node": ["a"]}),
        pl.DataFrame({"target_name": ["b"], "source_name": ["a"]}),
        pd.DataFrame({"time": [3], "u": ["a"], "v": ["b"]}),
        pd.DataFrame({"user": [1], "item": [2], "source": ["a"], "target": ["b"]}),
        pd.DataFrame({"u": ["a"], "v": ["b"], "n": [4], "m": [5]}).groupby(["u", "v"]).sum(),
        pd.DataFrame({"target": ["b"], "source": ["a"]}).to_records(),
        np.array([("b", "a", 1.0)], [("to", "U1"), ("from", "U1"), ("p", float)]),
    ],
)
def test_the_ends_are_named_as_in_a_file(edges):
    graph = from_edges(edges, directed=True)
    assert (graph.labels, graph.to_dense().tolist()) == (("a", "b"), [[1, 1], [0, 1]])


def test_edges_may_be_records():
    records = [{"to": "b", "from": "a", "n": 3}, {"to": "c", "from": "b", "n": 1}]
    assert FeedbackGraph.from_edges(records, directed=True).reveals("a") == ("a", "b")


def test_a_row_of_tails_above_a_row_of_heads_is_not_two_edges():
    index = np.array([[0, 1, 2, 3], [1, 2, 3, 4]])
    with pytest.raises(InputError, match=r"zip\(\*edges\)"):
        FeedbackGraph.from_edges(index)
    assert FeedbackGraph.from_edges(zip(*index, strict=True)).edge_count == 4


@pytest.mark.parametrize("library", ["pandas", "polars"])
@pytest.mark.parametrize(
    ("columns", "option"),
    [
        ({"column_1": ["source", "a"], "column_2": ["target", "b"]}, {"header": True}),
        ({"source": ["a", "Total"], "target": ["b", "Total"]}, {"totals": True}),
        ({"source": ["a"], "target": ["b"], "p": ["0,5"]}, {"weight": "p"}),
    ],
)
def test_a_frame_is_in_doubt_where_its_file_would_be(library, columns, option):
    frame = pytest.importorskip(library).DataFrame(columns)
    with pytest.raises(InputError, match=f"{next(iter(option))}="):
        FeedbackGraph.from_edges(frame)
    assert FeedbackGraph.from_edges(frame, **option).labels == ("a", "b")


def test_records_may_come_one_at_a_time():
    records = pl.DataFrame({"to": ["b"], "from": ["a"]}).iter_rows(named=True)
    assert from_edges(records, directed=True).reveals("a") == ("a", "b")


@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.parametrize(("text", "labels"), [("1,1\n1,2\n", (1, 2)), ("a,a\na,b\n", ("a", "b"))])
def test_a_self_loop_that_was_read_as_a_header_is_restored(library, text, labels):
    assert from_edges(library.read_csv(io.StringIO(text)), header=False).labels == labels


@pytest.mark.parametrize(("tails", "heads"), [([0, 1, 2], [1, 2, 3]), ([1, 2, 3], [0, 1, 2])])
def test_the_numbers_of_a_cross_table_are_nodes(tails, heads):
    table = pd.crosstab(pd.Series(tails), pd.Series(heads))
    with pytest.raises(InputError, match="reindex"):
        FeedbackGraph(table, add_self_loops=True)
    whole = table.reindex(index=range(4), columns=range(4), fill_value=0)
    assert heads[0] in FeedbackGraph(whole, add_self_loops=True).reveals(tails[0])


def test_the_numbers_of_a_named_index_are_nodes():
    graph = FeedbackGraph(np.eye(3), labels=[1, 2, 3])
    costs = pd.DataFrame({"node": [0, 1, 2], "cost": [5, 6, 7]}).groupby("node")["cost"].sum()
    with pytest.raises(InputError, match="0, which is not a node"):
        vector(graph, costs, "costs")
    assert vector(graph, costs.reset_index(drop=True), "costs").tolist() == [5, 6, 7]
