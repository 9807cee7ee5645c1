"""What every oracle makes of the batches that people really pass."""

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.linear_model import LinearRegression

import graphbandit as gb
from graphbandit.oracles.product import ProductClass
from graphopt import InputError

K, N = 3, 300
RNG = np.random.default_rng(0)
X = np.eye(2)[RNG.integers(2, size=N)]
SEEN = RNG.random((N, K)) < 0.7
TABLE = np.array([[1.0, 0], [0, 1], [1, 1]])
Y = X @ TABLE.T * SEEN
WEIGHTS = np.array([TABLE[::-1], TABLE[:, ::-1], TABLE * 0, TABLE])
QUERIES = np.eye(2)


def blocks(contexts):
    return np.einsum("ab,nd->nabd", np.eye(K), contexts).reshape(len(contexts), K, 2 * K)


BUILDERS = {
    "ridge": lambda: gb.Ridge(K, 2),
    "joint": lambda: gb.JointRidge(K, 2 * K, features=blocks),
    "finite": lambda: gb.FiniteClass([lambda x, w=w: x @ w.T for w in WEIGHTS], K),
    "linear": lambda: gb.FiniteLinearClass(WEIGHTS),
    "product": lambda: ProductClass([gb.FiniteLinearClass(WEIGHTS[..., [i]]) for i in (0, 1)], 1),
    "regressor": lambda: gb.Regressor(LinearRegression(), K),
}


@pytest.fixture(params=BUILDERS)
def oracle(request):
    return BUILDERS[request.param]()


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def frame(array, names):
    return pd.DataFrame(array, columns=list(names))


