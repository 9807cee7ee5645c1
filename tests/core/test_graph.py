import pickle
import re

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from scipy import sparse
from strategies import graphs

from graphopt import FeedbackGraph, InputError, families
from graphopt.core.graph import columns
from graphopt.core.vectors import positions, vector


@given(graphs(probabilities=True, self_loops=None, observable=False))
def test_every_source_gives_the_same_graph(graph):
    dense = graph.to_dense()
    network = nx.from_numpy_array(dense, create_using=nx.DiGraph, nodelist=list(graph.labels))
    copies = [
        FeedbackGraph(network, add_self_loops=False, weight="weight"),
        FeedbackGraph(dense.tolist(), add_self_loops=False, labels=graph.labels),
        FeedbackGraph(sparse.csc_matrix(dense), add_self_loops=False, labels=graph.labels),
        FeedbackGraph(graph),
        FeedbackGraph(graph.to_networkx()),
        pickle.loads(pickle.dumps(graph)),
    ]
    for copy in copies:
        assert copy.labels == graph.labels
        assert np.array_equal(copy.to_dense(), dense)
        assert copy.directed == (not np.array_equal(dense, dense.T))
        indptr, indices, data = columns(copy)
        transpose = sparse.csr_array((data, indices, indptr), shape=dense.shape)
        assert np.array_equal(transpose.toarray(), dense.T)


@given(graphs(self_loops=None, observable=False))
def test_the_complement_flips_pairs_and_keeps_loops(graph):
    dense = graph.to_dense()
    assert np.array_equal(
        graph.complement().to_dense(), np.where(np.eye(len(graph)), dense, 1 - dense)
    )
    assert graph.complement().labels == graph.labels


def test_a_graph_shares_no_memory_with_its_source_or_its_copies():
    source = sparse.csr_array(np.eye(2))
    graph = FeedbackGraph(source)
    source.data[:] = graph.to_sparse().data[:] = graph.to_dense()[0, 0] = 0.5
    assert np.array_equal(graph.to_dense(), np.eye(2))


def test_networkx_gets_the_matrix_as_its_weights():
    for matrix, kind in ([[0, 0.5], [0.5, 1]], nx.Graph), ([[0, 0.5], [0, 0]], nx.DiGraph):
        network = FeedbackGraph(matrix, add_self_loops=False, labels="ba").to_networkx()
        assert (type(network), list(network)) == (kind, ["b", "a"])
        assert nx.to_numpy_array(network).tolist() == matrix


def test_labels_go_by_name_where_the_source_has_names():
    star = nx.Graph([("hub", "a"), ("hub", "b")])
    assert FeedbackGraph(star, labels=["a", "b", "hub"]).reveals("a") == ("a", "hub")
    assert FeedbackGraph(star, labels={"a": 1, "b": 2, "hub": 0}).reveals(1) == (0, 1)
    assert FeedbackGraph(star, labels="xyz").reveals("y") == ("x", "y")
    for source, labels in (star, ["a", "x", "y"]), (nx.Graph([(2, 0), (2, 1)]), "xyz"):
        with pytest.raises(InputError, match="Give a mapping"):
            FeedbackGraph(source, labels=labels)


def test_self_loops_by_default():
    assert FeedbackGraph(nx.path_graph(3)).self_loop_count == 3
    assert FeedbackGraph([[1, 1], [0, 0]]).self_loop_count == 1
    assert np.array_equal(
        FeedbackGraph([[0.5, 0], [0, 0]], add_self_loops=True).to_dense(), np.diag([0.5, 1])
    )
    for doubtful in (nx.Graph([(0, 0), (0, 1)]), [[0, 1], [1, 0]]):
        with pytest.raises(InputError, match=re.escape("FeedbackGraph(g, add_self_loops=False)")):
            FeedbackGraph(doubtful)


