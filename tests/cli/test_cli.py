import itertools
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import networkx as nx
import pytest

import graphopt
from graphopt.cli import main

FIGURE_5 = Path(__file__).parents[2] / "stability_cases" / "figure5.json"
PRICES = "node,weight,cost,regret,gain\nAl,1,1.5,1,1\n[red]hub,2.5,9,2,1\nZoë,1,2,3,1\n"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run a command line in a folder with a few files; return its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    nx.write_edgelist(nx.karate_club_graph(), "karate.txt", data=False)
    Path("figure5.json").write_bytes(FIGURE_5.read_bytes())
    Path("shops.csv").write_text("source,target\n[red]hub,Zoë\n[red]hub,Al\n", encoding="utf-8")
    Path("estimates.csv").write_text("node,reward\nAl,1\nZoë,0.5\n[red]hub,0\n", encoding="utf-8")
    Path("prices.csv").write_text(PRICES, encoding="utf-8")
    Path("wanted.csv").write_text("node\nAl\n")
    Path("minus.csv").write_text("Al,-1\nZoë,1\n[red]hub,1\n", encoding="utf-8")
    Path("pentagon.g6").write_text("Dhc\n")
    Path("many.g6").write_text("BW\nBw\n")

    def run(line):
        with pytest.raises(SystemExit) as stop:
            main(line.split())
        return stop.value.code, *capsys.readouterr()

    return run


def test_dec_solves_figure_5(run):
    status, out, err = run("dec figure5.json --json")
    answer = json.loads(out)
    assert (status, answer["status"], answer["solver"]) == (0, "optimal", "newton")
    assert answer["value"] == pytest.approx(0.6059488, abs=1e-6)
    assert "10 nodes, 12 edges, undirected" in err


@pytest.mark.parametrize(
    ("text", "flags", "value"),
    [
        ("a,b\nc,d\n", "--header", 1),
        ("a,b\nc,d\n", "--no-header", 2),
        ("day,x,y\nMon,a,b\nTue,b,c\n", "--columns x,y", 1),
        ("ab,c\nc,d\nAB,e\n", "--exact-names", 2),
        ("ab,c\nc,d\nAB,d\n", "--no-exact-names", 1),
        ("a,b\nb,c\nTotal,2\n", "--totals", 1),
        ("a,b\nb,c\n#d,c\n", "--no-comments", 2),
        ("a,b,0.5\n", "--no-weight", 1),
        ("a,b,0.5\n", "--weight 3", 4 / 3),
        ("a,b\nb,a\nc,a\nd,a\n", "--undirected", 1),
    ],
)
def test_a_refusal_names_the_flag_that_settles_it(run, text, flags, value):
    Path("doubt.csv").write_text(text)
    status, _, err = run("domination doubt.csv")
    assert status == 2
    assert f"({flags})" in err
    assert json.loads(run(f"domination doubt.csv --json {flags}")[1])["value"] == pytest.approx(
        value
    )


def test_independence_takes_a_files_own_node_weights_and_asks_nothing_of_its_edges(run):
    Path("path.col").write_text("p edge 3 2\nn 2 9\ne 1 2 0.5\ne 2 3 0.5\n")
    assert json.loads(run("independence path.col --json")[1])["value"] == 2
    assert json.loads(run("independence path.col --json --weights path.col")[1])["value"] == 9


def test_the_path_of_a_table_may_end_in_its_columns(run):
    line = "independence shops.csv --json --weights prices.csv:node,cost"
    assert json.loads(run(line)[1])["value"] == 9


def test_a_long_solve_shows_its_bounds_and_its_largest_probabilities(run, monkeypatch):
    nx.write_edgelist(nx.path_graph(400), "path.txt", data=False)
    Path("rising.csv").write_text("".join(f"{i},{i / 400}\n" for i in range(400)))
    line = "dec path.txt --rewards rising.csv --gamma 1000 --solvers sparse"
    monkeypatch.setattr("graphopt.cli.progress.perf_counter", lambda: 0.0)
    assert "between" not in run(line)[2]
    monkeypatch.setattr("graphopt.cli.progress.perf_counter", itertools.count().__next__)
    status, out, err = run(line)
    bounds = [tuple(map(float, pair)) for pair in re.findall(r"between (\S+) and (\S+)", err)]
    assert bounds[0][0] < bounds[-1][0] <= float(out.split()[1]) <= bounds[-1][1] < bounds[0][1]
    *rows, rest = out.partition("probability\n")[2].splitlines()
    shown = [float(row.split()[1]) for row in rows]
    assert (status, len(shown), shown) == (0, 30, sorted(shown, reverse=True))
    assert f"with {1 - sum(shown):.3g} in all" in rest


