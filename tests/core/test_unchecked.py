"""No array reaches compiled code, ours or SciPy's, in a state that it does not expect."""

import joblib
import numpy as np
import pytest
from numba.core import event
from scipy import sparse

import graphopt as go
from graphopt import FeedbackGraph, InputError
from graphopt.core.graph import rows

DENSE = np.array([[1, 0.5, 0, 0], [0, 1, 0, 0.25], [1, 0, 1, 0], [0, 0, 0, 1]])
FORMATS = ["csr", "csc", "bsr", "coo", "dia", "lil", "dok"]


def edited(form, part, change):
    matrix = sparse.coo_array(DENSE).asformat(form)
    setattr(matrix, part, change(getattr(matrix, part)))
    return matrix


def put(place, value):
    def change(array):
        array = array.astype(object if array.dtype == object else np.int64)
        array[place] = value
        return array

    return change


def frozen(array):
    array = np.array(array)
    array.flags.writeable = False
    return array


def swapped(array):
    return array.astype(array.dtype.newbyteorder())


def strided(array):
    return array.repeat(2, axis=-1)[..., ::2]


def unaligned(array):
    return np.frombuffer(bytearray(1) + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


LAYOUTS = [frozen, swapped, strided, unaligned, np.asfortranarray]
BREAKS = [
    *(
        (form, part, change)
        for form in ("csr", "csc", "bsr")
        for part, change in [
            ("indices", put(1, 10**8)),
            ("indices", put(1, 2**32)),
            ("indices", put(1, -1)),
            ("indices", lambda x: x + 0.5),
            ("indices", lambda x: x[:-1]),
            ("indptr", put(0, 1)),
            ("indptr", put(1, 10**8)),
            ("indptr", put(-1, 10**8)),
            ("indptr", put(-1, 0)),
            ("indptr", lambda x: x[:-1]),
            ("indptr", lambda x: x[:0]),
            ("data", lambda x: x[:-1]),
            ("data", lambda x: x[None]),
            ("data", lambda x: x * 1j),
        ]
    ),
    ("bsr", "data", lambda x: np.ones((len(x), 3, 3))),
    ("bsr", "data", lambda x: np.ones((len(x), 0, 0))),
    ("coo", "coords", lambda x: (x[0], x[1] + 1)),
    ("coo", "coords", lambda x: (x[0] - 1, x[1])),
    ("coo", "coords", lambda x: (x[0][1:], x[1])),
    ("coo", "data", lambda x: x[1:]),
    ("dia", "offsets", lambda x: x[1:]),
    ("dia", "offsets", lambda x: x * 0),
    ("dia", "data", lambda x: x[0]),
    ("lil", "rows", put(0, [0, 10**8])),
    ("lil", "rows", put(0, [0])),
    ("lil", "rows", put(0, None)),
    ("lil", "data", put(0, [1.0] * 1000)),
    ("dok", "_dict", lambda x: {**x, (0, 10**8): 1.0}),
    ("dok", "_dict", lambda x: {**x, 3: 1.0}),
]


@pytest.mark.parametrize(("form", "part", "change"), BREAKS)
def test_a_broken_sparse_matrix_is_refused(form, part, change):
    with pytest.raises(InputError, match=f"broken {form.upper()} matrix"):
        FeedbackGraph(edited(form, part, change))


@pytest.mark.parametrize("form", FORMATS)
def test_every_sparse_format_is_read_in_any_layout(form):
    sources = [sparse.coo_matrix(DENSE).asformat(form), sparse.bsr_array(DENSE, blocksize=(2, 1))]
    for part in ("data", "indices", "indptr", "offsets") if form not in ("lil", "dok") else ():
        if hasattr(sources[0], part):
            sources += [edited(form, part, layout) for layout in LAYOUTS]
    for source in sources:
        assert np.array_equal(FeedbackGraph(source).to_dense(), DENSE)
    empty = sparse.coo_array((2, 2)).asformat(form)
    assert FeedbackGraph(empty, add_self_loops=False).edge_count == 0


def test_flags_are_not_believed_and_repeats_do_not_wrap_round():
    matrix = sparse.csr_array(([0.25, 1, 0.25, 1], [1, 0, 1, 1], [0, 3, 4]), shape=(2, 2))
    matrix.has_canonical_format = True
    assert [part.tolist() for part in rows(FeedbackGraph(matrix))[1:]] == [[0, 1, 1], [1, 0.5, 1]]
    assert matrix.indices.tolist() == [1, 0, 1, 1]
    with pytest.raises(InputError, match="257"):
        FeedbackGraph(sparse.coo_array((np.uint8([255, 2]), ([0, 0], [0, 0]))))


def answers(graph, layout):
    values = layout(np.array([0.3, 0.0, 0.5, 0.2]))
    table, mask = layout(np.array([values, values[::-1]])), layout(np.eye(2, 4) == 0)
    options = {"candidates": mask, "gamma": values[:2], "rng": 0}
    return [
        go.minimize_dec(graph, losses=values, gamma=10).value,
        go.fractional_domination(graph, costs=values).value,
        go.exploration_set(graph, values).nodes,
        go.exploration_sets(graph, table, method="weighted-lp", **options).tolist(),
        go.inverse_gap_weights(table, values[:2], support=mask).tolist(),
    ]


def test_awkward_arrays_and_mapped_graphs_give_the_same_answers_without_compiling(tmp_path):
    graph = FeedbackGraph(DENSE > 0)
    expected = answers(graph, np.array)
    joblib.dump(graph, tmp_path / "graph")
    with event.install_recorder("numba:compile") as recorder:
        for layout in LAYOUTS:
            assert answers(FeedbackGraph(layout(np.ceil(DENSE))), layout) == expected
        mapped = joblib.load(tmp_path / "graph", mmap_mode="r")
        assert all(type(part) is np.ndarray and part.flags.carray for part in rows(mapped))
        assert answers(mapped, np.array) == expected
    assert not recorder.buffer
