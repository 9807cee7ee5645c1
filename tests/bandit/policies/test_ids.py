"""IDS against its formulas, and what it should make of graphs, units, delays and change."""

import pickle

import numpy as np
import pytest
from scipy import sparse, stats
from sklearn.linear_model import LinearRegression

import graphbandit as gb
import graphopt
from graphbandit.oracles.product import ProductClass
from graphopt import FeedbackGraph, InputError, families

K, D, N = 6, 2, 30
RNG = np.random.default_rng(0)
WEIGHTS = 0.3 * RNG.standard_normal((40, K, D))
X, QUERIES = RNG.standard_normal((2, N, D))
PHI = RNG.standard_normal((2, N, K, D))
SEEN = RNG.random((N, K)) < np.linspace(0.1, 0.9, K)
Y = (X @ WEIGHTS[0].T + RNG.standard_normal((N, K)) * np.linspace(3, 0.5, K)) * SEEN
SCALE = (Y**2).sum() / SEEN.sum()
GRAPH = np.eye(K) + np.triu(RNG.random((K, K)) * (RNG.random((K, K)) < 0.5), 1)


def ridge_fit(rows, targets):
    inverse = np.linalg.inv(rows.T @ rows + np.eye(D))
    weights = inverse @ rows.T @ targets
    return weights, inverse, ((rows @ weights - targets) ** 2).sum() + weights @ weights


def normal(means, u, variances):
    """Excesses for gaps of these variances, widened by a fifth, and their norm."""
    rivals = np.arange(len(means)) != means.argmax()
    d, e = 1.2 * np.sqrt(variances[rivals]), np.zeros(len(means))
    z = (means.max() - means[rivals]) / d
    e[rivals] = d * (stats.norm.pdf(z) - z * stats.norm.sf(z))
    return means, u, e, np.linalg.norm(e)


def ridge_recipe(x, among):
    fits = [ridge_fit(X[s], Y[s, a]) for a, s in enumerate(SEEN.T)]
    w, inverses, S = map(np.array, zip(*fits, strict=True))
    v = np.maximum((S + SCALE) / (SEEN.sum(axis=0) + 1), (S.sum() + SCALE) / (SEEN.sum() + 1))
    m, u, v = (w @ x)[among], (inverses @ x @ x)[among], v[among]
    return normal(m, u, v * u + (v * u)[m.argmax()])


def joint_recipe(phi, among):
    (w, inverse, S), phi = ridge_fit(PHI[0][SEEN], Y[SEEN]), phi[among]
    apart, v = phi - phi[(phi @ w).argmax()], (S + SCALE) / (SEEN.sum() + 1)
    return normal(phi @ w, np.diag(phi @ inverse @ phi.T), v * np.diag(apart @ inverse @ apart.T))


def finite_recipe(x, among):
    L = np.array([((X @ w.T - Y)[SEEN] ** 2).sum() for w in WEIGHTS])
    w = np.exp((L.min() - L) / (2 * (L.min() + SCALE) / (SEEN.sum() + 1)))
    f, w = (WEIGHTS @ x)[:, among], w / w.sum()
    m = w @ f
    e = w @ np.maximum(f - f[:, [m.argmax()]], 0)
    return m, w @ (f - m) ** 2, e, e.sum()


def played(graph, m, u, e, shortfall):
    b, r = m.argmax(), u / (u + u[m.argmax()])
    r[b] = e @ (1 - r) / e.sum()
    problem = {"regrets": shortfall + m[b] - m, "gains": u * np.minimum(r, 4 * r**3)}
    return graphopt.minimize_information_ratio(graph, **problem).probabilities


def listed_class():
    return gb.FiniteClass([lambda x, w=w: x @ w.T for w in WEIGHTS], K)


class OwnRidge(gb.Ridge):
    """A subclass is asked for its own beliefs."""


class OwnJointRidge(gb.JointRidge):
    pass