def test_compare_solvers_sets_claims_beside_true_objectives(run):
    rows = json.loads(run("dec figure5.json --compare-solvers --json")[1])["comparison"]
    scs = {row["model"]: row for row in rows if row["solver"] == "scs"}
    assert scs["plain"]["true"] > 1.01 * scs["plain"]["claimed"]
    assert scs["graphopt"]["true"] == pytest.approx(0.6059488, abs=1e-6)
    assert "plain     scs" in run("dec figure5.json --compare-solvers")[1]


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("independence karate.txt", 20),
        ("independence karate.txt --complement", 5),
        ("domination karate.txt", 4),
        ("domination shops.csv --directed --complement", 1),
        ("independence shops.csv --weights prices.csv", 2.5),
        ("domination shops.csv --costs prices.csv", 3.5),
        ("domination shops.csv --costs prices.csv --targets wanted.csv", 1.5),
        ("domination shops.csv --costs prices.csv --integer", 3.5),
        ("domination shops.csv --costs prices.csv --targets wanted.csv --integer", 1.5),
        ("domination pentagon.g6 --integer", 2),
    ],
)
def test_graph_numbers_print_and_verify(run, line, value):
    status, out, _ = run(line)
    assert (status, out.splitlines()[0].split()[-1]) == (0, str(value))
    Path("saved.json").write_text(run(line + " --json")[1], encoding="utf-8")
    _, path, *flags = line.removesuffix("--integer").split()
    assert run(" ".join(["verify", path, "saved.json", *flags]))[0] == 0


def test_a_weighted_result_is_refuted_without_its_weights(run):
    saved = run("independence shops.csv --weights prices.csv --json")[1]
    Path("saved.json").write_text(saved, encoding="utf-8")
    status, out, _ = run("verify shops.csv saved.json")
    assert (status, "were there weights or costs?" in out) == (1, True)
    assert "costs is no part" in run("verify shops.csv saved.json --costs prices.csv")[2]


def test_theta_prints_and_verifies_to_its_tolerance(run):
    status, out, _ = run("theta pentagon.g6")
    assert (status, float(out.split()[1])) == (0, pytest.approx(5**0.5, rel=1e-4))
    nx.write_edgelist(nx.gnp_random_graph(40, 0.4, seed=0), "random.txt", data=False)
    Path("saved.json").write_text(run("theta random.txt --tol 0.1 --json")[1])
    assert run("verify random.txt saved.json --tol 0.1")[0] == 0
    assert "status is optimal, but" in run("verify random.txt saved.json")[1]


def test_verify_takes_a_saved_information_ratio(run):
    regrets, graph = {"Al": 1, "[red]hub": 2, "Zoë": 3}, graphopt.read_graph("shops.csv")
    result = graphopt.minimize_information_ratio(graph, regrets=regrets, gains=[1, 1, 1])
    graphopt.save_result(result, "saved.json")
    assert run("verify shops.csv saved.json --regrets prices.csv --gains prices.csv")[0] == 0


def test_a_files_own_names_serve_as_labels(run):
    nx.write_gml(nx.star_graph(["Quay", "Hill", "Pier"]), "shops.gml")
    assert json.loads(run("independence shops.gml --json")[1])["nodes"] == [1, 2]
    assert "Hill, Pier" in run("independence shops.gml --label label")[1]


def test_explore_finds_a_cheapest_set(run):
    line = "explore shops.csv --rewards estimates.csv --gamma 1 --method exact"
    answer = json.loads(run(line + " --costs prices.csv --json")[1])
    assert (answer["nodes"], answer["cost"], answer["status"]) == (["Al", "Zoë"], 3.5, "optimal")
    assert "cost         2\n" in run(line)[1]


def test_verify_refutes_the_answer_to_another_problem(run):
    Path("saved.json").write_text(run("dec figure5.json --json")[1])
    assert run("verify figure5.json saved.json")[0] == 0
    status, out, _ = run("verify figure5.json saved.json --gamma 3")
    assert (status, "NOT valid" in out) == (1, True)


