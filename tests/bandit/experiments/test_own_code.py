"""The user's own code in a comparison: plug-in files, and edits that must not meet old runs."""

import importlib
import os
import subprocess
import sys
import threading
from types import SimpleNamespace

import numpy as np
import pytest

import graphbandit as gb
from graphbandit.experiments.store.fingerprints import fingerprint
from graphopt import InputError, InputWarning

SCENARIO = {"environment": {"kind": "needle", "actions": 4, "hub_reward": 0}, "graph": "star"}
CODE = """
import dataclasses, enum, functools, logging, re, threading
from random import choice
import numpy as np
from graphbandit import Greedy

LIMIT, TABLE, WEIGHTS = 3, {"a": [4]}, np.array([5.0])
WORDS, LOCK, LOG, FORM = {"x", "y", "z"}, threading.Lock(), logging.getLogger("x"), re.compile("g")
DRAWS = np.random.default_rng(), np.random.rand, choice, np.random.default_rng(0)

class Mood(enum.Enum):
    CALM = 6

@dataclasses.dataclass
class Settings:
    rate: float = 7.0

@functools.cache
def helper(x, by=8):
    return x + 9 if x in {"p", "q", "r"} else np.floor(x)

def maker(step):
    return lambda: step

class Base(Greedy):
    start = 10

    @property
    def size(self):
        return 11

class Mine(Base):  # A remark.
    @staticmethod
    def pick():
        return [LIMIT * n for n in TABLE["a"]], WEIGHTS, WORDS, LOCK, LOG, FORM, Mood.CALM, DRAWS

    def decide(self, context, graph, *, extra=12):
        return super().decide(helper(context) + STEP() + Settings().rate, graph)

class Unrelated:
    value = 14

STEP = maker(13)
"""
FIXED = """
import graphbandit

class Fixed:
    def decide(self, context, graph):
        return graphbandit.Decision(ACTION)

    def learn(self, decision, rewards):
        pass
"""


def digest(code):
    names = {"__name__": "__main__"}
    exec(code, names)
    return fingerprint(names["Mine"])


def experiment(kind, scenario=SCENARIO):
    return {"horizon": 10, "repeats": 2, "scenario": [scenario], "policy": [{"kind": kind}]}


def regret(*arguments, **options):
    results = gb.compare(*arguments, **options)
    assert not results.failures
    return round(results.summary[0]["regret_mean"], 6)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *((str(n), "99") for n in range(3, 14)),
        ("x + 9", "x - 9"),
        ("floor", "ceil"),
        ("rng(0)", "rng(1)"),
        ('"z"', '"w"'),
        ('"g"', '"h"'),
        ("Greedy", "LinUCB"),
    ],
)
def test_any_edit_that_a_class_reaches_changes_its_digest(old, new):
    assert digest(CODE.replace(old, new)) != digest(CODE)


def test_other_edits_do_not():
    assert digest("\n\n" + CODE.replace("A remark", "Another").replace("14", "99")) == digest(CODE)


@pytest.mark.parametrize(
    "code",
    [
        "def rule_a(): return 1\ndef Mine(name): return globals()['rule_' + name]()",
        "class Meta(type): rate = 1\nclass Mine(metaclass=Meta): pass",
        "class Scaled:\n def __init__(self, f, by): self.__wrapped__, self.by = f, by\n"
        "Mine = Scaled(abs, 1)",
    ],
)
def test_an_edit_that_is_reached_by_a_side_door_counts(code):
    assert digest(code) == digest(code) != digest(code.replace("1", "2"))


@pytest.mark.parametrize(
    ("statement", "file"),
    [("from tools import part", "part.py"), ("import tools.part", "__init__.py")],
)
def test_a_package_imported_inside_a_function_counts(tmp_path, monkeypatch, statement, file):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools/part.py").touch()
    found = set()
    for rate in (1, 2, 1):
        (tmp_path / "tools" / file).write_text(f"RATE = {rate}")
        monkeypatch.syspath_prepend(tmp_path)
        found.add(digest(f"def Mine():\n    {statement}"))
        del sys.modules["tools"], sys.modules["tools.part"]
    assert len(found) == 2


