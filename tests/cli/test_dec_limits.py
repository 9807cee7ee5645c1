"""`graphopt dec` under constraints."""

import json

import pytest

from graphopt.cli import main

PROBLEM = {
    "graph": [[1, 1, 1], [0, 1, 0], [0, 0, 1]],
    "labels": ["hub", "a=b", 7],
    "rewards": {"hub": 0.1, "a=b": 0.9, "7": 0.8},
    "gamma": 100,
    "constraints": [{"coefficients": {"hub": 1}, "at_least": 0.1}],
}


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "p.json").write_text(json.dumps(PROBLEM))

    def run(line):
        with pytest.raises(SystemExit) as stop:
            main(line.split())
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--at-most a=b=0.6 --at-most 0.35", [0.1, 0.6, 0.3]),
        ("--at-least 7=0.5", [0.1, 0.4, 0.5]),
        ("--min-seen 7=0.5", [0.1, 0.5, 0.4]),
    ],
)
def test_limits_go_by_name_and_verify(run, tmp_path, options, expected):
    code, out, _ = run(f"dec p.json {options} --json --sensitivity")
    assert code == 0
    assert json.loads(out)["probabilities"] == pytest.approx(expected, abs=1e-4)
    assert json.loads(out)["sensitivity"]["gamma"] < 0
    (tmp_path / "r.json").write_text(out)
    assert run(f"verify p.json r.json {options}")[0] == 0
    assert run("verify p.json r.json")[0] == 1


def test_prices_and_slopes_are_printed(run):
    lines = [line.split() for line in run("dec p.json --sensitivity")[1].splitlines()]
    assert ["constraints", "row", "0"] in [line[:3] for line in lines]
    assert ["hub", "7"] in [line[:2] for line in lines]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("dec p.json --at-most 5%", "takes a probability"),
        ("dec p.json --at-most hob=0.1", "'hob', which is not a node"),
        ("dec p.json --at-most hub=0.05", "at_most for node 'hub', and row 0"),
        ("dec p.json --compare-solvers", "has no constraints"),
        ("explore p.json", "cannot keep to constraints"),
    ],
)
def test_bad_limits_exit_with_2(run, line, message):
    code, _, error = run(line)
    assert code == 2
    assert message in error


def test_a_stated_optimum_outside_the_bounds_exits_with_1(run, tmp_path):
    (tmp_path / "p.json").write_text(json.dumps(PROBLEM | {"optimum": 5}))
    code, _, error = run("dec p.json")
    assert (code, "states an optimum of 5" in error) == (1, True)
