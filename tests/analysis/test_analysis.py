from xml.etree import ElementTree

import matplotlib
import matplotlib.image
import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from scipy import sparse
from strategies import graphs

import graphopt
from graphbandit.arguments import MAX_ACTIONS
from graphopt import FeedbackGraph, InputError, Status, analyze, families
from graphopt.analysis.advice import MAX_POLICY_ACTIONS
from graphopt.analysis.drawing import MAX_NODES, check_drawable, draw

DOMINATION = ["fractional_domination", "domination_number", "weak_domination_number"]
HIDDEN = FeedbackGraph([[1, 0], [1, 0]], labels=["seen", "unseen"])
WEAK = FeedbackGraph([[1, 1, 1], [0, 0, 0], [0, 0, 0]])


@settings(max_examples=40)
@given(graphs() | graphs(self_loops=None, observable=False, probabilities=True))
def test_each_field_is_its_functions_answer(graph):
    analysis = analyze(graph)
    for name in ["independence_number", "acyclic_number", *DOMINATION]:
        result = getattr(analysis, name)
        if name in DOMINATION and analysis.observability.kind == "none":
            assert result is None
        else:
            assert (result.quantity, result.value) == (name, getattr(graphopt, name)(graph).value)


@pytest.mark.parametrize(
    ("graph", "phrases"),
    [
        (families.cliques(50, 5), ["Start with IDS", "at most 5 a round", "use FTRL"]),
        (families.star(50), ["at most 2 on average", "the weighted LP", "no promise"]),
        (families.inventory(8), ["at most 8 a round", "acyclic number"]),
        (families.bandit(5), ["plain bandit", "only by eliminating"]),
        (families.apple_tasting(), ["Start with IDS", "exponent to 1/2", "cannot run", "FTRL"]),
        (WEAK, ["Start with IDS", "weak domination number (1)", "to 2/3", "use Exp3.G"]),
        ([[1, 0.5], [0.5, 1]], ["use SquareCB.G", "cannot run", "as certain"]),
        (HIDDEN, ["No action reveals 'unseen'"]),
    ],
)
def test_the_advice_fits_the_graph(graph, phrases):
    advice = " ".join(analyze(graph).advice)
    assert [phrase for phrase in phrases if phrase not in advice] == []


@pytest.mark.parametrize(("size", "dec_limit"), [(50_000, 0), (50_001, 50_001), (50_001, 50_000)])
def test_the_advice_names_only_what_runs_at_that_size(monkeypatch, size, dec_limit):
    monkeypatch.setattr("graphopt.dec.problem.MAX_ACTIONS", dec_limit)
    advice = " ".join(analyze(sparse.eye_array(size)).advice)
    assert {name in advice for name in ("IDS", "SquareCB.G", "AdaCB.G", "FTRL")} == {size <= 50_000}
    assert ("minimize_dec" in advice) == (size <= dec_limit)
    assert "weighted LP" not in advice
    assert ("raise its tol" in advice) == (size <= 50_000)


def test_the_advice_knows_the_policies_limit():
    assert MAX_POLICY_ACTIONS == MAX_ACTIONS


def test_quantities_that_use_all_their_time_do_not_starve_the_rest(monkeypatch):
    analyze(WEAK, time_limit=0)  # Compiles, which would be counted below.
    limits = []
    monkeypatch.setattr("graphopt.core.deadline.perf_counter", lambda: sum(limits))

    def slow(function):
        def use_all(graph, time_limit):
            limits.append(time_limit)
            return function(graph)

        return use_all

    for name in ["independence_number", "acyclic_number", *DOMINATION]:
        monkeypatch.setattr(graphopt, name, slow(getattr(graphopt, name)))
    analyze(WEAK, time_limit=100)
    assert limits == [20] * 5


def test_with_no_time_the_bounds_are_finite_and_consistent():
    analysis = analyze(np.random.default_rng(0).random((250, 250)) < 0.04, time_limit=0)
    assert analysis.acyclic_number.status is Status.TIME_LIMIT
    assert analyze(families.star(9), time_limit=0).weak_domination_number.status is Status.OPTIMAL
    assert analysis.independence_number.value <= analysis.acyclic_number.value < 250
    assert 0 < analysis.fractional_domination.lower_bound < analysis.domination_number.value < 250


@pytest.mark.parametrize(
    "graph", [FeedbackGraph(nx.karate_club_graph()), families.bandit(1), WEAK, HIDDEN]
)
def test_the_picture_shows_the_witness_and_any_weights(graph, tmp_path):
    analysis = analyze(graph)
    draw(graph, analysis, tmp_path / "graph.PNG")
    pixels = matplotlib.image.imread(tmp_path / "graph.PNG")[..., :3]
    above_legend = (255 * pixels[: int(0.88 * len(pixels))]).round()
    assert (above_legend == (0xF0, 0xA8, 0x30)).all(axis=2).any()
    assert (above_legend == (0x15, 0x65, 0xC0)).all(axis=2).any() == (graph is not HIDDEN)


def test_labels_stay_plain_text(tmp_path):
    labels = [r"$\nonsense{$", "<b>&é", "$1 or $2", "bell\a"]
    graph = FeedbackGraph(families.star(4), labels=labels)
    with matplotlib.rc_context({"svg.fonttype": "none", "text.usetex": True}):
        draw(graph, analyze(graph), tmp_path / "graph.svg")
    assert {*labels[:3], "bell "} <= set(
        ElementTree.parse(tmp_path / "graph.svg").getroot().itertext()
    )


@pytest.mark.parametrize(
    ("size", "name", "message"),
    [
        (MAX_NODES + 1, "graph.png", f"at most {MAX_NODES}"),
        (3, "graph.txt", "must end in"),
        (3, "missing/graph.png", "does not exist"),
        (3, "folder.png", "cannot be written"),
    ],
)
def test_what_cannot_be_drawn_is_refused(size, name, message, tmp_path):
    (tmp_path / "folder.png").mkdir()
    with pytest.raises(InputError, match=message):
        check_drawable(families.star(size), tmp_path / name)
