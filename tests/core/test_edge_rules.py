"""Direction, probabilities, zeros and self-loops mean the same in every kind of source."""

import networkx as nx
import pandas as pd
import polars as pl
import pytest

import graphopt
from graphopt import FeedbackGraph, InputError, read_graph


def as_file(table, folder, **options):
    pd.DataFrame(table).to_csv(folder / "edges.csv", index=False)
    return read_graph(folder / "edges.csv", **options)


def as_pandas(table, _, **options):
    return FeedbackGraph.from_edges(pd.DataFrame(table), **options)


def as_polars(table, _, **options):
    return FeedbackGraph.from_edges(pl.DataFrame(table, strict=False), **options)


def network(table):
    graph = nx.Graph()
    graph.add_nodes_from("abc")
    for row in pd.DataFrame(table).to_dict("records"):
        graph.add_edge(row.pop("source"), row.pop("target"), **row)
    return graph


def as_networkx(table, _, **options):
    return FeedbackGraph(network(table), **options)


def as_dictionaries(table, folder, **options):
    nx.write_edgelist(network(table), folder / "edges.txt")
    return read_graph(folder / "edges.txt", **options)


def as_graphml(table, folder, **options):
    nx.write_graphml(network(table), folder / "edges.graphml")
    return read_graph(folder / "edges.graphml", **options)


def edges(text, **columns):
    tails, heads = map(list, zip(*text.split(), strict=True))
    return {"source": tails, "target": heads, **columns}


tables = pytest.mark.parametrize("read", [as_file, as_pandas, as_polars])
sources = pytest.mark.parametrize(
    "read", [as_file, as_pandas, as_networkx, as_dictionaries, as_graphml]
)


@tables
@pytest.mark.parametrize(
    ("table", "revealed"),
    [
        (edges("ab cb ab"), "abc"),
        (edges("ab ba cb bc"), "abc"),
        (edges("ab ba cb"), "ab"),
        (edges("ab cb", Type=["Directed", "Directed"]), "b"),
        (edges("ab cb", Type=["Directed", "Undirected"]), "bc"),
        (edges("ab cb", oneway=[True, False], km=[3, 4]), "bc"),
        (edges("ab cb", oneway=[True, True], km=[3, 4]), "b"),
        (edges("ab ba cb", Type=["Undirected"] * 3), "abc"),
        (edges("ab ba cb bc", weight=[1, 0, 1, 1]), "bc"),
    ],
)
def test_direction_is_stated_or_follows_from_the_pairs(read, tmp_path, table, revealed):
    assert read(table, tmp_path).reveals("b") == tuple(revealed)


@tables
def test_a_few_pairs_both_ways_leave_the_direction_in_doubt(read, tmp_path):
    table = edges("ab ba cb db")
    with pytest.raises(InputError, match=r"1 come both ways.*directed=True.*directed=False"):
        read(table, tmp_path)
    assert read(table, tmp_path, directed=True).directed
    assert not read(table, tmp_path, directed=False).directed


@sources
@pytest.mark.parametrize(
    ("columns", "row"),
    [
        ({"probability": [0.5, 0.25]}, [1, 0.5, 0.25]),
        ({"score": [0.1, 0.1], "Probability": [0.5, 0.0]}, [1, 0.5, 0]),
        ({"weight": [1, 0]}, [1, 1, 0]),
        ({"count": [12, 0]}, [1, 1, 0]),
        ({"weight": [3.5, 0.5]}, [1, 1, 1]),
        ({"time": [0.5, 0.0]}, [1, 1, 1]),
        ({"sign": [1, -1]}, [1, 1, 1]),
    ],
)
def test_probabilities_and_zeros_are_obeyed_but_counts_are_not(read, tmp_path, columns, row):
    table = edges("ab ac", **columns)
    assert read(table, tmp_path).to_dense()[0].tolist() == row
    assert read(table, tmp_path, weight=False).to_dense()[0].tolist() == [1, 1, 1]


@sources
@pytest.mark.parametrize("name", ["weight", "prob_per_step"])
def test_other_fractions_need_a_choice(read, tmp_path, name):
    table = edges("ab ac", **{name: [0.5, 1]})
    with pytest.raises(InputError, match=f'weight="{name}".*weight=False'):
        read(table, tmp_path)
    assert read(table, tmp_path, weight=name).to_dense()[0].tolist() == [1, 0.5, 1]


@tables
def test_flags_need_a_choice_in_a_table_but_not_on_a_graph(read, tmp_path):
    table = edges("ab ac", linked=[True, False])
    with pytest.raises(InputError, match='weight="linked"'):
        read(table, tmp_path)
    assert as_networkx(table, tmp_path).edge_count == 2


@sources
def test_a_probability_past_1_is_refused(read, tmp_path):
    with pytest.raises(InputError, match="weight=False"):
        read(edges("ab ac", probability=[50, 100]), tmp_path)


@sources
def test_a_self_loop_of_probability_0_stays_0(read, tmp_path):
    table = edges("aa ab bb cc", probability=[0.5, 1, 0, 1])
    assert read(table, tmp_path).to_dense().diagonal().tolist() == [0.5, 0, 1]
    assert read(table, tmp_path, add_self_loops=True).to_dense().diagonal().tolist() == [0.5, 1, 1]


@tables
def test_self_loops_that_a_list_does_not_mention_are_added(read, tmp_path):
    table = edges("aa ab bb bc", probability=[0.5, 1, 0, 1])
    assert read(table, tmp_path).to_dense().diagonal().tolist() == [0.5, 0, 1]
    with pytest.raises(InputError, match="no self-loop"):
        read(edges("aa ab ba bb", weight=[0, 1, 1, 0]), tmp_path)


@pytest.mark.parametrize(("name", "value"), [("independence_number", 2), ("domination_number", 2)])
def test_a_quantity_that_counts_every_edge_asks_nothing_of_probabilities(name, value):
    graph = network(edges("ab bc", weight=[0.5, 0]))
    assert getattr(graphopt, name)(graph).value == value
    with pytest.raises(InputError, match=r'FeedbackGraph\(g, weight="weight"\)'):
        graphopt.fractional_domination(graph)


@sources
def test_flags_named_like_probabilities_need_a_choice_beside_other_columns(read, tmp_path):
    table = edges("ab ac", click_prob=[1, 0], km=[3, 4])
    with pytest.raises(InputError, match='weight="click_prob"'):
        read(table, tmp_path)
    assert read(table, tmp_path, weight="click_prob").reveals("a") == ("a", "b")


@tables
@pytest.mark.parametrize("columns", [{"click_prob": [50, 100]}, {"probability (%)": [0.5, 1]}])
def test_percentages_are_neither_ignored_nor_taken_for_fractions(read, tmp_path, columns):
    with pytest.raises(InputError, match="weight=False"):
        read(edges("ab ac", **columns), tmp_path)
