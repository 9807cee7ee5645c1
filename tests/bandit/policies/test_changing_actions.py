"""Rounds on some of the actions, actions that come and go, and rounds from a log."""

import numpy as np
import pytest

import graphbandit as gb
from graphopt import FeedbackGraph, InputError, families

GRAPH, OFFER = families.star(5), [0, 2, 3]
TRUTH = np.array([0.1, 0.9, 0.3, 0.6, 0.8])


def taught(actions):
    oracle = gb.Ridge(len(actions), 1)
    oracle.update(
        np.ones((9, 1)), np.tile(TRUTH[actions], (9, 1)), np.ones((9, len(actions)), bool)
    )
    return oracle


KINDS = {
    "greedy": gb.Greedy,
    "linucb": gb.LinUCB,
    "squarecb": gb.SquareCB,
    "squarecb-g": gb.SquareCBG,
    "uniform": lambda oracle: gb.Uniform(oracle.actions),
    "adacb-g": lambda oracle: gb.AdaCBG(oracle, 64, option=2, seed=0),
}


@pytest.mark.parametrize("build", KINDS.values(), ids=KINDS)
@pytest.mark.parametrize("available", [[3, 0, 2], {0, 2, 3}, np.isin(range(5), OFFER)], ids=repr)
def test_a_round_on_some_actions_is_a_round_on_the_graph_among_them(build, available):
    decision = build(taught(range(5))).decide([1], GRAPH, available=available)
    expected = np.zeros(5)
    expected[OFFER] = build(taught(OFFER)).decide([1], families.star(3)).distribution
    assert decision.distribution == pytest.approx(expected)
    assert decision.probability == decision.distribution[decision.action] > 0


def test_the_offer_may_change_each_round():
    for policy in gb.Thompson(taught(range(5)), noise=0.01), gb.SquareCBG(taught(range(5))):
        for offer in [0, 2], [3], [2, 4], [1, 2, 3]:
            assert policy.decide([1], GRAPH, available=offer).action in offer


def test_elimination_spares_the_rest_when_the_best_is_not_on_offer():
    policy = gb.AdaCB(gb.FiniteLinearClass(TRUTH[None, :, None]), 8)
    assert policy.decide([1], GRAPH, available=[1, 2]).distribution.tolist() == [0, 1, 0, 0, 0]
    assert policy.decide([1], GRAPH, available=[0, 2]).distribution.tolist() == [0.5, 0, 0.5, 0, 0]


@pytest.mark.parametrize("available", [[], [5], [-1], [0.5], "ab", 1, [True], [[0], [1, 2]]])
def test_a_bad_offer_is_refused(available):
    with pytest.raises(InputError, match="available"):
        gb.Uniform(5).decide([1], GRAPH, available=available)


@pytest.mark.parametrize(
    "build", [gb.SquareCB, lambda oracle: gb.AdaCB(oracle, 64, preset="practical")]
)
def test_recalled_rounds_rebuild_the_schedule(build):
    live, rebuilt = build(gb.Ridge(5, 1)), build(gb.Ridge(5, 1))
    for x in np.random.default_rng(0).random((20, 1)):
        decision = live.decide(x, GRAPH)
        rewards = {decision.action: TRUTH[decision.action]}
        live.learn(decision, rewards)
        rebuilt.learn(rebuilt.recall(x, decision.action), rewards)
    expected = live.decide([1], GRAPH).distribution
    assert np.ptp(expected) > 0.01
    assert rebuilt.decide([1], GRAPH).distribution == pytest.approx(expected)
    with pytest.raises(InputError, match="action"):
        rebuilt.recall([1], 5)


class Means:
    """An oracle of the user's own whose actions can change."""

    context_shape, log_size = None, 1.0

    def __init__(self, means):
        self.means, self.actions = np.array(means), len(means)

    def update(self, contexts, rewards, seen):
        pass

    def predict(self, contexts):
        return np.tile(self.means, (len(contexts), 1))

    def copy(self):
        return self

    def reindexed(self, sources):
        return Means(np.where(sources < 0, 0.0, self.means[sources]))


@pytest.mark.parametrize("build", [gb.SquareCB, gb.SquareCBG, lambda o: gb.FALCON(o, 64)])
def test_actions_come_and_go(build):
    policy, twin = build(Means(TRUTH)), build(Means([0.8, 0.0, 0.1]))
    for _ in range(9):
        policy.decide([1], FeedbackGraph(np.eye(5), labels="abcde"))
        twin.decide([1], np.eye(3))
    for sources in ([], [0, 0], [5], "ab", 3):
        with pytest.raises(InputError, match="sources"):
            policy.reindex(sources)
    policy.reindex([4, None, 0])
    expected = twin.decide([1], np.eye(3)).distribution
    assert policy.decide([1], np.eye(3)).distribution == pytest.approx(expected, abs=1e-2)


def test_a_finite_class_fixes_the_actions():
    policy = gb.Greedy(gb.FiniteClass([lambda x: x * TRUTH], 5))
    with pytest.raises(InputError, match="actions"):
        policy.reindex([0, 1])
    assert policy.decide([1], GRAPH).action == 1


def test_gamma_follows_the_size_of_a_model_that_has_grown():
    grown, born = (gb.FALCON(gb.Ridge(size, 1), horizon=64) for size in (2, 5))
    grown.reindex([0, 1, None, None, None])
    for policy in grown, born:
        for _ in range(8):
            policy.learn(policy.recall([1], 0), {0: 1.0})
    right = born.decide([1], np.eye(5)).distribution
    assert right[0] > 0.2
    assert grown.decide([1], np.eye(5)).distribution == pytest.approx(right)


@pytest.mark.parametrize("labels", [[1, 9, 0], ["1", "9", "0"]])
@pytest.mark.parametrize("build", [gb.SquareCBG, lambda o: gb.AdaCBG(o, 64, elimination=False)])
def test_an_offer_whose_labels_are_numbers_out_of_order_goes_by_position(build, labels):
    named, bare = (
        build(Means([0.9, 0.5, 0.1])).decide([1], graph, available=[0, 2]).distribution
        for graph in (FeedbackGraph(np.eye(3), labels=labels), np.eye(3))
    )
    assert named == pytest.approx(bare)
