"""Comparisons from start to report: seeds, resuming, failures and the stored format."""

import csv
import math
import os
import statistics
import warnings
from html.parser import HTMLParser

import joblib
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from threadpoolctl import threadpool_info, threadpool_limits

import graphbandit as gb
from graphbandit.report.results import FIGURES
from graphopt import InputError

SCENARIO = {"environment": {"kind": "paper", "actions": 6, "dimension": 2}, "graph": "star"}
BASE = {
    "horizon": 40,
    "repeats": 3,
    "scenario": [SCENARIO],
    "policy": [{"kind": "falcon"}, {"kind": "thompson"}],
}


@pytest.fixture(autouse=True)
def _no_figures_unless_asked(request, monkeypatch):
    if "figures" not in request.node.name:
        blank = {name: {"png": b""} for name in FIGURES}
        monkeypatch.setattr("graphbandit.report.figures.catalogue.draw", lambda *_: blank)


def compare(out, jobs=1, progress=None, **changes):
    return gb.compare(BASE | changes, out, jobs=jobs, progress=progress)


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def make_plug_in(on_round=lambda seed, t: None):
    """Return a local class, which is pickled by value and so reaches the workers."""

    class Constant:
        def __init__(self, seed, action=0):
            self.seed, self.action, self.round = seed, action, 0

        def decide(self, context, graph):
            self.round += 1
            on_round(self, self.round)
            return gb.Decision(self.action)

        def learn(self, decision, rewards):
            pass

    return Constant


def test_statistics_match_scipy(tmp_path):
    results = compare(tmp_path, repeats=6)
    rows = read_csv(tmp_path / "runs.csv")
    ours, theirs = ([float(r["regret"]) for r in half] for half in (rows[:6], rows[6:]))
    summary, (difference,) = results.summary[0], results.differences
    assert summary["regret_mean"] == pytest.approx(statistics.mean(ours))
    assert summary["regret_sd"] == pytest.approx(statistics.stdev(ours))
    interval = stats.ttest_1samp(ours, 0).confidence_interval()
    assert (summary["regret_low"], summary["regret_high"]) == pytest.approx(interval)
    interval = stats.ttest_rel(ours, theirs).confidence_interval()
    assert (difference["difference_low"], difference["difference_high"]) == pytest.approx(interval)
    last = [row for row in results.curves if row["policy"] == "falcon"][-1]
    assert (last["round"], last["regret_low"]) == (40, pytest.approx(summary["regret_low"]))


def test_runs_depend_on_the_seed_and_not_on_the_company(tmp_path):
    both = compare(tmp_path / "a").runs
    assert compare(tmp_path / "b", policy=BASE["policy"][1:], repeats=2).runs == both[3:5]
    other = compare(tmp_path / "c", seed=1).runs
    assert len({row["regret"] for row in both[:3] + other[:3]}) == 6


def test_jobs_change_nothing_and_a_dying_process_fails_alone(tmp_path):
    parent = os.getpid()

    def die(policy, t):
        if t == 20 and os.getpid() != parent:
            os._exit(1)

    doomed = {"kind": make_plug_in(die), "max_repeats": 1}
    results = compare(tmp_path / "two", jobs=2, policy=[doomed, *BASE["policy"]])
    assert results.runs[1:] == compare(tmp_path / "one").runs
    (failure,) = results.failures
    assert (failure["policy"], failure["repeat"]) == ("Constant", 0)
    assert "process died" in failure["error"]


def test_resuming_runs_only_what_is_missing_or_damaged(tmp_path):
    def interrupt(done, total):
        if done == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        compare(tmp_path / "cut", progress=interrupt)
    damaged, *saved = sorted((tmp_path / "cut/runs").iterdir())
    assert [row["missing"] for row in gb.write_report(tmp_path / "cut").summary] == [1, 1]
    damaged.write_bytes(damaged.read_bytes()[:50])
    contents, counts = [path.read_bytes() for path in saved], []
    compare(tmp_path / "cut", progress=lambda done, total: counts.append((done, total)))
    assert counts[-4:] == [(3, 6), (4, 6), (5, 6), (6, 6)]
    assert [path.read_bytes() for path in saved] == contents  # A rerun would have a new time.
    compare(tmp_path / "whole")
    for name in ("summary.csv", "runs.csv", "curves.csv", "differences.csv"):
        assert (tmp_path / "cut" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()


def test_failed_runs_are_named_and_retried(tmp_path):
    broken = [True]

    def fail(policy, t):
        if broken:
            raise RuntimeError("out of cheese")

    policies = [{"kind": make_plug_in(fail)}, {"kind": "falcon"}]
    results = compare(tmp_path, policy=policies)
    assert [(row["repeats"], row["missing"]) for row in results.summary] == [(0, 3), (3, 0)]
    assert math.isnan(results.summary[0]["regret_mean"])
    assert [row["repeat"] for row in results.failures] == [0, 1, 2]
    assert "RuntimeError: out of cheese" in read_csv(tmp_path / "runs.csv")[0]["error"]
    assert "out of cheese" in (tmp_path / "report.html").read_text()
    broken.clear()
    assert not compare(tmp_path, policy=policies).failures


def test_tuning_picks_the_best_setting_on_other_seeds(tmp_path):
    seeds = []

    def note(policy, t):
        if t == 40:
            seeds.append(policy.seed)
            if policy.action == 2:
                raise RuntimeError

    scenario = {"environment": {"kind": "needle", "hub_reward": 0}, "graph": "star"}
    policy = {"kind": make_plug_in(note), "tune": {"action": [0, 1, 2]}}
    results = compare(tmp_path, scenario=[scenario], policy=[policy], tuning_repeats=2)
    assert results.summary[0]["setting"] == "action=1"
    assert results.summary[0]["regret_mean"] == pytest.approx(4.0)
    assert [row["chosen"] for row in results.tuning] == [False, True, False]
    assert {(row["phase"], row["setting"]) for row in results.failures} == {("tune", "action=2")}
    assert sorted(seeds[:6]) == sorted([seeds[0], seeds[3]] * 3)
    assert len(set(seeds)) == 2 + 3


def test_other_peoples_files_are_left_alone(tmp_path):
    (tmp_path / "summary.csv").write_text("mine")
    with pytest.raises(InputError, match=r"holds summary\.csv"):
        compare(tmp_path)
    with pytest.raises(InputError, match="cannot write"):
        compare(tmp_path / "summary.csv")
    with pytest.raises(InputError, match="did you mean"):
        compare(tmp_path / "new", policy=[{"kind": "falcn"}])
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("summary.csv", "mine")]