def test_repeated_edges_count_once():
    network = nx.MultiGraph([("a", "b", {"weight": 0.5}), ("b", "a", {"weight": 0.5})])
    assert FeedbackGraph(network, weight=False).to_dense()[0, 1] == 1
    assert FeedbackGraph(network, weight="weight").to_dense()[1, 0] == 0.5
    network.add_edge("a", "b", weight=0.25)
    with pytest.raises(InputError, match="two weights"):
        FeedbackGraph(network, weight="weight")


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ([[1, np.nan], [0, 1]], {}, "NaN on the edge from 0 to 1"),
        ([[1, 0], [-0.5, 1]], {"labels": "ab"}, "-0.5 on the edge from 'b' to 'a'"),
        (sparse.csr_array([[2.0]]), {}, "[0, 1]"),
        ([[1, 0, 0], [0, 1, 0]], {}, "shape is (2, 3)"),
        ([1, 0], {}, "square"),
        ([], {}, "empty"),
        (nx.Graph(), {}, "empty"),
        ([[1, 0], [1]], {}, "different lengths"),
        ([["1"]], {}, "real numbers"),
        ([[1j]], {}, "real numbers"),
        ("edges.csv", {}, "read_graph"),
        (np.eye(2), {"weight": "w"}, "only a networkx or igraph graph"),
        (nx.path_graph(2), {"weight": True}, "name of an edge attribute"),
        (nx.Graph([(0, 1, {"w": 10**400})]), {"weight": "w"}, "no number on the edge"),
        (np.eye(2), {"labels": {"a", "b"}}, "no order"),
        (np.eye(2), {"labels": "aa"}, "'a' repeats"),
        (np.eye(2), {"labels": "abc"}, "3 names"),
        (np.eye(2), {"add_self_loops": "no"}, "true or false"),
        (nx.path_graph(2), {"weight": "w"}, "names nothing"),
        (sparse.coo_array((10**12, 10**12)), {}, "limit"),
    ],
)
def test_a_bad_graph_is_named(source, options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        FeedbackGraph(source, **options)


def test_a_complement_is_refused_for_probabilities_and_past_the_limit():
    with pytest.raises(InputError, match="0/1"):
        FeedbackGraph([[0.5]]).complement()
    with pytest.raises(InputError, match=r"the complement has .* limit"):
        families.bandit(100_000).complement()


def test_vectors_and_nodes_go_by_label():
    graph = FeedbackGraph(np.eye(3), labels=[2, 0, 1])
    assert vector(graph, {0: 5, 1: 6, 2: 7}, "x").tolist() == [7, 5, 6]
    assert positions(graph, [0, 2], "x").tolist() == [1, 0]
    with pytest.raises(InputError, match="no value for node 1"):
        vector(graph, {0: 5, 2: 7}, "x")
    with pytest.raises(InputError, match="names 3, which is not a node"):
        positions(graph, [3], "x")
    with pytest.raises(InputError, match="not a mask"):
        positions(graph, np.array([True, False, True]), "x")


@pytest.mark.parametrize(
    ("graph", "expected"),
    [
        (families.bandit(2), [[1, 0], [0, 1]]),
        (families.complete(2), [[1, 1], [1, 1]]),
        (families.cliques(3, 2), [[1, 1, 0], [1, 1, 0], [0, 0, 1]]),
        (families.star(3), [[1, 1, 1], [1, 1, 0], [1, 0, 1]]),
        (families.inventory(3), [[1, 0, 0], [1, 1, 0], [1, 1, 1]]),
        (families.apple_tasting(), [[1, 1], [0, 0]]),
        (families.cops_and_robbers(3), [[0, 1, 1], [1, 0, 1], [1, 1, 0]]),
    ],
)
def test_families(graph, expected):
    assert graph.to_dense().tolist() == expected


def test_the_random_family_joins_the_expected_share_of_pairs_reproducibly():
    graph = families.random(300, 0.1, rng=1)
    assert graph.edge_count / (300 * 299 / 2) == pytest.approx(1 - np.exp(-0.2), rel=0.02)
    assert (graph.directed, graph.binary, graph.self_loop_count) == (False, True, 300)
    assert np.array_equal(graph.to_dense(), families.random(300, 0.1, rng=1).to_dense())


@pytest.mark.parametrize(
    "build",
    [
        lambda: families.star(0),
        lambda: families.star(2.5),
        lambda: families.cliques(2, 3),
        lambda: families.complete(10**6),
        lambda: families.random(5, -1, rng=0),
        lambda: families.random(5, 0.1, rng=None),
    ],
)
def test_a_bad_family_argument_is_refused(build):
    with pytest.raises(InputError):
        build()


def test_a_size_may_be_a_small_numpy_integer():
    small = np.int8(100)
    assert families.random(small, 0.1, 0).edge_count == families.random(100, 0.1, 0).edge_count
    assert families.cliques(small, np.int8(50)).edge_count == 50
    for family in (families.inventory, families.cops_and_robbers):
        with pytest.raises(InputError, match="limit"):
            family(np.int32(65_536))
