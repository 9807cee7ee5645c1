"""The `graphbandit` command."""

import os
import signal
import subprocess
import sys
import time
import tomllib

import psutil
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
    assert out.startswith("Only thompson has finished runs")
    assert (tmp_path / "o/regret.png").read_bytes().startswith(b"\x89PNG")

    next(tmp_path.glob("o/runs/run-*-1.json")).write_text('{"error": "MemoryError"}')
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
        "pets.csv as a table: 2 rows (separated by semicolons",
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
        ("compare demo --out o --figures png,pfd", "did you mean 'pdf'"),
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


@pytest.mark.skipif(os.name != "posix", reason="needs kill -9")
def test_workers_end_when_the_command_is_killed(tmp_path):
    program = """if True:
        import os, pathlib, graphbandit

        def endless(actions):
            pathlib.Path(f"{os.getpid()}.pid").touch()
            while os.getpid() != parent:
                pass
            return graphbandit.Uniform(actions)

        parent = os.getpid()
        scenario = {"environment": "needle", "graph": "star"}
        experiment = {"horizon": 9, "scenario": [scenario], "policy": [endless]}
        graphbandit.compare(experiment, "o", jobs=2)
    """
    with subprocess.Popen(
        [sys.executable, "-c", program], cwd=tmp_path, stderr=subprocess.DEVNULL
    ) as process:
        while len(list(tmp_path.glob("*.pid"))) < 2:  # The parent's, and a busy worker's.
            assert process.poll() is None
            time.sleep(0.01)
        children = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.SIGKILL)
    deadline = time.monotonic() + 60
    while (alive := list(filter(is_alive, children))) and time.monotonic() < deadline:
        time.sleep(0.05)
    for child in alive:
        child.kill()
    assert len(children) >= 2
    assert not alive


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize(
    "line",
    [
        "description = " + "[" * 100_000 + "]" * 100_000,
        "description = " + "{a=" * 100_000 + "1" + "}" * 100_000,
        "description" + ".a" * 100_000 + " = 1",
        "description = " + ("{a" + ".a" * 150 + "=") * 20 + "1" + "}" * 20,
    ],
    ids=["lists", "tables", "dots", "both"],
)
def test_deep_nesting_in_an_experiment_gets_a_message(command, tmp_path, line):
    (tmp_path / "mine.toml").write_text(FILE + line)
    status, _, err = command("compare", "mine.toml", "--out", "o")
    assert status == 2
    assert "mine.toml: its tables or lists are nested too deeply" in err


def test_unreadable_files_in_a_folder_get_a_message(command, tmp_path):
    (tmp_path / "mine.toml").write_text(FILE)
    compare = ("compare", "mine.toml", "--out", "o", "--jobs", "1", "--horizon", "5")
    command(*compare)
    run, deep = min(tmp_path.glob("o/runs/*")), '{"x":' + "[" * 100_000 + "]" * 100_000 + "}"
    run.write_text(deep)
    status, out, err = command("report", "o")
    assert (status, "1 of 2" in out, err.count(f"{run.name} is damaged")) == (0, True, 1)
    run.unlink()
    run.mkdir()
    for arguments in (compare, ("report", "o")):
        status, _, err = command(*arguments)
        assert (status, "cannot read" in err, run.name in err) == (2, True, True)
    (tmp_path / "o/manifest.json").write_text(deep)
    status, _, err = command("report", "o")
    assert (status, "not a graphbandit manifest" in err) == (2, True)


def test_compiling_is_announced_once_though_only_the_workers_do_it(tmp_path):
    (tmp_path / "mine.toml").write_text(FILE.replace("thompson", "mine").replace("star", "random"))
    (tmp_path / "mine.py").write_text(
        """if True:
        import graphbandit
        from graphopt.independence.conflicts import conflict_graph

        def mine(graph):
            conflict_graph(graph)  # Small kernels, which the rehearsal runs as Python.
            return graphbandit.Uniform(len(graph), seed=0)
        """
    )
    program = """if True:
        import atexit, sys, graphbandit.cli
        atexit.register(lambda: print("numba" in sys.modules))
        graphbandit.cli.main()
    """
    arguments = ["compare", "mine.toml", "--out", "o", "--jobs", "2", "--plugin", "mine.py"]
    done = subprocess.run(
        [sys.executable, "-c", program, *arguments],
        cwd=tmp_path,
        env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")},
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout.endswith("False\n")
    assert done.stderr.count("Compiling") == done.stderr.count("the independence number") == 1


@pytest.mark.parametrize("place", ["tomllib.loads", "msgspec.json.encode"])
def test_running_out_of_memory_gets_a_message(command, tmp_path, monkeypatch, place):
    def exhausted(*arguments, **options):
        raise MemoryError

    (tmp_path / "mine.toml").write_text(FILE)
    monkeypatch.setattr(place, exhausted)
    status, _, err = command("compare", "mine.toml", "--out", "o", "--jobs", "1")
    assert (status, "memory" in err) == (2, True)


def test_a_plug_in_is_run_by_compare_alone(command, tmp_path):
    (tmp_path / "mine.toml").write_text(FILE.replace('"thompson"', '"Mine"'))
    (tmp_path / "mine.py").write_text(
        "import graphbandit\nprint('ran')\nclass Mine(graphbandit.Uniform): pass"
    )
    arguments = ("compare", "mine.toml", "--out", "o", "--jobs", "1")
    assert command(*arguments)[0] == 2
    status, out, _ = command(*arguments, "--plugin", "mine.py")
    assert (status, "ran\n" in out, "Mine" in out) == (0, True, True)
    status, out, _ = command("report", "o")
    assert (status, "ran\n" in out, "Mine" in out) == (0, False, True)


def test_figures_come_in_the_formats_asked_for(command, tmp_path):
    (tmp_path / "mine.toml").write_text(FILE)
    command("compare", "mine.toml", "--out", "o", "--jobs", "1", "--figures", "pdf")
    assert [path.name for path in tmp_path.glob("o/regret.*")] == ["regret.pdf"]
    command("report", "o", "--figures", "svg,pdf", "--figures", "png")
    assert {path.suffix for path in tmp_path.glob("o/regret.*")} == {".pdf", ".png", ".svg"}