@pytest.mark.parametrize("name", ["runs.csv", "summary.tex", "report.html", "regret.png"])
def test_a_users_file_with_a_name_of_the_report_stops_it_before_any_run(tmp_path, name):
    compare(tmp_path, repeats=1)
    (tmp_path / name).write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    for call in (compare, gb.write_report):
        with pytest.raises(InputError, match=f"holds {name}.*move it"):
            call(tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"format_version": 4}', "needs a newer graphopt"),
        *((f'{{"format_version": {n}}}', "not a graphbandit manifest") for n in range(4)),
    ],
)
def test_a_manifest_that_cannot_be_read_is_left_alone(tmp_path, content, message):
    (tmp_path / "manifest.json").write_text(content)
    for call in (compare, gb.write_report):
        with pytest.raises(InputError, match=message):
            call(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == [content]


@pytest.mark.parametrize(
    "config",
    [{"backend": "multiprocessing"}, {"backend": "threading"}, {"require": "sharedmem"}],
    ids=str,
)
def test_the_callers_joblib_settings_change_nothing(tmp_path, config):
    with joblib.parallel_config(**config):
        runs = [compare(tmp_path / str(jobs), jobs=jobs).runs for jobs in (1, 2)]
    assert runs[0] == runs[1]


def test_runs_have_one_blas_thread_and_leave_the_process_as_it_was(tmp_path):
    inside = []

    def blas_threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    def look(policy, t):
        if t == 40:
            inside.append(blas_threads())

    oracle = {"kind": "sklearn", "estimator": "DummyRegressor"}
    policies = [make_plug_in(look), {"kind": "greedy", "oracle": oracle}]
    compare(tmp_path / "imports", policy=policies, repeats=1)  # Libraries add filters as they load.
    with threadpool_limits(2, "blas"):
        before = blas_threads(), list(warnings.filters)
        compare(tmp_path / "out", policy=policies, repeats=1)
        assert (blas_threads(), warnings.filters) == before
    assert inside == [{1}, {1}]


def test_names_stay_text_in_tables_page_and_figures(tmp_path):
    names = ["=1+1", "<script>alert(1)</script>", r"$\broken{$", "_x;=2", "日本語\n", "w" * 300]
    results = compare(
        tmp_path,
        description="<img src=x> $horizon",
        repeats=1,
        scenario=[SCENARIO | {"name": "@$^$"}],
        policy=[{"kind": "falcon", "name": name} for name in names],
    )
    assert [row["policy"] for row in results.summary] == names
    for table in ("summary", "runs", "curves", "timing"):
        rows = read_csv(tmp_path / f"{table}.csv")
        assert {row["policy"] for row in rows} == {"'=1+1", *names[1:]}
        assert {row["scenario"] for row in rows} == {"'@$^$"}
    assert '"_x;=2"' in (tmp_path / "summary.csv").read_text(encoding="utf-8")

    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert {*names, "<img src=x> $horizon"} <= set(texts)
    assert "script" not in dict(tags)
    sources = [attributes["src"][:27] for _, attributes in tags if "src" in attributes]
    assert sources == ["data:image/png;base64,iVBOR"] * 4


def test_figures_are_drawn_for_no_regret_and_for_no_finished_run(tmp_path):
    class Faulty:
        actions = 2

        def instance(self, rng):
            raise RuntimeError

    settled = {"environment": {"kind": "paper", "actions": 1}, "graph": "bandit"}
    scenarios = [settled, {"environment": Faulty, "graph": "bandit"}]
    results = compare(tmp_path, horizon=1, scenario=scenarios, policy=["adacb-g"])
    assert (results.summary[0]["regret_mean"], len(results.failures)) == (0, 3)
    assert (tmp_path / "traces.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("form", [nx.from_numpy_array, sparse.csr_array, pd.DataFrame])
def test_any_graph_object_gives_its_matrixs_results(tmp_path, form):
    def runs(graph, name):
        return compare(tmp_path / name, scenario=[SCENARIO | {"graph": graph}], repeats=1).runs

    matrix = np.kron(np.eye(2), np.ones((3, 3)))
    assert runs(form(matrix), "a") == runs(matrix, "b") != runs(np.eye(6), "c")


def test_a_wrong_folder_or_callback_is_named(tmp_path):
    with pytest.raises(InputError, match="out must be the name of a file or folder, not None"):
        compare(None)
    with pytest.raises(InputError, match="progress must be a function"):
        compare(tmp_path, progress=True)
