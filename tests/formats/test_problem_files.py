"""Problem files."""

import json

import pytest

from graphopt import InputError
from graphopt.formats import read_problem

BASE = {"graph": [[1, 0.5], [0, 1]], "rewards": [1, 3], "gamma": 10}


def changed(**keys):
    return json.dumps({key: value for key, value in (BASE | keys).items() if value is not None})


def test_a_matrix_problem_is_read_as_written(save):
    problem = read_problem(save("\ufeff" + changed(gamma=0, optimum=0.5, description="Two")))
    assert problem.graph.to_dense().tolist() == BASE["graph"]
    assert problem.losses.tolist() == [-1, -3]
    assert (problem.gamma, problem.optimum, problem.description) == (0, 0.5, "Two")
    assert problem.candidates is None
    assert "2 nodes, 1 edge, directed, 2 self-loops as written" in problem.reading


def test_a_graph_file_is_found_beside_the_problem_and_goes_by_label(save):
    save("20 10\n10 5\n", "edges.txt")
    losses = {"20": 1, "5": 2, "10": 3}
    text = changed(graph="edges.txt", rewards=None, losses=losses, candidates=[20, "5"])
    problem = read_problem(save(text, "problem.json"))
    assert problem.graph.labels == (5, 10, 20)
    assert problem.losses.tolist() == [2, 3, 1]
    assert problem.candidates == (20, 5)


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
    assert problem.losses.tolist() == [-1, -2, -3, -4, -5]


def test_another_spelling_finds_a_label_but_only_once(save):
    save("Zoë,Old Town\n", "edges.txt")
    rewards = {"Zoe\u0308": 1, "Old\xa0Town": 2}
    assert list(read_problem(save(changed(graph="edges.txt", rewards=rewards))).losses) == [-2, -1]
    with pytest.raises(InputError, match="two spellings of 'Zoë'"):
        read_problem(save(changed(graph="edges.txt", rewards=rewards | {"Zoë": 3})))
