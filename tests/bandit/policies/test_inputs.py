"""Names, ties and oracles that fall short."""

import collections
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import graphbandit as gb
from graphopt import FeedbackGraph, InputError, families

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


def test_other_names_in_a_context_are_refused():
    policy = gb.Greedy(gb.Ridge(2, 2))
    with pytest.raises(InputError, match="shape"):
        policy.decide({"refused": 1}, PAIR)
    policy.decide({"a": 1, "b": 2}, PAIR)
    for form in FORMS.values():
        with pytest.raises(InputError, match="lack 'b' and have 'c'"):
            policy.decide(form({"a": 1, "c": 2}), PAIR)


def test_a_frame_of_joint_features_has_names_on_both_sides():
    policy, graph = gb.Greedy(gb.JointRidge(2, 2)), FeedbackGraph(np.eye(2), labels=["x", "y"])
    frame = pd.DataFrame({"a": [1, 2], "b": [3, 4]}, index=["x", "y"])
    policy.decide(frame, graph)
    assert policy.decide(frame[["b", "a"]], graph).context.tolist() == [[1, 3], [2, 4]]
    assert policy.decide(frame[::-1], graph).context.tolist() == [[1, 3], [2, 4]]
    assert policy.recall(frame[::-1], 0).context.tolist() == [[1, 3], [2, 4]]
    assert policy.decide(frame.reset_index(drop=True), graph).context.tolist() == [[1, 3], [2, 4]]
    with pytest.raises(InputError, match="rows do not match the actions: they lack 'y'"):
        policy.decide(frame.set_axis(["x", "z"]), graph)
    numbered = gb.Greedy(gb.JointRidge(2, 2)).decide(frame.set_axis([1, 0]), PAIR)
    assert numbered.context.tolist() == [[2, 4], [1, 3]]


def test_numbered_nodes_are_those_actions_in_any_order():
    graph = nx.DiGraph([(2, 0), (2, 1)])
    assert gb.SquareCBG(gb.Ridge(3, 1)).decide([1], graph).distribution.argmax() == 2
    hub = FeedbackGraph(nx.DiGraph([(2, 0), (2, 1), (2, 2)]), add_self_loops=False)
    assert gb.Exp3G(hub, 8).decide([], hub).distribution.argmax() == 2


def test_later_graphs_are_matched_to_the_first_that_has_labels():
    policy, hub = gb.SquareCBG(gb.Ridge(3, 1)), [[1, 1, 1], [0, 1, 0], [0, 0, 1]]
    named = FeedbackGraph(hub, labels="hab")
    for graph in hub, named, named.subgraph(["a", "b", "h"]), hub, named.subgraph(["b", "h", "a"]):
        assert policy.decide([1], graph).distribution.argmax() == 0
    assert policy.action_names == ("h", "a", "b")
    with pytest.raises(InputError, match="lack 'b' and have 'c'; call reindex"):
        policy.decide([1], FeedbackGraph(hub, labels="hac"))
    policy.forget_labels()
    assert policy.decide([1], named.subgraph(["a", "b", "h"])).distribution.argmax() == 2


def test_an_offer_may_leave_labels_that_look_numbered():
    graph = FeedbackGraph(np.eye(3), labels=[5, 1, 0])
    decision = gb.SquareCBG(tied(0, 1, 0)).decide([1], graph, available=[1, 2])
    assert decision.distribution.argmax() == 1


def test_zeros_and_ones_are_no_offer():
    with pytest.raises(InputError, match="True and False"):
        gb.Uniform(3).decide([], np.eye(3), available=[0, 1, 1])
    mask = pd.Series({2: True, 0: False, 1: False})
    assert gb.Uniform(3).decide([], np.eye(3), available=mask).action == 2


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

    assert favourites(ties="first") == {min(leaders)}
    assert favourites() == leaders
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


@pytest.mark.parametrize("ties", ["first", "random"])
def test_one_of_several_optimal_sets_is_picked_for_the_whole_run(ties):
    def explored(policy, graph):
        shares = [policy.decide([1], graph).distribution for _ in range(3)]
        (members,) = {tuple(np.flatnonzero(p > p.min())) for p in shares}
        return members

    twins = FeedbackGraph(np.outer([1, 1, 0, 0], np.ones(4)))
    keys = {"option": 2, "elimination": False, "ties": ties}
    covers, hubs = set(), set()
    for seed in range(12):
        policy = gb.AdaCBG(tied(1, 0, 0, 0), 8, seed=seed, **keys)
        covers.add(explored(policy, families.cliques(4, 2))[-1])
        hubs.add(explored(gb.Exp3G(twins, 8, ties=ties, seed=seed), twins))
    assert len(covers) == len(hubs) == (1 if ties == "first" else 2)


def test_functions_of_equal_loss_are_tried_in_a_random_order():
    def first_actions(**keys):
        oracle = gb.FiniteLinearClass(np.eye(3)[:, :, None])
        return {gb.Greedy(oracle, seed=s, **keys).decide([1], np.eye(3)).action for s in range(20)}

    assert (first_actions(), first_actions(ties="first")) == ({0, 1, 2}, {0})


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


def test_an_oracles_names_for_the_actions_are_held_against_the_graphs():
    rewards, ridge = pd.DataFrame({"b": [1.0], "a": [0.0]}), gb.Ridge(2, 1)
    ridge.update(np.ones((1, 1)), rewards)
    for oracle in ridge, gb.Predictor(lambda x: rewards, 2):
        assert gb.Greedy(oracle).decide([1], FeedbackGraph(np.eye(2), labels="ba")).action == 0
        for labels in "ab", "BA":
            with pytest.raises(InputError, match="oracle's actions are 'b', 'a'"):
                gb.Greedy(oracle).decide([1], FeedbackGraph(np.eye(2), labels=labels))


def test_a_policy_loads_only_policies_and_oracles():
    code = (
        "import sys; from graphbandit import AdaCBG; print(*sys.modules);"
        "import graphbandit.policies.registry; print(*sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    for line in done.stdout.splitlines():
        modules = [name.split(".") for name in line.split()]
        parts = {name[1] for name in modules if name[0] == "graphbandit" and len(name) > 1}
        assert parts == {"policies", "oracles", "arguments", "arrays"}
        heavy = {"sklearn", "pandas", "networkx", "matplotlib", "cvxpy", "joblib"}
        assert heavy.isdisjoint(name[0] for name in modules)


def test_tied_actions_are_drawn_as_often_as_the_decision_says():
    policy, graph = gb.Greedy(tied(1, 0, 1, 1), seed=0), families.bandit(4)
    counts = np.bincount([policy.decide([1], graph).action for _ in range(900)])
    assert counts / 900 == pytest.approx([1 / 3, 0, 1 / 3, 1 / 3], abs=0.05)