@pytest.mark.parametrize("ties", ["first", "random"])
@pytest.mark.parametrize("available", [None, [0, 2, 3, 5]])
@pytest.mark.parametrize(
    ("build", "recipe", "contexts", "queries"),
    [
        (lambda: OwnRidge(K, D), ridge_recipe, X, QUERIES),
        (lambda: OwnJointRidge(K, D), joint_recipe, *PHI),
        (lambda: gb.FiniteLinearClass(WEIGHTS), finite_recipe, X, QUERIES),
        (listed_class, finite_recipe, X, QUERIES),
    ],
    ids=["ridge", "joint", "linear class", "listed class"],
)
def test_an_oracles_own_belief_sets_the_play(build, recipe, contexts, queries, available, ties):
    oracle, among, mixed = build(), available or list(range(K)), 0
    oracle.update(contexts[:20], Y[:20], SEEN[:20])
    policy = gb.IDS(oracle, ties=ties, seed=0)
    pending = [policy.decide(context, GRAPH) for context in contexts[20:]]
    for t in reversed(range(20, N)):  # Late, and out of order.
        policy.learn(pending[t - 20], {a: Y[t, a] for a in np.flatnonzero(SEEN[t]).tolist()})
    for query in queries:
        decision, right = policy.decide(query, GRAPH, available=available), np.zeros(K)
        right[among] = played(GRAPH[np.ix_(among, among)], *recipe(query, among))
        assert decision.distribution == pytest.approx(right, abs=1e-7)
        assert decision.probability == decision.distribution[decision.action] > 0
        mixed += np.count_nonzero(right) == 2
    assert mixed


def test_actions_are_drawn_as_often_as_the_decision_says():
    policy, graph = gb.IDS(gb.Ridge(2, 1), seed=0), families.apple_tasting()
    for _ in range(35):
        policy.learn(policy.decide([1.0], graph), {0: 0.0, 1: 1.0})
    decisions = [policy.fork().decide([1.0], graph) for _ in range(500)]
    assert len({decision.distribution[1] for decision in decisions}) == 1
    assert 0.6 < decisions[0].distribution[1] < 0.95
    share = np.mean([decision.action for decision in decisions])
    assert share == pytest.approx(decisions[0].distribution[1], abs=0.06)


def test_a_product_class_believes_as_its_block_does():
    product, block = ProductClass([gb.FiniteLinearClass(WEIGHTS)] * 2, D), listed_class()
    product.update(np.c_[0 * X, X], Y, SEEN)
    block.update(X, Y, SEEN)
    for got, right in zip(product.belief([0, 0, 1, 2]), block.belief([1, 2]), strict=True):
        assert got == pytest.approx(right)


def play(policy, graph, rewards):
    actions, matrix = [], graph.to_dense()
    for row in rewards:
        decision = policy.decide([1.0], graph)
        policy.learn(decision, {a: row[a] for a in matrix[decision.action].nonzero()[0].tolist()})
        actions.append(decision.action)
    return np.array(actions)


def test_the_unit_of_the_rewards_changes_nothing():
    rewards, graph = RNG.normal(np.linspace(0.3, 0.7, K), 0.5, (200, K)), families.cliques(K, 3)
    runs = [play(gb.IDS(gb.Ridge(K, 1), seed=0), graph, rewards * u) for u in (1, 2**40, 2**-40)]
    assert np.array_equal(runs[0], runs[1])
    assert np.array_equal(runs[0], runs[2])


def test_a_hub_that_pays_nothing_is_played_for_what_it_shows():
    means = np.r_[0, np.full(18, 0.5), 0.9]
    rewards, graph = np.random.default_rng(0).normal(means, 0.5, (300, 20)), families.star(20)
    seeing, blind = (
        play(gb.IDS(gb.Ridge(20, 1), side_observations=side, seed=0), graph, rewards)
        for side in (True, False)
    )
    assert np.count_nonzero(seeing == 0) >= 8 > np.count_nonzero(blind == 0)
    assert (seeing[-100:] == 19).mean() > 0.9
    assert means[seeing].sum() > means[blind].sum()