@pytest.mark.parametrize("method", ["greedy", "lp", "weighted-lp"])
def test_explore_weights_a_covering_set(run, method):
    answer = json.loads(run(f"explore figure5.json --method {method} --repair --seed 3 --json")[1])
    played = [i for i, chance in enumerate(answer["probabilities"]) if chance > 0]
    assert (played, answer["uncovered"]) == (answer["nodes"], [])
    assert sum(answer["probabilities"]) == pytest.approx(1)


def test_rewards_go_by_name_and_names_stay_text(run):
    answer = json.loads(run("dec shops.csv --rewards estimates.csv --gamma 100 --json")[1])
    assert dict(zip(answer["labels"], answer["probabilities"], strict=True))["Al"] > 0.9
    assert (
        "Al, [red]hub" in run("explore shops.csv --rewards estimates.csv --gamma 0 --method lp")[1]
    )


def test_a_file_of_many_graphs_gets_an_answer_for_each(run):
    lines = run("independence many.g6 --json")[1].splitlines()
    assert [json.loads(line)["value"] for line in lines] == [2, 1]
    assert len(run("domination many.g6")[1].splitlines()) == 3


def test_analyze_prints_a_table_advice_and_a_plot(run):
    status, out, _ = run("analyze karate.txt --plot karate.png")
    assert (status, "AdaCB.G" in out, "Observability: strong" in out) == (0, True, True)
    assert Path("karate.png").read_bytes().startswith(b"\x89PNG")
    assert json.loads(run("analyze karate.txt --json")[1])["domination_number"]["value"] == 4


def test_open_bounds_exit_with_3(run):
    nx.write_edgelist(nx.gnp_random_graph(300, 0.1, seed=0), "hard.txt", data=False)
    for line in (
        "dec figure5.json",
        "independence hard.txt",
        "domination hard.txt",
        "theta hard.txt",
    ):
        status, out, _ = run(line + " --time-limit 0 --json")
        assert (status, json.loads(out)["status"]) == (3, "time_limit")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("independence nowhere.txt", "nowhere.txt"),
        ("dec karate.txt", "add --rewards and --gamma"),
        ("dec shops.csv --rewards estimates.csv", "needs --gamma"),
        ("dec figure5.json --rewards estimates.csv --gamma 1", "goes with a graph file"),
        ("dec " + "x" * 300, "too long"),
        ("dec figure5.json --gamma 0", "gamma must be"),
        ("dec figure5.json --solvers neuton", "did you mean 'newton'"),
        ("explore figure5.json --method gredy", "did you mean 'greedy'"),
        ("domination shops.csv --directed --no-add-self-loops", "reveals node '[red]hub'"),
        ("domination karate.txt --time-limit -1", "time_limit"),
        ("domination shops.csv --costs minus.csv", "'Al'"),
        ("independence karate.txt --weights prices.csv", "'Al' is not a node"),
        ("analyze many.g6", "2 graphs"),
        ("verify figure5.json figure5.json", "not a saved result"),
    ],
)
def test_bad_input_exits_with_2_and_a_message(run, line, message):
    status, out, err = run(line)
    assert (status, out) == (2, "")
    assert message in err.splitlines()[-1]


@pytest.mark.parametrize(
    "command",
    ["", "dec", "explore", "independence", "theta", "domination", "analyze", "verify", "assess"],
)
def test_help_has_an_example(run, command):
    assert "Example" in run(f"{command} --help")[1]


def test_running_out_of_memory_gets_a_message(run, monkeypatch):
    monkeypatch.setattr(graphopt, "fractional_domination", lambda *_, **__: bytearray(2**60))
    status, out, err = run("domination karate.txt")
    assert (status, out) == (2, "")
    assert "out of memory" in err.splitlines()[-1]


def test_version(run):
    assert run("--version")[:2] == (0, f"graphopt {graphopt.__version__}\n")


def test_names_print_whatever_the_terminal_claims_to_take(run):
    command = [sys.executable, "-m", "graphopt", "independence", "shops.csv"]
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert "Zoë" in subprocess.check_output(command, env=environment).decode()


def test_dec_loads_little_and_works_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    environment = os.environ | {
        "NUMBA_CACHE_DIR": str(tmp_path / "file" / "cache"),
    }
    command = [sys.executable, "-X", "importtime", "-m", "graphopt", "dec", FIGURE_5, "--json"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["status"] == "optimal"
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"numba", "cvxpy", "networkx", "matplotlib", "highspy"}


