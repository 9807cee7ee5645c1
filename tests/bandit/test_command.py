"""The `graphbandit` command."""

import subprocess
import sys
import time
import tomllib

import pytest

import graphopt
from graphbandit.cli import main

FILE = """
horizon = 300
repeats = 2
scenario = [{ name = "[bold]x[/red] :smile:\\u001b[2J", environment = "needle", graph = "star" }]
policy = [{ kind = "thompson" }]
"""


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["graphbandit", *arguments])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return call


def test_version(command):
    assert command("--version") == (0, f"graphbandit {graphopt.__version__}\n", "")


@pytest.mark.parametrize("name", ["", "compare", "report", "list", "show"])
def test_every_help_has_an_example(command, name):
    status, out, _ = command(*name.split(), "--help")
    assert status == 0
    assert f"Example: graphbandit {name}" in out


def test_every_listed_experiment_prints_as_a_file(command):
    names = [line.split()[0] for line in command("list")[1].splitlines()]
    assert {"demo", "paper-actions", "paper-graphs", "needle", "digits", "inventory"} < set(names)
    for name in names:
        assert tomllib.loads(command("show", name)[1])["policy"]


def test_results_go_to_stdout_as_plain_text(command, tmp_path):
    (tmp_path / "mine.toml").write_text(FILE)
    status, out, err = command(
        "compare", "mine.toml", "--out", "o", "--jobs", "1", "--repeats", "3"
    )
    assert status == 0
    assert r"[bold]x[/red] :smile:\x1b[2J" in out
    assert "3 of 3 runs" in err
    assert len(out.splitlines()) == 3
    assert (tmp_path / "o/regret.png").read_bytes().startswith(b"\x89PNG")

    (tmp_path / "o/runs/run-0-0-0-1.json").write_text('{"error": "MemoryError"}')
    status, out, err = command("report", "o")
    assert status == 1
    assert "2 of 3" in out
    assert "thompson / repeat 1: MemoryError" in err


def test_compare_says_once_how_it_read_each_file(command, tmp_path):
    (tmp_path / "pets.csv").write_text("Pets\n;id;size;pet\n0;7;2;cat\n1;8;9;dog\n")
    (tmp_path / "sees.txt").write_text("cat dog\n")
    (tmp_path / "mine.toml").write_text(
        """
        horizon = 2
        repeats = 1
        policy = [{ kind = "greedy" }]
        [[scenario]]
        environment = { kind = "csv", path = "pets.csv", label = "pet" }
        graph = { kind = "file", path = "sees.txt" }
        grid = { graph.probability = [0.5, 1] }
        """
    )
    status, _, err = command("compare", "mine.toml", "--out", "o", "--jobs", "1")
    assert status == 0
    for reading in (
        "2 rows (separated by semicolons; header on line 2; unnamed column 1 ignored)",
        "the features are id, size; the actions are cat, dog",
        "sees.txt as an edge list: 2 nodes, 1 edge, undirected, self-loops added",
    ):
        assert err.count(reading) == 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("compare dmo --out o", "did you mean 'demo'"),
        ("compare [/x].toml --out o", "[/x].toml: cannot read it"),
        ("compare demo", "--out"),
        ("compare demo --out o --repeats 0", "repeats must be"),
        ("compare demo --out o --horizon many", "--horizon"),
        ("compare demo --out o --jobs 0", "jobs must be"),
        ("compare demo --out o --jobs 2 --scheduler unused", "not both"),
        ("show neddle", "did you mean 'needle'"),
        ("report o", "manifest.json"),
    ],
)
def test_bad_input_gets_a_message_and_status_2(command, tmp_path, line, message):
    status, out, err = command(*line.split())
    assert (status, out) == (2, "")
    assert message in err
    assert not any(tmp_path.iterdir())


def test_the_same_command_resumes_after_a_kill(command, tmp_path):
    (tmp_path / "mine.toml").write_text(FILE.replace("repeats = 2", "repeats = 25"))
    arguments = ["compare", "mine.toml", "--jobs", "1", "--out"]
    program = [sys.executable, "-c", "from graphbandit.cli import main; main()"]
    with subprocess.Popen([*program, *arguments, "cut"], stderr=subprocess.DEVNULL) as process:
        while not any(tmp_path.glob("cut/runs/*.json")):
            assert process.poll() is None
            time.sleep(0.005)
        process.kill()
    saved = {path: path.read_bytes() for path in tmp_path.glob("cut/runs/*.json")}
    assert not (tmp_path / "cut/summary.csv").exists()
    assert command(*arguments, "cut")[0] == command(*arguments, "whole")[0] == 0
    assert {path: path.read_bytes() for path in saved} == saved
    assert (tmp_path / "cut/runs.csv").read_text() == (tmp_path / "whole/runs.csv").read_text()