def test_a_lucky_leader_that_reveals_only_its_rivals_is_checked():
    """Its 100 rewards average 0.7, two sds above the best rival, and the rivals have 2,000 each."""
    rewards = np.tile([[-0.5], [0.5]], (1000, 10)) + np.r_[0.7, 0.6, np.full(8, 0.5)]
    rewards[100:, 0] = np.nan
    oracle = gb.Ridge(10, 1)
    oracle.update(np.ones((2000, 1)), rewards)
    distribution = gb.IDS(oracle).decide([1.0], families.cops_and_robbers(10)).distribution
    assert distribution[0] > 0.9
    assert distribution[1] > 0.01


@pytest.mark.parametrize(
    ("oracle", "tied"),
    [(gb.Ridge(4, 1), {0, 1, 2, 3}), (gb.FiniteLinearClass([[[0], [1], [1], [1]]]), {1, 2, 3})],
)
@pytest.mark.parametrize("graph", [np.eye(4), np.ones((4, 4))], ids=["bandit", "complete"])
def test_ties_go_to_the_first_or_to_any(oracle, tied, graph):
    for ties, right in ("first", {min(tied)}), ("random", tied):
        policy = gb.IDS(oracle, ties=ties, seed=0)
        made = [policy.fork().decide([1.0], graph) for _ in range(40)]
        assert {
            decision.distribution.argmax() if ties == "first" else decision.action
            for decision in made
        } == right


def test_a_settled_question_is_not_explored():
    policy = gb.IDS(gb.FiniteLinearClass([[[0], [1], [0]], [[0], [1], [0.5]]]))
    assert policy.decide([1.0], np.eye(3)).distribution.tolist() == [0, 1, 0]
    assert gb.IDS(gb.Ridge(1, 1)).decide([1.0], [[1]]).probability == 1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("context", [1e-160, 1.0, 1e150])
@pytest.mark.parametrize("reward", [0.0, 1e-170, -1e100])
def test_extreme_numbers_still_give_a_distribution(context, reward):
    for oracle in (gb.Ridge(3, 1), gb.FiniteLinearClass(WEIGHTS[:, :3, :1])):
        policy = gb.IDS(oracle, seed=0)
        for _ in range(5):
            decision = policy.decide([context], np.eye(3))
            assert decision.distribution.sum() == pytest.approx(1)
            policy.learn(decision, {decision.action: reward})


def test_a_large_sparse_graph_stays_sparse():
    size = 300_000
    graph = FeedbackGraph(sparse.eye_array(size) + sparse.eye_array(size, k=1))
    policy = gb.IDS(gb.Ridge(size, 1), seed=0)
    policy.learn(policy.decide([1.0], graph), {0: -1.0, 1: -1.0})
    assert policy.decide([1.0], graph).action >= 2


def test_a_pickled_policy_goes_on_identically_and_takes_a_new_action():
    rewards, graph = RNG.normal(np.linspace(0, 1, K), 0.5, (120, K)), families.star(K)
    policy = gb.IDS(gb.Ridge(K, 1), seed=0)
    play(policy, graph, rewards[:60])
    twin = pickle.loads(pickle.dumps(policy))
    assert np.array_equal(play(policy, graph, rewards[60:]), play(twin, graph, rewards[60:]))
    policy.reindex([K - 1, None])
    assert policy.decide([1.0], np.eye(2)).distribution[1] > 0


def test_what_cannot_be_learnt_is_refused():
    with pytest.raises(InputError, match="nothing reveals 1"):
        gb.IDS(gb.Ridge(2, 1)).decide([1.0], [[1, 0], [1, 0]])
    with pytest.raises(InputError, match="reveals 1 while side_observations is off"):
        gb.IDS(gb.Ridge(2, 1), side_observations=False).decide([1.0], families.apple_tasting())
    with pytest.raises(InputError, match="lacks belief"):
        gb.IDS(gb.Regressor(LinearRegression(), 2))
    shipping = gb.IDS(gb.Ridge(2, 1)).decide([1.0], families.apple_tasting(), available=[1])
    assert shipping.action == 1
