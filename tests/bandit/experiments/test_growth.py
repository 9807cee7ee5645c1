"""A folder grows: what it holds is reused where it applies, never mixed, and never deleted."""

import shutil
from importlib import metadata
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import graphbandit as gb
import graphopt
from graphbandit.experiments.store import sources
from graphbandit.experiments.store.folder import open_folder
from graphbandit.report.results import tabulate
from graphopt import InputError

STAR = {"name": "star", "environment": {"kind": "paper", "actions": 6}, "graph": "star"}
DRAWN = STAR | {"name": "drawn", "graph": "random"}
FALCON, THOMPSON = {"kind": "falcon"}, {"kind": "thompson", "tune": {"noise": [0.1, 1]}}
BASE = {"horizon": 12, "repeats": 2, "tuning_repeats": 1, "scenario": [STAR], "policy": [FALCON]}


@pytest.fixture
def grow(tmp_path, played):
    """Run into one folder, hold that against a fresh start, and count the runs that it took."""

    def call(base=BASE, **changes):
        out, fresh = tmp_path / "out", tmp_path / "fresh"
        saved = {path: path.read_bytes() for path in out.glob("runs/*")}
        played.clear()
        results, count = gb.compare(base | changes, out, jobs=1), len(played)
        expected = gb.compare(base | changes, fresh, jobs=1)
        shutil.rmtree(fresh)
        assert not results.failures
        for table in ("summary", "runs", "differences", "curves", "tuning"):
            ours, theirs = getattr(results, table), getattr(expected, table)
            assert ours == [pytest.approx(row, nan_ok=True) for row in theirs]
        assert {path: path.read_bytes() for path in saved} == saved
        return count

    return call


def test_only_what_is_added_is_run(grow):
    assert grow() == 2
    assert grow(repeats=3) == 1
    assert grow(repeats=1) == 0
    assert grow(policy=[THOMPSON, FALCON]) == 2 + 2
    assert grow(policy=[FALCON, THOMPSON], scenario=[DRAWN, STAR]) == 6
    renamed = [STAR | {"name": "drawn"}, DRAWN | {"name": "star"}]
    assert grow(policy=[FALCON | {"name": "thompson"}], scenario=renamed, description="new") == 0


def test_tuning_grows_and_may_choose_anew(grow, tmp_path):
    def tuned(*etas):
        return [FALCON | {"tune": {"eta": list(etas)}}]

    def chosen():
        return tabulate(open_folder(tmp_path / "out")).summary[0]["setting"]

    assert (grow(policy=tuned(0.01, 1), horizon=64), chosen()) == (2 + 2, "eta=1")
    assert (grow(policy=tuned(1e4, 1, 0.01), horizon=64), chosen()) == (1 + 2, "eta=10000.0")
    assert grow(policy=tuned(1e4, 1), horizon=64, tuning_repeats=2) == 2
    assert grow(policy=[FALCON | {"grid": {"eta": [1e4, 1, 0.01]}}], horizon=64) == 2


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"horizon": 13},
        {"policy": [FALCON | {"eta": 50}]},
        {"policy": [FALCON | {"oracle": "ridge"}]},
        {"policy": [{"kind": "adacb", "name": "falcon"}]},
        {"scenario": [STAR | {"horizon": 13}]},
        {"scenario": [STAR | {"oracle": "ridge"}]},
        {"scenario": [STAR | {"regret": "best-fixed"}]},
        {"scenario": [STAR | {"graph": "bandit"}]},
        {"scenario": [STAR | {"delay": 1}]},
        {"scenario": [STAR | {"distort": {"reward_shift": 1}}]},
        {"scenario": [STAR | {"graph": {"kind": "star", "probability": 0.5}}]},
        {"scenario": [STAR | {"environment": {"kind": "paper", "actions": 7}}]},
    ],
    ids=str,
)
def test_a_change_is_run_afresh_and_can_be_undone(grow, change):
    assert (grow(), grow(**change), grow(), grow(**change)) == (2, 2, 0, 0)


def test_spelling_is_no_change(grow):
    grow(policy=[FALCON | {"eta": 2, "ties": "random"}])
    spelt = {"ties": "random", "kind": gb.FALCON, "eta": np.float64(2), "delta": 0.1}
    assert (
        grow(policy=[spelt], scenario=[STAR | {"graph": {"kind": "star", "probability": 1}}]) == 0
    )


def test_a_grid_may_be_a_range_or_an_array(grow):
    grids = [1, 2], range(1, 3), np.linspace(1, 2, 2)
    assert [grow(policy=[FALCON | {"grid": {"eta": etas}}]) for etas in grids] == [4, 0, 0]


def test_policies_defined_alike_share_their_runs(grow):
    assert grow(policy=[FALCON, FALCON | {"name": "twin"}]) == 2


def test_a_file_counts_by_its_content(grow, tmp_path):
    def run(name, content):
        (tmp_path / name).write_text(content)
        return grow(scenario=[STAR | {"graph": {"kind": "file", "path": tmp_path / name}}])

    assert run("a.txt", "1 2\n3 4\n5 6\n") == run("a.txt", "1 3\n2 4\n5 6\n") == 2
    assert run("b.txt", "1 2\n3 4\n5 6\n") == 0


