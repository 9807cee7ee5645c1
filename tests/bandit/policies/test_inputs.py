"""Names, ties and oracles that fall short."""

import collections
import warnings

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import graphbandit as gb
from graphbandit.experiments.graphs import drawn, is_graph, matched
from graphopt import FeedbackGraph, InputError, InputWarning, families

PAIR = families.complete(2)
FORMS = {
    "mapping": dict,
    "series": pd.Series,
    "frame": lambda values: pd.DataFrame([values]),
    "named tuple": lambda values: collections.namedtuple("Visitor", values)(**values),
}


@pytest.mark.parametrize("first", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("later", FORMS.values(), ids=FORMS)
def test_a_context_goes_by_its_names(first, later):
    policy = gb.Greedy(gb.Ridge(2, 3))
    policy.decide(first({"a": 1, "b": 2, "c": 3}), PAIR)
    assert policy.decide([7, 8, 9], PAIR).context.tolist() == [7, 8, 9]
    assert policy.decide(later({"b": 5, "c": 6, "a": 4}), PAIR).context.tolist() == [4, 5, 6]


@pytest.mark.parametrize("form", [dict, pd.Series])
def test_names_that_are_positions_make_an_array(form):
    assert gb.Uniform(2).decide(form({1: 5, 0: 4}), PAIR).context.tolist() == [4, 5]


@pytest.mark.parametrize("form", ["mapping", "series", "named tuple"])
def test_each_row_of_a_context_goes_by_its_names(form):
    policy = gb.Greedy(gb.JointRidge(2, 2))
    rows = [FORMS[form](row) for row in ({"a": 1, "b": 2}, {"b": 4, "a": 3})]
    assert policy.decide(rows, PAIR).context.tolist() == [[1, 2], [3, 4]]
    assert policy.decide(rows[::-1], PAIR).context.tolist() == [[3, 4], [1, 2]]


def test_a_mapping_of_vectors_could_be_rows_or_columns():
    with pytest.raises(InputError, match="one number for each name"):
        gb.Greedy(gb.JointRidge(2, 2)).decide({"a": [1, 2], "b": [3, 4]}, PAIR)


def test_other_names_in_a_context_are_told_of():
    policy = gb.Greedy(gb.Ridge(2, 2))
    with pytest.raises(InputError, match="shape"):
        policy.decide({"refused": 1}, PAIR)
    policy.decide({"a": 1, "b": 2}, PAIR)
    with pytest.raises(InputError, match=r"\['a', 'c'\], but the first had \['a', 'b'\]"):
        policy.decide({"a": 1, "c": 2}, PAIR)
    with pytest.warns(InputWarning, match="by position") as caught:
        assert policy.decide(pd.Series({"c": 1, "a": 2}), PAIR).context.tolist() == [1, 2]
    assert caught[0].filename == __file__


def test_a_frame_of_joint_features_has_names_on_both_sides():
    policy, graph = gb.Greedy(gb.JointRidge(2, 2)), FeedbackGraph(np.eye(2), labels=["x", "y"])
    frame = pd.DataFrame({"a": [1, 2], "b": [3, 4]}, index=["x", "y"])
    policy.decide(frame, graph)
    assert policy.decide(frame[["b", "a"]], graph).context.tolist() == [[1, 3], [2, 4]]
    with pytest.warns(InputWarning, match="context's rows"):
        policy.decide(frame[::-1], graph)


def test_numbered_nodes_out_of_order_warn_once():
    policy, graph = gb.Greedy(gb.Ridge(3, 1)), nx.DiGraph([(2, 0), (2, 1)])
    with pytest.warns(InputWarning, match="action 0 is node 2") as caught:
        [policy.decide([1], graph) for _ in range(3)]
    assert len(caught) == 1


@pytest.mark.parametrize("kind", [gb.Greedy, gb.SquareCBG])
def test_the_same_labels_in_a_new_order_warn(kind):
    policy = kind(gb.Ridge(2, 1))
    with warnings.catch_warnings(action="error"):
        for labels in ("uv", "ab", "ab", None):
            policy.decide([1], FeedbackGraph(np.eye(2), labels=labels))
    with pytest.warns(InputWarning, match=r"earlier graph's were \['a', 'b'\]"):
        policy.decide([1], FeedbackGraph(np.eye(2), labels="ba"))


def test_a_scenarios_graph_may_be_any_object_and_goes_by_name():
    graph = nx.DiGraph([("b", "a")])
    assert all(map(is_graph, [graph, PAIR, PAIR.to_sparse(), pd.DataFrame(np.eye(2)), [[1]]]))
    assert not any(map(is_graph, ["star", {"kind": "star"}, families.star, 3]))
    for match in (matched, drawn):
        assert match(graph, ["a", "b"]).to_dense().tolist() == [[1, 0], [1, 1]]
        with pytest.warns(InputWarning, match="action 0 is node 1"):
            match(nx.Graph([(1, 0)]), None)
    assert drawn(graph, ["x", "y"]).to_dense().tolist() == [[1, 1], [0, 1]]
    assert drawn(families.inventory(2), ["1", "0"]).to_dense().tolist() == [[1, 0], [1, 1]]


def test_feedback_is_checked():
    policy = gb.SquareCB(gb.Ridge(2, 1))
    with pytest.raises(InputError, match="the decision's action"):
        policy.learn(gb.Decision(-1, context=np.ones(1)), {1: 1.0})
    with pytest.raises(InputError, match="an action twice"):
        policy.learn(policy.decide([1], PAIR), pd.Series([1.0, 2.0], index=[0, 0]))


def tied(*rewards):
    return gb.FiniteLinearClass(np.array(rewards)[None, :, None])


@pytest.mark.parametrize(
    ("build", "leaders"),
    [
        (lambda **keys: gb.Greedy(tied(0, 1, 1, 1), **keys), {1, 2, 3}),
        (lambda **keys: gb.LinUCB(gb.Ridge(4, 1), **keys), {0, 1, 2, 3}),
        (lambda **keys: gb.Thompson(tied(0, 1, 1, 1), **keys), {1, 2, 3}),
        (lambda **keys: gb.SquareCB(tied(0, 1, 1, 1), **keys), {1, 2, 3}),
        (lambda **keys: gb.FALCON(tied(0, 1, 1, 1), 8, **keys), {1, 2, 3}),
        (lambda **keys: gb.AdaCB(tied(0, 1, 1, 1), 8, elimination=False, **keys), {1, 2, 3}),
        (lambda **keys: gb.AdaCBG(tied(0, 1, 1, 1), 8, **keys), {1, 2, 3}),
        (lambda **keys: gb.AdaCBG(tied(0, 1, 1, 1), 8, option="weighted-lp", **keys), {1, 2, 3}),
    ],
)
def test_ties_go_to_the_first_or_to_any(build, leaders):
    def favourites(**keys):
        policy = build(seed=0, **keys)
        decisions = [policy.decide([1], families.complete(4)) for _ in range(60)][2:]
        return {d.action for d in decisions if d.probability in (None, np.max(d.distribution))}

    assert favourites() == {min(leaders)}
    assert favourites(ties="random") == leaders
    with pytest.raises(InputError, match="ties"):
        build(ties="last")


def test_random_ties_share_the_probability():
    decision = gb.Greedy(tied(1, 0, 1), ties="random").decide([1], np.eye(3))
    assert decision.distribution.tolist() == [0.5, 0, 0.5]


def test_random_ties_reach_the_whole_exploration_set():
    policy = gb.AdaCBG(tied(1, 0, 0, 0), 8, elimination=False, ties="random", seed=0)
    sets = {
        tuple(policy.decide([1], families.cliques(4, 2)).distribution.nonzero()[0])
        for _ in range(30)
    }
    assert sets == {(0, 2), (0, 3)}


def test_option_1_explores_no_more_than_alpha_actions():
    graph, rng, sizes = families.cliques(6, 2), np.random.default_rng(0), set()
    for seed in range(40):
        weights = rng.random((6, 6, 1))
        policy = gb.AdaCBG(gb.FiniteLinearClass(weights), 32, preset="practical", seed=seed)
        for _ in range(32):
            decision = policy.decide([1.0], graph)
            sizes.add(np.count_nonzero(decision.distribution))
            seen = np.flatnonzero(graph.to_dense()[decision.action])
            policy.learn(decision, {a: weights[0, a, 0] + rng.normal() for a in seen})
    assert sizes == {1, 2}


class Constant:
    actions, context_shape, log_size = 2, None, 1.0

    def update(self, contexts, rewards, seen):
        pass

    def predict(self, contexts):
        return np.zeros(2)

    def copy(self):
        return self


def test_an_oracle_is_told_what_it_lacks():
    members = {k: v for k, v in vars(Constant).items() if k[0] != "_"}
    for member in members:
        oracle = type("Mine", (), {k: v for k, v in members.items() if k != member})()
        with pytest.raises(InputError, match=f"Mine, which lacks {member}$"):
            gb.Greedy(oracle)
    for build, member in [
        (gb.LinUCB, "widths"),
        (gb.Thompson, "sample"),
        (lambda oracle: gb.AdaCB(oracle, 8), "candidates"),
    ]:
        with pytest.raises(InputError, match=f"lacks {member}$"):
            build(Constant())
    with pytest.raises(InputError, match="the class Ridge itself"):
        gb.Greedy(gb.Ridge)
    with pytest.raises(InputError, match=r"returned shape \(2,\) .* must return \(1, 2\)"):
        gb.Greedy(Constant()).decide([1], PAIR)
    blank = type("Blank", (Constant,), {"predict": lambda *_: np.array([[0, np.nan]])})
    with pytest.raises(InputError, match="returned NaN"):
        gb.Greedy(blank()).decide([1], PAIR)


@pytest.mark.parametrize(("side_observations", "seen"), [(True, [1, 1]), (False, [1, 0])])
def test_an_oracle_is_shown_only_the_rewards_that_it_may_use(side_observations, seen):
    updates = []

    class Recording(Constant):
        def update(self, contexts, rewards, seen):
            updates.append((rewards.tolist(), seen.tolist()))

    policy = gb.Greedy(Recording(), side_observations=side_observations)
    policy.learn(policy.recall([1], 0), {0: 1.0, 1: 1.0})
    assert updates == [([seen], [seen])]


@pytest.mark.parametrize(
    "context",
    [np.ma.masked_equal([1.0, 9.0], 9), np.array([1, 1j]), [1, 1j], sparse.dok_array([[0, 3.0]])],
)
def test_no_part_of_a_context_is_dropped(context):
    with pytest.raises(InputError, match="context"):
        gb.Uniform(2).decide(context, PAIR)


def test_a_wrapped_policy_warns_at_the_callers_line():
    policy = gb.UnknownGraph(gb.Uniform(2), 2)
    policy.decide({"a": 1})
    with pytest.warns(InputWarning, match="by position") as caught:
        policy.decide(pd.Series({"b": 1}))
    assert {warning.filename for warning in caught} == {__file__}


def test_an_oracles_names_for_the_actions_are_held_against_the_graphs():
    rewards, ridge = pd.DataFrame({"b": [1.0], "a": [0.0]}), gb.Ridge(2, 1)
    ridge.update(np.ones((1, 1)), rewards)
    for oracle in ridge, gb.Predictor(lambda x: rewards, 2):
        with warnings.catch_warnings(action="error"):
            gb.Greedy(oracle).decide([1], FeedbackGraph(np.eye(2), labels="ba"))
        with pytest.warns(InputWarning, match=r"oracle's actions are \['b', 'a'\]"):
            gb.Greedy(oracle).decide([1], FeedbackGraph(np.eye(2), labels="ab"))