def test_a_digest_is_the_same_in_another_process():
    program = f"{CODE}\nimport graphbandit.experiments.store.fingerprints as f\n"
    program += "print(f.fingerprint(Mine))"
    environment = os.environ | {"PYTHONHASHSEED": "1"}
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert printed.strip() == digest(CODE)


def test_what_runs_do_to_their_own_variables_is_no_edit(tmp_path, played):
    calls, settings = [], {"seed": 0}

    def counted(actions):
        calls.append(1)
        return gb.Uniform(actions, **settings)

    for repeats in (2, 2, 3):
        gb.compare(experiment(counted), tmp_path, repeats=repeats, jobs=1)
    assert len(played) == 3
    settings["seed"] = 1
    gb.compare(experiment(counted), tmp_path, jobs=1)
    assert len(played) == 3 + 2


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
        plan = experiment("greedy", {"environment": Listed, "graph": "bandit"})
        found.append(regret(plan, tmp_path / "out", jobs=1))
    assert (found, len(played)) == ([10, 20, 10], 4)


@pytest.mark.parametrize("edited", ["means.txt", "edges.txt"])
def test_so_does_data_in_its_closures_and_in_its_graph_file(tmp_path, played, edited):
    def make():
        means = np.loadtxt(tmp_path / "means.txt").ravel()

        def instance(rng):
            return gb.Instance(lambda n: (np.ones((n, 1)), *np.tile(means, (2, n, 1))), 1)

        graph = {"kind": "file", "path": tmp_path / "edges.txt"}
        return SimpleNamespace(actions=4, instance=instance, graph=graph)

    for name in ("means.txt", "edges.txt"):
        (tmp_path / name).write_text("1 2\n3 4\n")
    for content in ("1 2\n3 4\n", "1 3\n2 4\n", "1 2\n3 4\n"):
        (tmp_path / edited).write_text(content)
        regret(experiment("greedy", {"environment": make}), tmp_path / "out", jobs=1)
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


def test_a_module_edited_but_not_reloaded_is_told(tmp_path, played, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "edited.py").write_text(FIXED.replace("ACTION", "0"))
    module = importlib.import_module("edited")
    assert regret(experiment(module.Fixed), tmp_path / "out", jobs=1) == 7
    (tmp_path / "edited.py").write_text(FIXED.replace("ACTION", "0 + 1"))
    with pytest.warns(InputWarning, match="edited.py has changed since it was imported"):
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


def test_an_instance_needs_only_the_members_of_the_first_release(tmp_path, played):
    class Plain:
        actions = 2

        def instance(self, rng):
            def draw(n):
                return np.ones((n, 1)), *np.tile([0, 1], (2, n, 1))

            return SimpleNamespace(draw=draw, dimension=1, finite_class=None)

    plan = experiment("greedy", {"environment": Plain, "graph": "bandit"})
    assert regret(plan, tmp_path, jobs=1) == 10


def test_an_edit_while_the_runs_go_on_does_not_reach_them(tmp_path, played, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    file, started, parent = tmp_path / "busy.py", tmp_path / "started", os.getpid()
    file.write_text(FIXED.replace("ACTION", "0"))
    started.mkdir()

    def first(actions, setting):
        """Wait until both workers have started."""
        while os.getpid() != parent and len(os.listdir(started)) < 2:
            (started / str(os.getpid())).touch()
        return gb.Uniform(actions)

    def edit(done, total):
        if done == 1:
            file.write_text(FIXED.replace("ACTION", "0 + 1"))

    policies = [{"kind": importlib.import_module("busy").Fixed}]
    policies.append({"kind": first, "tune": {"setting": [1, 2]}})
    plan = experiment(None) | {"policy": policies}
    with pytest.warns(InputWarning, match="busy.py has changed"):
        assert regret(plan, tmp_path / "out", jobs=2, progress=edit) == 7
    del sys.modules["busy"]
