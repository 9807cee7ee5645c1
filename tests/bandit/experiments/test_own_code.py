"""The user's own code in a comparison: plug-in files, and edits that must not meet old runs."""

import importlib
import os
import sys
import threading
import time
from functools import partial
from importlib import metadata
from types import SimpleNamespace

import numpy as np
import pytest

import graphbandit as gb
from graphbandit.environments.needles import Needle
from graphbandit.experiments.store.folder import open_folder
from graphbandit.report.results import tabulate
from graphopt import InputError, InputWarning

SCENARIO = {"environment": {"kind": "needle", "actions": 4, "hub_reward": 0}, "graph": "star"}
FIRST = partial(gb.Greedy, ties="first")
FIXED = """
import graphbandit

class Fixed:
    def decide(self, context, graph):
        return graphbandit.Decision(ACTION)

    def learn(self, decision, rewards):
        pass
"""


def experiment(kind, scenario=SCENARIO):
    policy = {"name": "mine", "kind": kind}
    return {"horizon": 10, "repeats": 2, "scenario": [scenario], "policy": [policy]}


def regret(*arguments, **options):
    results = gb.compare(*arguments, **options)
    assert not results.failures
    return round(results.summary[0]["regret_mean"], 6)


@pytest.fixture
def modules(tmp_path, monkeypatch):
    """Write modules where they can be imported, and forget the last import of all of them."""
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(tmp_path)

    def write(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(content)
        for name, module in list(sys.modules.items()):
            if str(tmp_path) in str(vars(module).get("__spec__")):
                del sys.modules[name]
        importlib.invalidate_caches()

    yield write
    write({})


PROJECT = {
    "mine.py": "from limits import LIMIT\nfrom tools.base import Base\n"
    "class Mine(Base):\n    def rarely(self):\n        import late\n",
    "limits.py": "LIMIT = 1\n",
    "late.py": "",
    "tools/__init__.py": "",
    "tools/base.py": "from graphbandit import *\nfrom . import part\nclass Base(Uniform): ...\n",
    "tools/part.py": "import deep\n",
    "deep.py": "",
    "unrelated.py": "",
}


@pytest.mark.parametrize("edited", PROJECT)
def test_an_edit_to_any_file_that_is_imported_counts_though_no_run_shows_it(
    tmp_path, played, modules, edited
):
    counts = []
    for files in (PROJECT, PROJECT, {edited: PROJECT[edited] + "RARE = 2\n"}, PROJECT):
        modules(files)
        policies = [importlib.import_module("mine").Mine, "uniform"]
        gb.compare(experiment(None) | {"policy": policies}, tmp_path / "out", jobs=1)
        counts.append(len(played))
    assert counts == ([4] * 4 if edited == "unrelated.py" else [4, 4, 6, 6])


def test_the_version_of_a_library_that_it_imports_counts(tmp_path, played, modules, monkeypatch):
    modules({"mine.py": "import rich\n" + FIXED.replace("ACTION", "0")})
    kind, real = importlib.import_module("mine").Fixed, metadata.version
    regret(experiment(kind), tmp_path / "out", jobs=1)
    monkeypatch.setattr(metadata, "version", lambda name: "0.1" if name == "rich" else real(name))
    regret(experiment(kind), tmp_path / "out", jobs=1)
    assert len(played) == 4


@pytest.mark.parametrize("helper", ["(): return {}", "(x={}): return x", "(*, x={}): return x"])
def test_code_without_a_file_counts_by_its_functions(tmp_path, played, helper):
    counts = []
    for rare in (1, 1, 2):
        names = {"__name__": "notebook"}
        exec(FIXED.replace("ACTION", "0") + "def helper" + helper.format(rare), names)
        regret(experiment(names["Fixed"]), tmp_path, jobs=1)
        counts.append(len(played))
    assert counts == [2, 2, 4]


def test_one_run_is_redone_and_a_change_that_no_key_covers_redoes_all(
    tmp_path, played, monkeypatch
):
    ended = []

    class Told:
        rounds = 0

        def decide(self, context, graph):
            return gb.Decision(int(os.environ["ACTION"]))

        def learn(self, decision, rewards):
            self.rounds += 1
            if self.rounds == 10:
                ended.append(self)

    found = []
    for action in "0010":
        monkeypatch.setenv("ACTION", action)
        ended.clear()
        found.append((regret(experiment(Told), tmp_path, repeats=4, jobs=1), len(ended)))
    assert found == [(7, 4), (7, 1), (1, 4), (7, 1)]
    earlier = [tabulate(open_folder(file)) for file in sorted(tmp_path.glob("history/*"))]
    assert [round(results.summary[0]["regret_mean"]) for results in earlier] == [7, 1]


def test_settings_that_agree_on_the_first_run_do_not_share_the_others(tmp_path, played):
    def maker(later):
        def build(seed):
            action = 0 if seeds.setdefault("first", seed) == seed else later
            return SimpleNamespace(decide=lambda *_: gb.Decision(action), learn=lambda *_: None)

        return build

    seeds, policies = {}, [{"name": str(later), "kind": maker(later)} for later in (0, 1)]
    seeds["first"] = np.random.SeedSequence(0, spawn_key=(0, 0)).generate_state(4, "u8")[3] % 2**32
    results = gb.compare(experiment(None) | {"policy": policies}, tmp_path, jobs=1)
    assert [round(row["regret"]) for row in results.runs] == [7, 7, 7, 1]


def test_data_that_an_environment_reads_for_itself_counts(tmp_path, played):
    file = tmp_path / "means.txt"

    class Listed:
        actions = 2

        def __init__(self):
            self.means = np.loadtxt(file)

        def instance(self, rng):
            def draw(n):
                return gb.Rounds(np.ones((n, 1)), *np.tile(self.means, (2, n, 1)))

            return gb.Instance(draw, 1)

    found = []
    for content in ("0 1", "0 2", "0 1"):
        file.write_text(content)
        plan = experiment(FIRST, {"environment": Listed, "graph": "bandit"})
        found.append(regret(plan, tmp_path / "out", jobs=1))
    assert (found, len(played)) == ([10, 20, 10], 4)


def test_the_graph_file_of_an_environment_counts(tmp_path, played):
    def make():
        graph = {"kind": "file", "path": tmp_path / "edges.txt"}
        return SimpleNamespace(actions=4, instance=lambda rng: Needle(4).instance(rng), graph=graph)

    for content in ("1 2\n3 4\n", "1 3\n2 4\n", "1 2\n3 4\n"):
        (tmp_path / "edges.txt").write_text(content)
        regret(experiment("uniform", {"environment": make}), tmp_path / "out", jobs=1)
    assert len(played) == 4


def test_workers_run_a_plug_in_and_its_neighbour_as_last_edited(tmp_path, played, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    plugin, found = tmp_path / "mine.py", []
    plugin.write_text("import neighbour\n" + FIXED.replace("ACTION", "neighbour.ACTION"))
    for content in ("ACTION = 0", "ACTION = 1  # Better."):
        (tmp_path / "neighbour.py").write_text(content)
        found.append(regret(experiment("Fixed"), tmp_path / "out", jobs=2, plugins=[plugin]))
        del sys.modules["neighbour"]
    assert found == [7, 1]
    assert str(tmp_path) not in sys.path


def test_a_module_edited_but_not_reloaded_is_refused(tmp_path, played, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "edited.py").write_text(FIXED.replace("ACTION", "0"))
    module = importlib.import_module("edited")
    assert regret(experiment(module.Fixed), tmp_path / "out", jobs=1) == 7
    (tmp_path / "edited.py").write_text(FIXED.replace("ACTION", "0 + 1"))
    with pytest.raises(InputError, match=r"edited\.py has changed since it was imported"):
        regret(experiment(module.Fixed), tmp_path / "out", jobs=1)
    assert regret(experiment(importlib.reload(module).Fixed), tmp_path / "out", jobs=1) == 1
    del sys.modules["edited"]


@pytest.mark.parametrize(
    ("content", "kind", "message"),
    [
        (FIXED, "Fixd", "did you mean 'Fixed'"),
        (FIXED + "from os import getcwd", "getcwd", "unknown kind 'getcwd'"),
        (FIXED + "def greedy(): pass", "greedy", "both a built-in kind and a plug-in's"),
        ("x = 1\ny = 1 / 0", "Fixed", r"mine\.py, line 2 raised ZeroDivisionError"),
        ("def (", "Fixed", r"SyntaxError.*line 1"),
        ("raise SystemExit(3)", "Fixed", "raised SystemExit"),
        ("x = 1", "Fixed", "defines no kind"),
        (FIXED.replace("graphbandit.Decision(ACTION)", "2"), "Fixed", r"Decision\(action\), not 2"),
        (None, "Fixed", "there is no plug-in file"),
    ],
)
def test_mistakes_with_a_plug_in_are_named(tmp_path, content, kind, message):
    if content is not None:
        (tmp_path / "mine.py").write_text(content)
    with pytest.raises(InputError, match=message):
        gb.compare(experiment(kind), tmp_path / "out", plugins=[tmp_path / "mine.py"])


def test_a_plug_in_may_list_what_it_imports(tmp_path, played):
    (tmp_path / "mine.py").write_text("from graphbandit import Uniform as Any\n__all__ = ['Any']")
    ours = regret(experiment("Any"), tmp_path / "a", jobs=1, plugins=tmp_path / "mine.py")
    assert ours == regret(experiment("uniform"), tmp_path / "b", jobs=1)


@pytest.mark.parametrize("kind", ["Fixed", "mine.Fixed", "mine.py:Fixed"])
def test_an_experiment_file_alone_runs_no_code(tmp_path, monkeypatch, kind):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(FIXED + "open('ran', 'w').close()")
    for extra in ({}, {"plugin": "mine.py"}, {"plugins": ["mine.py"]}):
        with pytest.raises(InputError, match="unknown"):
            gb.compare(experiment(kind) | extra, "out")
    assert not (tmp_path / "ran").exists()


def test_a_file_given_to_a_policy_counts(tmp_path, played):
    def seeded(actions, path):
        return gb.Uniform(actions, seed=int(path.read_text()))

    policy, counts = {"kind": seeded, "path": tmp_path / "seed.txt"}, []
    for content in "001":
        policy["path"].write_text(content)
        gb.compare(experiment(None) | {"policy": [policy]}, tmp_path / "out", jobs=1)
        counts.append(len(played))
    assert counts == [2, 2, 4]


def test_a_plug_in_that_raises_as_a_scenario_is_built_is_named(tmp_path):
    (tmp_path / "mine.py").write_text("def ring(size):\n    return {}[size]")
    plan = experiment("uniform", SCENARIO | {"graph": "ring"})
    with pytest.raises(InputError, match=r"mine\.py, line 2 raised KeyError: 4"):
        gb.compare(plan, tmp_path / "out", plugins=[tmp_path / "mine.py"])


def test_a_policy_that_exits_fails_its_own_runs(tmp_path, played):
    results = gb.compare(experiment(lambda: sys.exit(0)), tmp_path, jobs=1)
    assert [row["error"][:13] for row in results.failures] == ["SystemExit: 0"] * 2


def test_code_that_cannot_be_pickled_runs_in_this_process(tmp_path, played):
    lock = threading.Lock()

    def guarded(actions, seed):
        with lock:
            return gb.Uniform(actions, seed=seed)

    with pytest.warns(InputWarning, match="cannot pickle '_thread.lock'"):
        found = regret(experiment(guarded), tmp_path, jobs=2)
    assert found == regret(experiment("uniform"), tmp_path, jobs=1)


def test_tuned_values_that_print_alike_are_all_tried(tmp_path, played):
    class Ruled:
        def __init__(self, rule):
            self.decide = lambda context, graph: gb.Decision(rule())
            self.learn = lambda decision, rewards: None

    policy = {"kind": Ruled, "tune": {"rule": [lambda: 1, lambda: 0]}}
    results = gb.compare(experiment(None) | {"policy": [policy]}, tmp_path, jobs=1)
    assert [(row["setting"][-2:], row["chosen"]) for row in results.tuning] == [
        ("a>", True),
        ("#2", False),
    ]


def test_an_instance_needs_only_three_members(tmp_path, played):
    class Plain:
        actions = 2

        def instance(self, rng):
            def draw(n):
                return np.ones((n, 1)), *np.tile([0, 1], (2, n, 1))

            return SimpleNamespace(draw=draw, dimension=1, finite_class=None)

    plan = experiment(FIRST, {"environment": Plain, "graph": "bandit"})
    assert regret(plan, tmp_path, jobs=1) == 10


def test_an_edit_while_the_runs_go_on_does_not_reach_them(tmp_path, played, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    file, started, parent = tmp_path / "busy.py", tmp_path / "started", os.getpid()
    file.write_text(FIXED.replace("ACTION", "0"))
    started.mkdir()

    def wait_for_both_workers():
        for _ in range(1200):
            if len(os.listdir(started)) >= 2:
                return
            time.sleep(0.1)

    def first(actions, setting):
        if os.getpid() != parent:
            (started / str(os.getpid())).touch()
            wait_for_both_workers()
        return gb.Uniform(actions)

    def edit(done, total):
        if done == 1:
            wait_for_both_workers()
            file.write_text(FIXED.replace("ACTION", "0 + 1"))

    policies = [{"kind": importlib.import_module("busy").Fixed}]
    policies.append({"kind": first, "tune": {"setting": [1, 2]}})
    plan = experiment(None) | {"policy": policies}
    assert regret(plan, tmp_path / "out", jobs=2, progress=edit) == 7
    del sys.modules["busy"]


def test_an_edit_just_before_the_workers_start_fails_their_runs(tmp_path, played, modules):
    modules({"hasty.py": FIXED.replace("ACTION", "0")})

    def editing(actions):  # It is built in this process once the keys are made, to rehearse.
        (tmp_path / "hasty.py").write_text(FIXED.replace("ACTION", "0 + 1"))
        return gb.Uniform(actions, seed=0)

    policies = [importlib.import_module("hasty").Fixed, editing]
    results = gb.compare(experiment(None) | {"policy": policies}, tmp_path / "out", jobs=2)
    assert {row["error"] for row in results.runs} == {
        "the module hasty was edited as the runs began"
    }
