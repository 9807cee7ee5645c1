"""Comparisons from start to report: seeds, resuming, failures and the stored format."""

import csv
import json
import math
import os
import shutil
import statistics
from html.parser import HTMLParser
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

import graphbandit as gb
from graphbandit.report.results import FIGURES
from graphopt import InputError, InputWarning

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
    assert seeds[:6] == seeds[:2] * 3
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


def test_other_versions_warn_and_newer_formats_are_refused(tmp_path):
    compare(tmp_path)
    path = tmp_path / "manifest.json"
    manifest = json.loads(path.read_text())
    path.write_text(json.dumps(manifest | {"versions": {"numpy": "0.1"}}))
    with pytest.warns(InputWarning, match=r"begun with numpy 0\.1"):
        compare(tmp_path)
    path.write_text('{"format_version": 3}')
    with pytest.raises(InputError, match="needs a newer graphopt"):
        gb.write_report(tmp_path)


def test_format_1_still_opens(tmp_path):
    shutil.copytree(Path(__file__).with_name("format_1"), tmp_path, dirs_exist_ok=True)
    results = gb.write_report(tmp_path)
    found = [(r["policy"], r["setting"], r["regret_mean"], r["missing"]) for r in results.summary]
    assert found == [("falcon", "eta=100", 0.25, 0), ("greedy", "", 0.125, 1)]
    assert results.failures[0]["error"] == "MemoryError"
    assert results.timing[0]["seconds_per_decision"] == 0.25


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
    with pytest.raises(InputError, match="out must be the name of a folder, not None"):
        compare(None)
    with pytest.raises(InputError, match="progress must be a function"):
        compare(tmp_path, progress=True)
