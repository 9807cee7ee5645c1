"""Adjacency matrices as text and as NumPy files."""

import io

import numpy as np
import pytest
from scipy import sparse

from graphopt import InputError, read_graph

MATRIX = [[1, 0.5, 0, 0], [0, 1, 0, 0], [0, 0, 0, 1], [1, 0, 0, 1]]
BODY = ["1,0.5,0,0", "0,1,0,0", "0,0,0,1", "1,0,0,1"]
NAMES = ("d", "b c", "a", "é")


def lines(rows, names=None):
    named = [f"{name},{row}" for name, row in zip(names, rows, strict=True)] if names else rows
    return "\n".join(named) + "\n"


def saved(write, *arrays, **named):
    file = io.BytesIO()
    write(file, *arrays, **named)
    return file.getvalue()


@pytest.mark.parametrize(
    ("contents", "labels"),
    [
        (lines(BODY), range(4)),
        ("# a comment\n" + lines(BODY).replace(",", "  "), range(4)),
        ("The matrix of a small graph\n" + lines(BODY).replace(",", " "), range(4)),
        ("Title;;;\n;;;\n" + lines(BODY).replace(",", ";").replace(".", ","), range(4)),
        ("0,1,2,3\n" + lines(BODY), range(4)),
        (",7,5,3,1\n" + lines(BODY, [7, 5, 3, 1]), (7, 5, 3, 1)),
        ("d,b c,a,é\n" + lines(BODY), NAMES),
        (lines(BODY, NAMES), NAMES),
        (",d,b c,a,é\n" + lines(BODY, NAMES), NAMES),
        (",d,b c,a,é\n" + lines(BODY, [0, 1, 2, 3]), NAMES),
        ("d,b c,a,é\n" + lines(BODY, NAMES), NAMES),
        ("Survey, 2024\nnode,d,b c,a,é\n" + lines(BODY, NAMES), NAMES),
        (",é,a,b c,d\n" + lines([",".join(r.split(",")[::-1]) for r in BODY], NAMES), NAMES),
        (",i,j,u,v\n" + lines(BODY, "ijuv"), "ijuv"),
        (saved(np.savetxt, MATRIX), range(4)),
        (saved(np.save, MATRIX), range(4)),
        (saved(np.savez_compressed, anything=MATRIX), range(4)),
        (saved(sparse.save_npz, sparse.csc_array(MATRIX)), range(4)),
        (saved(sparse.save_npz, sparse.coo_matrix(MATRIX)), range(4)),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_matrix_is_taken_as_written(save, contents, labels):
    graph = read_graph(save(contents))
    assert graph.labels == tuple(labels)
    assert graph.to_dense().tolist() == MATRIX


@pytest.mark.parametrize(
    "text",
    [
        "1 1\n0 1\n",
        "1,0,1\n0,1,0\n1,1,1\n",
        "a,b\n1,1\n0,1\n",
        "0,1,2\n1,0,1\n0,1,0\n1,1,1\n",
        "0 2 3\n2 0 5\n3 5 0\n",
        "0 2 3 4\n2 0 5 4\n3 5 0 4\n7 7 7 0\n",
        "a,1,0\nb,1,1\n",
    ],
)
def test_what_could_be_either_names_the_format_option(save, text):
    with pytest.raises(InputError, match=r"--format matrix.*--format edgelist"):
        read_graph(save(text))


def test_the_format_settles_it(save):
    path = save("1 1\n0 1\n")
    assert read_graph(path, format="matrix").to_dense().tolist() == [[1, 1], [0, 1]]
    edges = read_graph(path, format="edgelist", add_self_loops=False)
    assert edges.to_dense().tolist() == [[0, 1], [1, 1]]


def test_a_matrix_with_no_self_loop_needs_a_choice(save):
    path = save(",a,b\na,0,1\nb,0,0\n")
    with pytest.raises(InputError, match=r"no self-loop.*--add-self-loops"):
        read_graph(path)
    assert read_graph(path, add_self_loops=True).to_dense().tolist() == [[1, 1], [0, 1]]
    both_ways = read_graph(path, add_self_loops=False, directed=False)
    assert both_ways.to_dense().tolist() == [[0, 1], [1, 0]]


def out_of_range():
    matrix = sparse.csr_array(MATRIX)
    matrix.indices[0] = 10**6
    return matrix


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (lines(BODY[:3]), "line 3: the matrix has 3 rows and 4 columns"),
        (lines(BODY)[:-3], "line 4: .* is 3 cells.*needs 4"),
        (lines(BODY).replace("0.5", ""), "line 1: an empty cell"),
        (",a,b\na,1,7\nb,0,1\n", "line 2: 7 is not a probability"),
        (",a,b,c,x\n" + lines(BODY, "abcd"), "lack 'd' and have 'x'"),
        (",a,b,c,d\n" + lines(BODY, ['"a\nx"', *"bcd"]), "lack 'a.nx' and have 'a'"),
        (",a,b,c,c\n" + lines(BODY, "abcc"), "'c' comes 2 times"),
        (",a,b,c,d,note\n" + lines([row + ",x" for row in BODY], "abcd"), "line 2"),
        ("a,b,c\n" + lines(BODY), "line 1: the header names 3 of the 4"),
        (",a,b\na,on,off\nb,on,on\n", "line 2"),
        (",x,y\na,1,0\nb,0,1\nc,1,1\n", "must be square"),
        (",x,y,z\na,3,0,5\nb,0,1,2\n", "3 is not a probability"),
        (saved(np.save, np.ones((2, 3))), "square"),
        (saved(np.save, [[np.nan]]), "NaN"),
        (saved(np.save, np.array([[None]])), "cannot load"),
        (saved(np.save, MATRIX)[:-9], "cannot load"),
        (saved(np.savez, a=MATRIX, b=MATRIX), "'a', 'b'"),
        (saved(sparse.save_npz, out_of_range()), "ind"),
        (saved(sparse.save_npz, sparse.coo_array((10**12, 10**12))), "limit"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_malformed_matrix_is_reported(save, contents, message):
    with pytest.raises(InputError, match=message):
        read_graph(save(contents))


@pytest.mark.parametrize("text", [",a,b\na,True,False\nb,True,True\n", "TRUE;FALSE\nTRUE;TRUE\n"])
def test_a_matrix_may_hold_true_and_false(save, text):
    assert read_graph(save(text)).to_dense().tolist() == [[1, 0], [1, 1]]


def test_a_small_matrix_headed_from_1_is_not_taken_for_edges(save):
    path = save("1,2,3\n1,0,1\n0,1,0\n0,0,1\n")
    with pytest.raises(InputError, match="could be an adjacency matrix or an edge list"):
        read_graph(path)
    assert read_graph(path, format="matrix").reveals(1) == (1, 3)


@pytest.mark.parametrize("option", ["header", "totals", "exact_names", "comments"])
def test_an_option_of_edge_lists_makes_no_edge_list_of_a_matrix(save, option):
    path = save("a,b,c,d\n1,0,1,0\n0,1,1,0\n1,1,1,0\n0,0,0,1\n")
    with pytest.raises(InputError, match="does not apply to an adjacency matrix; leave it out"):
        read_graph(path, **{option: True})
    assert read_graph(path).reveals("a") == ("a", "c")