FORMS = {
    "booleans": (X > 0, Y > 0, SEEN),
    "bytes": (X.astype(np.uint8), Y.astype(np.int8), SEEN.astype(np.uint8)),
    "half precision": (X.astype(np.float16), Y.astype(np.float32), SEEN * 1.0),
    "lists": (X.tolist(), Y.tolist(), SEEN.tolist()),
    "NaN where unseen": (X, np.where(SEEN, Y, np.nan), SEEN),
    "anything where unseen": (X, np.where(SEEN, Y, np.inf), SEEN),
    "no mask": (X, np.where(SEEN, Y, np.nan)),
    "masked array": (X, np.ma.array(Y + 9 * ~SEEN, mask=~SEEN)),
    "nullable frame": (X, pd.DataFrame(np.where(SEEN, Y, np.nan)).astype("Int64")),
    "sparse": (sparse.csr_array(X), sparse.csr_array(Y), sparse.csr_array(SEEN)),
    "read-only": tuple(map(read_only, (X, Y, SEEN))),
    "column-major": tuple(map(np.asfortranarray, (X, Y, SEEN))),
    "positions out of order": (X, pd.DataFrame(Y)[[2, 0, 1]], pd.DataFrame(SEEN)[[1, 2, 0]]),
    "names out of order": (X, frame(Y, "abc"), frame(SEEN, "abc")[["c", "a", "b"]]),
    "rows out of order": (frame(X, "xy"), frame(Y, "abc")[::-1], frame(SEEN, "abc")[::-1]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_batch_teaches_the_same(oracle, form):
    clean = oracle.copy()
    clean.update(X, Y, SEEN)
    oracle.update(*FORMS[form])
    assert oracle.predict(QUERIES) == pytest.approx(clean.predict(QUERIES), abs=1e-9)
    assert oracle.predict(QUERIES) == pytest.approx(TABLE.T, abs=0.02)


@pytest.mark.parametrize(
    "named",
    [
        lambda x: frame(x, "xy")[["y", "x"]],
        lambda x: pl.DataFrame({"y": x[:, 1], "x": x[:, 0]}),
        lambda x: {"y": x[:, 1], "x": x[:, 0]},
        lambda x: [{"y": b, "x": a} for a, b in x],
        lambda x: list(frame(x, "xy")[["y", "x"]].itertuples(index=False)),
    ],
    ids=["pandas", "polars", "columns", "rows", "named tuples"],
)
def test_contexts_follow_the_names_of_the_first_frame(oracle, named):
    oracle.update(frame(X[:9], "xy"), frame(Y[:9], "abc"), SEEN[:9])
    oracle.update(named(X[9:]), pl.from_pandas(frame(Y[9:], "abc"))[:, ::-1], SEEN[9:])
    assert (oracle.feature_names, oracle.action_names) == (("x", "y"), ("a", "b", "c"))
    assert oracle.predict(named(QUERIES)) == pytest.approx(TABLE.T, abs=0.02)
    if hasattr(oracle, "candidates"):
        assert np.array_equal(oracle.candidates(named(QUERIES), 2), oracle.candidates(QUERIES, 2))
        draws = oracle.sample(named(QUERIES), 0.01, np.random.default_rng(0))
        assert draws == pytest.approx(TABLE.T, abs=0.02)
    with pytest.raises(InputError, match="lack 'y' and have 'z'"):
        oracle.predict(frame(QUERIES, "xz"))
    with pytest.raises(InputError, match="lack 'x' and have 'z'"):
        oracle.predict(frame(QUERIES, "yz"))


@pytest.mark.parametrize(
    ("batch", "message"),
    [
        ((X, np.where(SEEN, np.nan, 0), SEEN), "rewards that are seen holds nan"),
        ((X, Y * 1e200, SEEN), "so must their squares"),
        ((np.where(X > 0, np.inf, 0), Y, SEEN), "contexts holds inf"),
        ((X, Y[:, :2], SEEN), r"need \(300, 3\)"),
        ((X, Y[:5], SEEN), r"need \(300, 3\)"),
        ((X, Y, SEEN[0]), "seen must be a mask of shape"),
        ((X, Y, SEEN * 0.5), "seen holds 0.5"),
        ((X, Y, SEEN * 2), "seen holds 2"),
        ((X * 1j, Y, SEEN), "real numbers"),
        ((X.astype(str), Y, SEEN), "real numbers"),
        (([[1, 0], [1]], Y[:2], SEEN[:2]), "different lengths"),
        ((frame(X, "xy")[:-1], frame(Y, "abc")[1:], SEEN[1:]), "rows of rewards do not match"),
        ((None, Y, SEEN), "contexts must be"),
        ((X, sparse.csr_array(Y)), "sparse, so give seen"),
    ],
)
def test_a_refused_batch_names_its_fault_and_changes_nothing(oracle, batch, message):
    before = oracle.predict(QUERIES)
    with pytest.raises(InputError, match=message):
        oracle.update(*batch)
    assert np.array_equal(oracle.predict(QUERIES), before)
    assert oracle.feature_names is None


def test_one_column_of_rewards_needs_one_action_seen_a_round(oracle):
    played = np.eye(K, dtype=bool)[np.arange(N) % K]
    with pytest.raises(InputError, match="several actions are seen in row 1"):
        oracle.update(X, (X @ TABLE.T)[played], played | played[0])
    oracle.update(X, (X @ TABLE.T)[played], played)
    assert oracle.predict(QUERIES) == pytest.approx(TABLE.T, abs=0.03)


def test_one_named_column_of_rewards_names_no_action():
    oracle, click = gb.Ridge(K, 1), pd.DataFrame({"click": [1.0]})
    for seen in [[1, 0, 0]], frame([[0, 0, 1]], "abc"), frame([[1, 0, 0]], "cab"):
        oracle.update([[1]], click, seen)
    assert oracle.action_names == ("a", "b", "c")
    assert oracle.predict([1]) == pytest.approx([1 / 2, 0, 2 / 3])


@pytest.mark.parametrize("form", [lambda f: f, pl.from_pandas, lambda f: f.to_dict("records")])
def test_joint_features_may_be_a_table_for_each_round(form):
    oracle, phi = gb.JointRidge(2, 2), frame([[1, 3], [2, 4]], "xy")
    oracle.update([form(phi)], [[1, 0]])
    fits = oracle.predict([form(phi[["y", "x"]]), form(phi)])
    assert fits == pytest.approx(np.full((2, 2), 0.4))


def test_joint_features_may_be_a_mapping_of_rounds_by_actions():
    oracle = gb.JointRidge(2, 2)
    oracle.update({"x": [[1, 2]], "y": [[3, 4]]}, [[1, 0]])
    assert oracle.predict([[1, 3], [2, 4]]) == pytest.approx([0.4, 0.4])


def test_columns_that_share_a_name_go_by_position(oracle):
    oracle.update(frame(X, "xx"), Y, SEEN)
    assert oracle.predict(QUERIES) == pytest.approx(TABLE.T, abs=0.02)


def test_a_batch_may_be_empty(oracle):
    oracle.update(X[:0], Y[:0], SEEN[:0])
    assert oracle.predict(X[:0]).shape == (0, K)
    if hasattr(oracle, "candidates"):
        assert oracle.candidates(X[:0], 1.0).shape == (0, K)
        assert oracle.sample(X[:0], 1.0, np.random.default_rng(0)).shape == (0, K)


def test_the_other_methods_check_their_input():
    for oracle in (gb.Ridge(K, 2), gb.FiniteLinearClass(WEIGHTS), BUILDERS["joint"]()):
        for call, message in [
            (lambda o: o.predict([[np.nan, 0]]), "contexts holds nan"),
            (lambda o: o.candidates(QUERIES, -1.0), "beta"),
            (lambda o: o.sample(QUERIES, np.nan, RNG), "noise"),
            (lambda o: o.sample(QUERIES, 1.0, 0), "rng"),
            (lambda o: o.belief([1, 0], [0, K]), "among must pick"),
            (lambda o: o.belief([1, 0], []), "among must pick"),
            (lambda o: o.belief([1, 0], np.array([[0, 1]])), "among must pick"),
        ]:
            with pytest.raises(InputError, match=message):
                call(oracle)
    with pytest.raises(InputError, match="must be n x 2"):
        gb.Ridge(K, 2).widths(np.ones((1, 5)))


def test_one_bare_context_gets_one_row():
    oracle = gb.Ridge(K, 2)
    oracle.update(X, Y, SEEN)
    assert np.array_equal(oracle.predict(QUERIES[1]), oracle.predict(QUERIES)[1])


@pytest.mark.parametrize("name", [name for name in BUILDERS if name != "finite"])
def test_an_oracle_goes_on_from_read_only_arrays(name, tmp_path):
    oracle = BUILDERS[name]()
    oracle.update(X[:9], Y[:9], SEEN[:9])
    joblib.dump(oracle, tmp_path / "oracle")
    mapped = joblib.load(tmp_path / "oracle", mmap_mode="r")
    for each in (oracle, mapped):
        each.update(X[9:10], Y[9:10], SEEN[9:10])
    assert np.array_equal(mapped.predict(QUERIES), oracle.predict(QUERIES))


@pytest.mark.parametrize("form", ["csr", "csc", "bsr", "coo", "dia", "lil", "dok"])
def test_a_sparse_batch_of_any_format_and_shape_is_its_dense_form(form):
    oracle, wide = gb.Ridge(1, 3), np.array([[0, 0, 3.0], [1, 2, 0]])
    oracle.update(np.eye(3), [[1], [2], [3]])
    for rows in (wide, np.r_[wide, wide]):
        given = sparse.coo_array(rows).asformat(form)
        assert np.array_equal(oracle.predict(given), oracle.predict(rows))


@pytest.mark.parametrize(("form", "part"), [("csr", "indices"), ("csc", "indptr"), ("coo", "col")])
@pytest.mark.parametrize("name", ["contexts", "rewards", "seen"])
def test_a_sparse_index_out_of_range_is_refused(form, part, name):
    batch = dict.fromkeys(("contexts", "rewards", "seen"), np.ones((3, 2)))
    batch[name] = sparse.coo_array(batch[name]).asformat(form)
    getattr(batch[name], part)[1] = 10**8
    with pytest.raises(InputError, match=f"{name} is a broken"):
        gb.Ridge(2, 2).update(**batch)
