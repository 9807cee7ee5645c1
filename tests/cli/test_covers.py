"""The commands `domination` and `coverage`."""

import json
from pathlib import Path

import networkx as nx
import pytest

from graphopt.cli import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("shops.csv").write_text("source,target\nQuay,Hill\nQuay,Mill\nMill,Farm\n")
    Path("rents.csv").write_text("node,cost\nQuay,inf\nHill,2\nMill,3\nFarm,1\n")
    Path("visitors.csv").write_text("node,value\nQuay,1\nHill,9\nMill,1\nFarm,2\n")

    def run(line):
        with pytest.raises(SystemExit) as stop:
            main(line.split())
        out, err = capsys.readouterr()
        if "--json" in line:
            Path("answer.json").write_text(out)
            out = json.loads(out)
        return stop.value.code, out, err

    return run


def test_coverage_takes_costs_and_values_and_is_verified(run):
    assert run("coverage shops.csv --budget 1 --json")[1]["value"] == 3
    tables = "--costs rents.csv --values visitors.csv"
    status, answer, _ = run(f"coverage shops.csv --budget 3 {tables} --json")
    assert (status, answer["value"], sorted(answer["nodes"])) == (0, 13, ["Farm", "Hill"])
    assert run(f"verify shops.csv answer.json --budget 3 {tables}")[0] == 0
    status, out, _ = run(f"verify shops.csv answer.json --budget 2 {tables}")
    assert (status, "over the budget" in out) == (1, True)


@pytest.mark.parametrize("flag", ["", "--integer"])
def test_a_cost_file_may_forbid_an_action(run, flag):
    assert run(f"domination shops.csv --costs rents.csv {flag} --json")[1]["value"] == 3
    assert run("verify shops.csv answer.json --costs rents.csv")[0] == 0
    status, _, err = run(f"domination shops.csv --directed --costs rents.csv {flag}")
    assert (status, "'Quay' has an infinite cost" in err) == (2, True)


def test_tol_reaches_the_lp_and_verify_and_progress_is_shown(run):
    nx.write_edgelist(nx.barabasi_albert_graph(1500, 3, seed=0), "large.txt", data=False)
    status, answer, err = run("domination large.txt --tol 0.02 --json")
    assert (status, "between" in err) == (0, True)
    assert answer["lower_bound"] < 0.9999 * answer["upper_bound"]
    assert run("verify large.txt answer.json --tol 0.02")[0] == 0
    assert run("verify large.txt answer.json")[0] == 1
    assert "--tol is for the LP" in run("domination shops.csv --integer --tol 0.1")[2]


def state(**keys):
    Path("problem.json").write_text(json.dumps({"graph": "shops.csv", **keys}))


def test_the_budget_comes_from_the_problem_file_or_is_asked_for(run):
    state(quantity="max_coverage", budget=1, optimum=3)
    assert run("coverage problem.json --json")[1]["value"] == 3
    status, answer, _ = run("coverage problem.json --budget 2 --json")
    assert (status, answer["value"]) == (0, 4)
    for line in ("coverage shops.csv", "assess max_coverage shops.csv answer.json"):
        status, _, err = run(line)
        assert (status, "budget" in err) == (2, True)


def test_a_problem_files_costs_count_for_every_quantity_that_takes_them(run):
    state(quantity="domination_number", costs={"Quay": None, "Hill": 2, "Mill": 3, "Farm": 1})
    assert run("domination problem.json --json")[1]["value"] == pytest.approx(3)
    assert run("verify problem.json answer.json")[0] == 0
    assert run("coverage problem.json --budget 1 --json")[1]["nodes"] == ["Farm"]
    assert run("independence problem.json --json")[1]["value"] == 2


@pytest.mark.parametrize(("optimum", "status"), [(2, 0), (1, 1)])
def test_a_stated_optimum_outside_the_bounds_fails_every_command(run, optimum, status):
    state(quantity="domination_number", optimum=optimum)
    assert run("domination problem.json --integer --json")[0] == status
    assert run("assess domination_number problem.json answer.json")[0] == status
    assert run("domination problem.json --integer --costs rents.csv")[0] == 0