def test_verify_rechecks_what_explore_found(run):
    problem = "--rewards estimates.csv --gamma 1"
    answer = run(f"explore shops.csv {problem} --method exact --costs prices.csv --json")[1]
    Path("set.json").write_text(answer, encoding="utf-8")
    status, out, _ = run(f"verify shops.csv set.json {problem} --costs prices.csv")
    assert (status, "0 to 3.5" in out) == (0, True)
    assert run(f"verify shops.csv set.json {problem}")[0] == 1
    Path("set.json").write_text(run("explore figure5.json --method lp --json")[1])
    status, out, _ = run("verify figure5.json set.json")
    assert (status, "claims no bound" in out) == (0, True)


def test_verify_says_which_options_it_did_not_use(run):
    Path("alpha.json").write_text(run("independence karate.txt --json")[1])
    status, _, err = run("verify karate.txt alpha.json --gamma 5")
    assert (status, "are unused" in err) == (0, True)


def test_verify_says_first_what_it_did_not_recheck_and_finds_a_better_set(run):
    Path("path.txt").write_text("0 1\n1 2\n")
    answer = json.loads(run("independence path.txt --json")[1])
    Path("alpha.json").write_text(json.dumps(answer))
    status, out, _ = run("verify path.txt alpha.json")
    assert (status, "optimal" in out) == (0, False)
    assert out.startswith("not proved  The upper bound, 2, was not rechecked")
    answer |= {"value": 1, "lower_bound": 1, "upper_bound": 1, "nodes": [1], "indices": [1]}
    Path("alpha.json").write_text(json.dumps(answer))
    status, out, _ = run("verify path.txt alpha.json")
    assert (status, "another set gives 2" in out) == (1, True)


def test_verify_fails_a_problem_file_whose_optimum_is_outside_the_bounds(run):
    Path("saved.json").write_text(run("dec figure5.json --json")[1])
    assert json.loads(run("verify figure5.json saved.json --json")[1])["proved"]
    Path("figure5.json").write_text(
        Path("figure5.json").read_text().replace("0.60594883", "0.6129")
    )
    status, out, _ = run("verify figure5.json saved.json")
    assert (status, "states an optimum of 0.6129" in out) == (1, True)


def test_a_proof_is_printed_saved_and_checked(run):
    assert "proof                at most 20" in run("independence karate.txt --proof")[1]
    Path("alpha.json").write_text(run("independence karate.txt --proof --json")[1])
    assert json.loads(run("verify karate.txt alpha.json --json")[1])["proved"]
    assert run("independence shops.csv --proof --weights prices.csv")[0] == 2


def test_assess_takes_values_by_node_a_list_of_nodes_or_a_saved_result(run):
    Path("p.csv").write_text("node,p\n0,-1e-12\n" + "".join(f"{i},{1 / 9}\n" for i in range(1, 10)))
    status, out, _ = run("assess dec figure5.json p.csv --json")
    found = json.loads(out)
    assert (status, found["optimum"]) == (0, pytest.approx(0.6059488, abs=1e-6))
    assert found["gap"] == pytest.approx(found["value"] - found["optimum"], abs=1e-5)
    status, out, _ = run("assess dec figure5.json p.csv --at-most 3=0.1")
    assert (status, "at_most is not met at node 3" in out) == (1, True)
    Path("nodes.txt").write_text("0\n33\n")
    assert run("assess independence_number karate.txt nodes.txt")[1].split()[-2:] == ["gap", "18"]
    status, out, _ = run("assess max_coverage karate.txt nodes.txt --budget 1")
    assert (status, "budget" in out) == (1, True)
    Path("saved.json").write_text(run("domination karate.txt --json")[1])
    assert run("assess fractional_domination karate.txt saved.json")[0] == 0


def test_the_graph_commands_take_a_problem_file_with_its_arguments(run):
    problem = graphopt.Problem(
        graphopt.families.star(3), {"weights": [5, 1, 1]}, "independence_number"
    )
    graphopt.save_problem(problem, "case.json")
    answer = run("independence case.json --json")[1]
    Path("saved.json").write_text(answer)
    assert (json.loads(answer)["value"], run("verify case.json saved.json")[0]) == (5, 0)
