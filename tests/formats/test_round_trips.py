"""Every format is written and read again, whole and damaged."""

import contextlib
import gzip
import io
import json

import networkx as nx
import numpy as np
import pytest
import scipy.io
from hypothesis import given, strategies as st
from scipy import sparse
from strategies import graphs

from graphopt import FeedbackGraph, InputError, read_graph
from graphopt.formats import read_graphs, read_problem, read_table, read_values

names = st.text(st.sampled_from("abXY019 é中,;|'\"#%.-"), min_size=1, max_size=12).map(str.strip)


def entries(matrix):
    return [(u + 1, v + 1, matrix[u, v].item()) for u, v in np.argwhere(matrix).tolist()]


def text(rows, separator=" "):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows).encode()


def binary(write, value):
    file = io.BytesIO()
    write(file, value)
    return file.getvalue()


def edgelist(matrix):
    return text([("source", "target", "weight"), *entries(matrix)], ",")


def dimacs(matrix):
    arcs = [("a", *entry) for entry in entries(matrix)]
    return text([("c", "arcs"), ("p", "sp", len(matrix), len(arcs)), *arcs])


def pace(matrix):
    edges = [entry[:2] for entry in entries(np.triu(matrix))]
    return text([("p", "td", len(matrix), len(edges)), *edges])


def metis(matrix):
    rows = [[x for v in np.flatnonzero(row) for x in (v + 1, row[v])] for row in matrix]
    return text([(len(matrix), np.count_nonzero(np.triu(matrix)), 1), *rows])


def markup(write):
    return lambda matrix: binary(
        lambda file, graph: write(graph, file), nx.from_numpy_array(matrix, create_using=nx.DiGraph)
    )


# For each writer: its format, and whether it keeps direction and weights.
WRITERS = {
    "edgelist": ("edgelist", True, True, edgelist),
    "matrix": ("matrix", True, True, lambda matrix: text(matrix.tolist(), ";")),
    "npy": ("npy", True, True, lambda matrix: binary(np.save, matrix)),
    "npz": ("npz", True, True, lambda matrix: binary(sparse.save_npz, sparse.csr_array(matrix))),
    "dimacs": ("dimacs", True, True, dimacs),
    "pace": ("pace", False, False, pace),
    "metis": ("metis", False, True, metis),
    "mtx": ("mtx", True, True, lambda matrix: binary(scipy.io.mmwrite, sparse.coo_array(matrix))),
    "mtx array": ("mtx", True, True, lambda matrix: binary(scipy.io.mmwrite, matrix)),
    "gml": ("gml", True, True, markup(nx.write_gml)),
    "graphml": ("graphml", True, True, markup(nx.write_graphml_xml)),
    "gexf": ("gexf", True, True, markup(nx.write_gexf)),
    "pajek": ("pajek", True, True, markup(nx.write_pajek)),
}


@st.composite
def damaged(draw, contents):
    junk = st.sampled_from(
        [*(bytes([byte]) for byte in b'\n\n  \t,;"#%-.019e[]<>{}\0\xff'), b"", b"9" * 25, b"nan"]
    )
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(contents)))
        lost = draw(st.sampled_from([0, 1, 1, 3, 20, len(contents)]))
        contents = contents[:start] + draw(junk) + contents[start + lost :]
    return contents


@pytest.mark.parametrize("writer", WRITERS)
@given(data=st.data(), packed=st.booleans(), line_end=st.sampled_from([b"\n", b"\r\n", b"\r"]))
def test_a_graph_survives_its_file(save, writer, data, packed, line_end):
    format, directed, weighted, write = WRITERS[writer]
    shape = {"directed": None if directed else False, "probabilities": weighted, "self_loops": None}
    matrix = data.draw(graphs(**shape)).to_dense()
    contents = write(matrix)
    if not format.startswith("np"):
        contents = contents.replace(b"\n", line_end)
    graph = read_graph(
        save(gzip.compress(contents) if packed else contents),
        format=format if format in ("matrix", "metis") else None,
        directed=True if format == "edgelist" else None,
        add_self_loops=False,
        weight="weight" if weighted and format not in ("matrix", "npy", "npz") else None,
    )
    assert np.array_equal(graph.to_dense(), matrix)


@given(st.lists(graphs(max_size=70, directed=False), min_size=1, max_size=2))
def test_graph6_agrees_with_networkx(save, written):
    peers = [nx.from_numpy_array(graph.to_dense() - np.eye(len(graph))) for graph in written]
    lines = b"".join(nx.to_graph6_bytes(peer, header=False) for peer in peers)
    read = read_graphs(save(lines, "g.g6"))
    assert [g.to_dense().tolist() for g in read] == [g.to_dense().tolist() for g in written]


@given(
    st.lists(st.tuples(names.filter(bool), names.filter(bool)), min_size=1, max_size=8),
    st.sampled_from(",;\t| "),
)
def test_any_quoted_name_survives(save, edges, separator):
    edges.append(("a word", "a word"))  # So that no label is taken as an integer.
    rows = [['"' + name.replace('"', '""') + '"' for name in edge] for edge in edges]
    path = save(text([("source", "target"), *rows], separator))
    graph = read_graph(path, directed=True, add_self_loops=False, exact_names=True)
    found = {(graph.labels[u], graph.labels[v]) for u, v in np.argwhere(graph.to_dense())}
    assert found == set(edges)


@pytest.mark.filterwarnings("ignore::graphopt.InputWarning")
@pytest.mark.parametrize("writer", [*WRITERS, "graph6", "gzip"])
@given(data=st.data(), told=st.booleans(), weight=st.sampled_from([None, None, "weight"]))
def test_a_damaged_graph_raises_only_input_error(save, writer, data, told, weight):
    matrix = data.draw(graphs(max_size=5, directed=False)).to_dense()
    if writer == "graph6":
        format, contents = writer, b"F??Fw\nBW\n"
    elif writer == "gzip":
        format, contents = "edgelist", gzip.compress(edgelist(matrix), mtime=0)
    else:
        format, contents = WRITERS[writer][0], WRITERS[writer][-1](matrix)
    path = save(data.draw(damaged(contents)))
    with contextlib.suppress(InputError):
        for graph in read_graphs(path, format=format if told else None, weight=weight):
            assert len(graph) > 0


@pytest.mark.parametrize("writer", ["dimacs", "pace", "metis", "mtx", "mtx array", "matrix"])
@pytest.mark.filterwarnings("error::graphopt.InputWarning")
def test_lost_lines_are_always_noticed(save, writer):
    format, *_, write = WRITERS[writer]
    lines = write(np.ones((5, 5))).splitlines(keepends=True)
    for kept in range(len(lines)):
        with pytest.raises(InputError):
            read_graph(save(b"".join(lines[:kept])), format=format)


@given(damaged(b'Title\nnode,reward\n"a",0.5\nb,1\n'))
def test_a_damaged_table_raises_only_input_error(save, contents):
    with contextlib.suppress(InputError):
        graph = FeedbackGraph(np.eye(2), labels="ab")
        assert read_values(save(contents), graph, "reward").shape == (2,)
    with contextlib.suppress(InputError):
        table = read_table(save(contents))
        assert table.numbers(table.columns[1:]).shape == (len(table), len(table.columns) - 1)


@given(
    damaged(json.dumps({"graph": [[1, 0], [1, 1]], "losses": {0: 1, 1: 2}, "gamma": 1}).encode())
)
def test_a_damaged_problem_raises_only_input_error(save, contents):
    with contextlib.suppress(InputError):
        assert np.isfinite(read_problem(save(contents)).arguments["losses"]).all()
