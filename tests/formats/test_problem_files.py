"""Problem files."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import LinearConstraint

import graphopt
from graphopt import FeedbackGraph, InputError, Problem, read_problem, save_problem

BASE = {"graph": [[1, 0.5], [0, 1]], "rewards": [1, 3], "gamma": 10}


def changed(**keys):
    return json.dumps({key: value for key, value in (BASE | keys).items() if value is not None})


def test_a_matrix_problem_is_read_as_written(save):
    problem = read_problem(save("\ufeff" + changed(gamma=0, optimum=0.5, description="Two")))
    assert problem.graph.to_dense().tolist() == BASE["graph"]
    assert problem.arguments["losses"].tolist() == [-1, -3]
    assert (problem.arguments["gamma"], problem.optimum, problem.description) == (0, 0.5, "Two")
    assert problem.candidates is None
    assert "2 nodes, 1 edge, directed, 2 self-loops as written" in problem.reading


def test_a_graph_file_is_found_beside_the_problem_and_goes_by_label(save):
    save("20 10\n10 5\n", "edges.txt")
    losses = {"20": 1, "5": 2, "10": 3}
    text = changed(graph="edges.txt", rewards=None, losses=losses, candidates=[20, "5"])
    problem = read_problem(save(text, "problem.json"))
    assert problem.graph.labels == (5, 10, 20)
    assert problem.arguments["losses"].tolist() == [2, 3, 1]
    assert problem.candidates == (20, 5)


@pytest.mark.parametrize(
    "text",
    [
        "# Directed graph\n1 2\n",
        "Source,Target,Type\na,b,Directed\n",
        "a,b,probability\n1,2,0.5\n",
        "# target source\n1 2\n",
        "# Nodes: 2 Edges: 1\n1 1\n",
        "1.0,2.0,7\n",
    ],
)
def test_a_graph_file_is_read_as_read_graph_reads_it(save, text):
    graph = graphopt.read_graph(save(text, "edges.txt"))
    problem = read_problem(save(changed(graph="edges.txt"), "problem.json"))
    assert np.array_equal(problem.graph.to_dense(), graph.to_dense())
    assert problem.arguments["losses"].tolist() == [-1, -3]


@pytest.mark.parametrize(
    ("text", "key", "value", "labels"),
    [
        ("2.0,10.0,7\n", "exact_names", True, ("10.0", "2.0")),
        ("# id source target\n7 1 2\n", "columns", [1, 2], (1, 7)),
        ("# Nodes: 3 Edges: 1\n1 3\n", "header", False, (1, 3)),
    ],
)
def test_a_stored_list_never_moves_to_other_nodes(save, text, key, value, labels):
    named = dict.fromkeys(map(str, graphopt.read_graph(save(text, "edges.txt")).labels), 1)
    with pytest.raises(InputError, match=f'set "{key}" to'):
        read_problem(save(changed(graph="edges.txt")))
    assert read_problem(save(changed(graph="edges.txt", **{key: value}))).graph.labels == labels
    assert len(read_problem(save(changed(graph="edges.txt", rewards=named))).graph) == len(named)


def test_an_object_finds_ids_that_were_written_as_floats(save):
    save("2.0,10.0,7\n", "edges.txt")
    named = read_problem(save(changed(graph="edges.txt", rewards={"10": 1, "2": 3})))
    assert named.arguments["losses"].tolist() == [-3, -1]


def test_a_problem_that_counts_every_edge_asks_nothing_of_probabilities(save):
    save("a b 0.5\n", "edges.txt")
    problem = read_problem(save('{"graph": "edges.txt", "quantity": "independence_number"}'))
    assert problem.graph.edge_count == 1


def test_keywords_override_the_file(save):
    save("1 2\n", "edges.txt")
    path = save(changed(graph="edges.txt", directed=True, add_self_loops=False), "problem.json")
    assert read_problem(path).graph.to_dense().tolist() == [[0, 1], [0, 0]]
    overridden = read_problem(path, directed=False, add_self_loops=True)
    assert overridden.graph.to_dense().tolist() == [[1, 1], [1, 1]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (changed(gama=1), "did you mean 'gamma'"),
        (changed(gamma=None), "missing .*gamma"),
        (changed(gamma=-1), "gamma must be"),
        (changed(gamma="10"), "at `gamma`"),
        (changed(losses=[1, 2]), "has both"),
        (changed(rewards=None), "has neither"),
        (changed(rewards=[1]), "rewards has length 1"),
        (changed(rewards=[1, float("nan")]), "NaN at node 1"),
        (changed(rewards={"0": 1, "2": 1}), "'2', which is not a node"),
        (changed(rewards={"0": 1}), "no value for node 1"),
        (changed(candidates=[5]), "candidates names 5"),
        (changed(graph=[[1, 2], [0, 1]]), r"\[0, 1\]"),
        (changed(graph=[[1, 0], [1]]), "different lengths"),
        (changed(graph=[]), "empty"),
        (changed(graph=[[0, 1], [1, 0]]), "no self-loop"),
        (changed(graph="absent.txt"), "absent.txt: .*no such file"),
        (changed(weight="w"), "for a graph file"),
        (changed(quantity="theta"), "unknown quantity"),
        (changed(costs=[1, 2]), "costs is no part of a problem whose quantity is 'dec'"),
        (changed(at_most={"1": 5}), "at_most is 5.0 at node 1"),
        (changed(constraints=[{"coefficients": {"7": 1}}]), "'7', which is not a node"),
        (changed(constraints=[{"coefficients": [1, 1], "ub": 1}]), "unknown field `ub`"),
        (changed(graph={"nodes": 2, "edges": [[0, 2, 1]]}), "edges name 2"),
        (changed(labels=["a"]), "labels"),
        (changed(format_version=2), "format_version"),
        (changed()[:-1] + ', "gamma": 1}', "'gamma' comes more than once"),
        ('{\n"gamma": 1,\n"graph" [', "line 3: this is not valid JSON"),
        ("[1]", "one JSON object"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_a_bad_problem_is_reported(save, text, message):
    with pytest.raises(InputError, match=message):
        read_problem(save(text))


def test_labels_and_paths_are_taken_exactly(save):
    rewards = {"Old\xa0Town": 1, "Old Town": 2, "Zoe\u0308": 3, "Zoë": 4, "\ufeffa": 5}
    nodes = "".join(f'<node id="{label}"/>' for label in rewards)
    save(f"<graphml><graph>{nodes}</graph></graphml>", "e\u0301\xa0.xml")
    keys = {"graph": "e\u0301\xa0.xml", "rewards": rewards, "gamma": 1, "candidates": [*rewards]}
    problem = read_problem(save(json.dumps(keys, ensure_ascii=False, indent="\xa0")))
    assert problem.graph.labels == problem.candidates == tuple(rewards)
    assert problem.arguments["losses"].tolist() == [-1, -2, -3, -4, -5]


def test_another_spelling_finds_a_label_but_only_once(save):
    save("Zoë,Old Town\n", "edges.txt")
    rewards = {"Zoe\u0308": 1, "Old\xa0Town": 2}
    assert list(
        read_problem(save(changed(graph="edges.txt", rewards=rewards))).arguments["losses"]
    ) == [-2, -1]
    with pytest.raises(InputError, match="two spellings of 'Zoë'"):
        read_problem(save(changed(graph="edges.txt", rewards=rewards | {"Zoë": 3})))


@pytest.mark.parametrize("labels", [None, [2, 0, 1], ["a", 1, "1"], [(0, "x"), 0.5, "\ud800"]])
@pytest.mark.parametrize(
    ("quantity", "name", "numbers"),
    [
        ("dec", "losses", [0.1, 1 / 3, 5e-324]),
        ("fractional_domination", "costs", [2.0**60, np.inf, 0]),
        ("independence_number", "weights", [1, 2, 3]),
        ("max_coverage", "values", [1, 0, 2.5]),
    ],
)
def test_a_saved_problem_reads_back_exactly(tmp_path, labels, quantity, name, numbers):
    matrix = [[0, 1 / 7, 1], [1e-12, 0, 0], [0, 1, 0]]
    graph = FeedbackGraph(matrix, add_self_loops=False, labels=labels)
    values = dict(zip(graph.labels, numbers, strict=True))
    others = {"losses": {"gamma": 1e9 / 7}, "costs": {"targets": graph.labels[1:]}}
    others = (others | {"values": {"budget": 1.5}}).get(name, {})
    save_problem(Problem(graph, {name: values} | others, quantity, 1 / 3, "Zoë"), tmp_path / "p")
    read = read_problem(tmp_path / "p")
    assert (read.quantity, read.optimum, read.description) == (quantity, 1 / 3, "Zoë")
    assert (read.graph.to_dense().tolist(), read.graph.labels) == (matrix, graph.labels)
    assert (tmp_path / "p").read_text() == read.to_json() + "\n"
    found = read.arguments.pop(name)
    assert found == values if labels == [2, 0, 1] else found.tolist() == numbers
    assert read.arguments == others


def test_a_large_graph_and_its_constraints_are_saved_sparse(tmp_path):
    graph, A = graphopt.families.random(200, 0.01, rng=0), np.eye(2, 200) / 3
    rows = LinearConstraint(A, [0.1, -np.inf], [0.1, 0.2])
    arguments = {"rewards": np.arange(200), "gamma": 1, "at_most": {3: 0.5}, "min_seen": 1e-3}
    save_problem(Problem(graph, arguments | {"constraints": rows}), tmp_path / "p")
    read = read_problem(tmp_path / "p")
    assert (tmp_path / "p").stat().st_size < 20_000
    assert np.array_equal(read.graph.to_dense(), graph.to_dense())
    assert read.arguments["at_most"].tolist() == [1, 1, 1, 0.5] + [1] * 196
    assert (read.arguments["min_seen"], read.arguments["losses"][7]) == (1e-3, -7)
    (found,) = read.arguments["constraints"]
    assert np.array_equal(found.A, A)
    assert (found.lb.tolist(), found.ub.tolist()) == ([0.1, -np.inf], [0.1, 0.2])


def test_a_problem_replaces_only_a_problem_file(save):
    problem = Problem(graphopt.families.star(3), quantity="acyclic_number")
    save_problem(problem, old := save(changed(), "old.json"))
    assert read_problem(old).quantity == "acyclic_number"
    with pytest.raises(InputError, match="is not a problem file"):
        save_problem(problem, other := save('{"name": "mine"}', "other.json"))
    assert Path(other).read_text() == '{"name": "mine"}'


@pytest.mark.parametrize(
    ("name", "value"), [("listed", 0.174267), ("named", 0.131157), ("matrix", 0.184824)]
)
def test_files_of_format_1_keep_their_meaning(name, value):
    """Each value is the one that both releases which read this format give."""
    problem = read_problem(Path(__file__).parent / "problems.v1" / f"{name}.json")
    result = graphopt.minimize_dec(problem.graph, **problem.arguments)
    assert result.value == pytest.approx(value, rel=1e-5)


def test_an_infinite_cap_is_saved_as_no_cap(tmp_path):
    arguments = {"losses": [0, 1], "gamma": 1, "at_most": np.inf}
    save_problem(Problem(FeedbackGraph(np.eye(2)), arguments), tmp_path / "case.json")
    assert read_problem(tmp_path / "case.json").arguments["at_most"] == 1


def test_an_infinite_cost_is_not_lost_to_a_second_spelling(save):
    save("1 2\n", "edges.txt")
    keys = {"graph": "edges.txt", "quantity": "domination_number"}
    with pytest.raises(InputError, match="two spellings of 1"):
        read_problem(save(json.dumps(keys | {"costs": {"1": None, "1.0": 3, "2": 1}})))