def test_a_graph_object_counts_by_its_edges(grow):
    def run(graph):
        return grow(scenario=[STAR | {"graph": graph}])

    path, star = nx.path_graph(6), nx.star_graph(5)  # They print alike.
    assert (run(path), run(star), run(graphopt.FeedbackGraph(path).to_sparse())) == (2, 2, 0)


def test_a_large_graph_is_not_spelled_out(grow, tmp_path):
    scenario = {"environment": {"kind": "paper", "actions": 500, "functions": 2}}
    grow(scenario=[scenario | {"graph": graphopt.FeedbackGraph(sparse.eye_array(500))}])
    assert (tmp_path / "out/manifest.json").stat().st_size < 5000


def test_an_earlier_experiment_can_be_reported_from_the_history(grow, tmp_path):
    out = tmp_path / "out"
    grow()
    before = tabulate(open_folder(out)).runs
    for horizon in (13, 12, 13):
        grow(horizon=horizon)
    assert sorted(p.name for p in out.glob("history/*")) == ["manifest-1.json", "manifest-2.json"]
    assert gb.write_report(out / "history/manifest-1.json").runs == before
    assert [p.parent.name for p in out.rglob("report.html")] == ["manifest-1"]
    assert tabulate(open_folder(out)).curves[-1]["round"] == 13


@pytest.mark.parametrize("library", ["numpy", "scipy", "numba", "highspy"])
def test_runs_of_another_version_of_a_library_are_kept_but_not_reused(grow, monkeypatch, library):
    real = metadata.version
    with monkeypatch.context() as patch:
        patch.setattr(metadata, "version", lambda name: "0.1" if name == library else real(name))
        assert grow() == 2
    assert (grow(), grow()) == (2, 0)


def test_scikit_learn_counts_only_where_it_is_used(grow, monkeypatch):
    oracle = {"kind": "sklearn", "estimator": "DummyRegressor"}
    policies, real = [FALCON, {"kind": "greedy", "oracle": oracle}], metadata.version
    assert grow(policy=policies) == 4
    monkeypatch.setattr(metadata, "version", lambda n: "0.1" if n == "scikit-learn" else real(n))
    assert grow(policy=policies) == 2


@pytest.mark.parametrize("edited", ["dec/problem.py", "policies/adacb.py"])
def test_runs_of_other_sources_of_either_package_are_not_reused(grow, monkeypatch, edited):
    def read_text(path, **options):
        return real(path, **options) + ("#" if path.as_posix().endswith(edited) else "")

    real = Path.read_text
    monkeypatch.setattr(sources, "_our_sources", sources._our_sources.__wrapped__)
    assert grow() == 2
    monkeypatch.setattr(Path, "read_text", read_text)
    assert grow() == 2


def test_a_fixed_graphs_bounds_are_found_once_and_stored(grow, tmp_path, monkeypatch):
    faint = STAR | {"name": "faint", "graph": {"kind": "complete", "probability": 0.2}}
    hidden = STAR | {"name": "hidden", "graph": np.diag([0, 1, 1, 1, 1, 1])}
    scenarios = [STAR | {"graph": nx.cycle_graph(6)}, faint, DRAWN, hidden]
    experiment = BASE | {"scenario": scenarios, "policy": ["uniform"]}
    gb.compare(experiment, tmp_path, jobs=1)
    monkeypatch.setattr("graphbandit.comparison.graph_bounds", None)
    results = gb.compare(experiment, tmp_path, jobs=1)
    ring, faint, drawn, hidden = (row["graph_bounds"] for row in results.scenarios)
    assert (ring["independence_number"], ring["domination_number"]) == ((3, 3), (2, 2))
    assert faint["fractional_domination"] == pytest.approx((3, 3))
    assert (drawn, list(hidden)) == ({}, ["independence_number"])


def test_two_comparisons_in_one_folder_each_get_their_own_results(tmp_path, played):
    def intrude(done, total):
        if done == 1:
            gb.compare(BASE | {"horizon": 30}, tmp_path, jobs=1)

    assert gb.compare(BASE, tmp_path, jobs=1, progress=intrude).curves[-1]["round"] == 12


@pytest.mark.parametrize(
    ("old", "new"),
    [('"key": "', '"key": "../'), ("[\n        0\n", "[1"), ('"keys": [', '"keys": ["a",')],
)
def test_a_manifest_that_does_not_hold_together_is_refused(grow, tmp_path, old, new):
    grow()
    file = tmp_path / "out/manifest.json"
    file.write_text(file.read_text().replace(old, new))
    with pytest.raises(InputError, match="not a graphbandit manifest"):
        gb.write_report(tmp_path / "out")


def test_a_grid_of_horizons_is_not_run_at_another(tmp_path):
    with pytest.raises(InputError, match="a grid varies the horizon"):
        gb.compare(BASE | {"scenario": [STAR | {"grid": {"horizon": [5, 9]}}]}, tmp_path, horizon=7)
