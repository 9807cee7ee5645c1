"""AdaCB.G, Algorithm 5 of Gong and Zhang (arXiv 2308.15107), and its two special cases.

Line numbers in comments are the paper's.
"""

from typing import Literal, Self

import numpy as np

import graphopt
from graphopt import FeedbackGraph, InputError
from graphopt.core.scalars import choice, flag, integer, positive, real
from graphopt.core.vectors import shuffled

from ..arrays import EVERY, Among, Floats, Integers, Mask
from ..oracles.oracle import ConfidenceOracle, Oracle, require
from .decisions import Choices
from .epochs import Constants, Epochs
from .inputs import permuted
from .oracle_policy import OraclePolicy
from .rows import one_hot

_PRESETS = {"paper": (1.0, 1.0), "practical": (100.0, 0.002)}  # eta and beta_scale.
_METHODS = {"1": "greedy", "2": "lp", "weighted-lp": "weighted-lp"}


class AdaCB(OraclePolicy):
    """Inverse gap weighting over the actions that may still be best, with no exploration set.

    Parameters
    ----------
    oracle
        The policy works on a copy. Elimination needs a finite class or a ridge oracle.
    horizon
        The planned number of rounds. Past it, the horizon doubles with each further epoch.
    preset
        ``"paper"`` is ``eta=1, beta_scale=1``. ``"practical"`` is ``eta=100, beta_scale=0.002``,
        which explores far less and has no guarantee.
    eta, beta_scale
        Override the preset. Gamma grows as ``sqrt(eta)``, and ``beta_scale`` multiplies the
        confidence radius.
    delta
        The probability of failure that the radius allows.
    reward_scale
        The policy acts as if rewards were divided by this. They are never clipped.
    elimination
        Without it every action stays a candidate, and lambda is 1.
    side_observations
        Without them only the played action's reward is learnt from.
    ties
        Equal estimates are ranked at ``"random"``, or by position (``"first"``) as in the paper.
    seed
        Fixes the policy's draws.

    Examples
    --------
    >>> from graphbandit import Ridge
    >>> policy = AdaCB(Ridge(actions=4, dimension=1), horizon=100, seed=0)
    >>> policy.decide([1.0], graphopt.families.star(4)).distribution
    array([0.25, 0.25, 0.25, 0.25])
    """

    def __init__(
        self,
        oracle: Oracle,
        horizon: int,
        *,
        preset: str = "paper",
        eta: float | None = None,
        beta_scale: float | None = None,
        delta: float = 0.1,
        reward_scale: float = 1.0,
        elimination: bool = True,
        side_observations: bool = True,
        ties: str = "random",
        seed: int | None = None,
    ) -> None:
        super().__init__(oracle, side_observations, seed, ties)
        usual_eta, usual_beta = _PRESETS[choice(preset, "preset", _PRESETS)]
        constants = Constants(
            horizon=integer(horizon, "horizon"),
            eta=positive(usual_eta if eta is None else eta, "eta"),
            beta_scale=real(usual_beta if beta_scale is None else beta_scale, "beta_scale", 0),
            delta=real(positive(delta, "delta"), "delta", 0, 1),
            reward_scale=real(reward_scale, "reward_scale", 1e-100, 1e100),
            elimination=flag(elimination, "elimination"),
        )
        if elimination:
            need = "elimination must be switched off, or have a finite class or a ridge oracle"
            require(oracle, ConfidenceOracle, need)
        self._epochs = Epochs(self._oracle, constants)

    def fork(self) -> Self:
        epochs, twin = self._epochs.fork(), super().fork()
        twin._epochs = epochs
        return twin

    def _choose(self, contexts: Floats, graph: FeedbackGraph, available: Among) -> Choices:
        epoch = self._epochs
        epoch.enter(contexts)  # Lines 1 to 7.
        rewards = self._offered(epoch.fit.predict(contexts), contexts, available)
        candidates, counts = epoch.candidates(contexts, available)  # Line 10.
        best = self._best(rewards)
        sets = one_hot(best, len(graph))  # Line 12. It stays in the set, candidate or not.
        unsettled = counts > 1  # Line 11.
        count = np.count_nonzero(unsettled)
        if count == 0:  # There is nothing to weigh in any round.
            self._rng.random(len(contexts))  # One draw a round, however the rounds are batched.
            return Choices(best, sets.astype(np.float64), counts, counts, epoch.gamma(counts))
        gaps = self._gaps(rewards, best)
        rows = EVERY if count == len(contexts) else unsettled  # Line 13.
        sets[rows] |= self._explore(graph, gaps[rows], candidates[rows], counts[rows])
        sizes = sets.sum(axis=1)
        gamma = epoch.gamma(sizes)  # Line 17.
        distributions = graphopt.inverse_gap_weights(gaps, gamma, support=sets)  # Line 18.
        return Choices(self._draw(distributions), distributions, counts, sizes, gamma)  # Line 19.

    def _explore(
        self, graph: FeedbackGraph, gaps: Floats, candidates: Mask, counts: Integers
    ) -> Mask:
        """Lines 14 to 16, which without a graph leave the candidates."""
        return candidates

    def _observe(self, contexts: Floats, choices: Choices, rewards: Floats, seen: Mask) -> None:
        self._epochs.learn(contexts, *self._usable(choices, rewards, seen))  # Line 20.

    def _estimates(self, contexts: Floats) -> Floats:
        self._epochs.update_oracle()
        return super()._estimates(contexts)

    def _batch_limit(self) -> int:
        return self._epochs.steady_rounds()

    def _advance(self, contexts: Floats) -> None:
        self._epochs.enter(contexts)

    def _reindex(self, sources: Integers) -> None:
        self._epochs.reindex(sources)
        self._oracle = self._epochs.oracle
        self._context_shape = self._oracle.context_shape or self._context_shape


class AdaCBG(AdaCB):
    """AdaCB that explores only a small set of actions, from which the candidates can be seen.

    The graph must be 0/1 with all its self-loops. The other parameters are those of `AdaCB`.

    Parameters
    ----------
    option
        1 is the greedy set (Algorithm 2), 2 the rounded LP (Algorithm 3), and ``"weighted-lp"``
        the rounded LP over the candidates, in which an action costs more as its gap grows.
    repair
        Complete a rounded set greedily where it leaves a candidate unseen.

    Examples
    --------
    >>> from graphbandit import Ridge
    >>> policy = AdaCBG(Ridge(actions=4, dimension=1), horizon=100, option=1, ties="first")
    >>> decision = policy.decide([1.0], graphopt.families.cliques(4, 2))
    >>> decision.distribution
    array([0.5, 0. , 0.5, 0. ])
    >>> policy.learn(decision, {2: 0.7, 3: 0.1})
    """

    def __init__(
        self,
        oracle: Oracle,
        horizon: int,
        *,
        option: Literal[1, 2, "weighted-lp"] = 1,
        repair: bool = False,
        preset: str = "paper",
        eta: float | None = None,
        beta_scale: float | None = None,
        delta: float = 0.1,
        reward_scale: float = 1.0,
        elimination: bool = True,
        side_observations: bool = True,
        ties: str = "random",
        seed: int | None = None,
    ) -> None:
        super().__init__(
            oracle,
            horizon,
            preset=preset,
            eta=eta,
            beta_scale=beta_scale,
            delta=delta,
            reward_scale=reward_scale,
            elimination=elimination,
            side_observations=side_observations,
            ties=ties,
            seed=seed,
        )
        self._method = _METHODS[choice(str(option), "option", _METHODS)]
        self._repair = flag(repair, "repair")
        self._rounding_rng, self._order_rng = self._rng.spawn(2)
        self._tie_key = self._draw_tie_key()

    def _choose(self, contexts: Floats, graph: FeedbackGraph, available: Among) -> Choices:
        if not graph.binary or graph.self_loop_count < len(graph):
            fault = "lacks some self-loops" if graph.binary else "has edge probabilities"
            raise InputError(
                f"AdaCB.G needs a 0/1 graph with all its self-loops, but this one {fault}; "
                "use SquareCB.G (squarecb-g)"
            )
        return super()._choose(contexts, graph, available)

    def _explore(
        self, graph: FeedbackGraph, gaps: Floats, candidates: Mask, counts: Integers
    ) -> Mask:
        if self._tie_rng is not None:  # Equal gaps take a random order, and the best's stays 0.
            gaps = gaps * (1 + 1e-9 * self._order_rng.random(gaps.shape))
        if self._method == "greedy":
            # Its set holds only candidates and the best action, so lines 15 and 16 could only
            # enlarge it, and past alpha.
            return self._sets(graph, gaps, candidates)
        if self._tie_key is None:
            sets = self._sets(graph, gaps, candidates)
        else:  # The LP's vertex is the same in every round, but is picked at random.
            graph, old = permuted(graph, self._tie_key)
            sets = np.empty(gaps.shape, np.bool_)
            sets[:, old] = self._sets(graph, gaps.take(old, 1), candidates.take(old, 1))
        np.copyto(sets, candidates, where=(sets.sum(axis=1) >= counts)[:, None])  # Lines 15 and 16.
        return sets

    def _sets(self, graph: FeedbackGraph, gaps: Floats, candidates: Mask) -> Mask:
        """Line 14."""
        if shuffled(graph):  # The solver would not know that the arrays follow its labels.
            graph = FeedbackGraph(graph.to_sparse())
        return graphopt.exploration_sets(
            graph,
            gaps,
            method=self._method,
            candidates=candidates,
            repair=self._repair,
            rng=self._rounding_rng,
        )


class FALCON(AdaCB):
    """Inverse gap weighting over all actions, with a fit that is renewed each epoch.

    It is `AdaCB` without elimination, has its parameters, and ignores the graph.

    Examples
    --------
    >>> from graphbandit import Ridge
    >>> FALCON(Ridge(actions=2, dimension=1), horizon=100).decide([1.0], np.eye(2)).probability
    0.5
    """

    def __init__(
        self,
        oracle: Oracle,
        horizon: int,
        *,
        preset: str = "paper",
        eta: float | None = None,
        delta: float = 0.1,
        reward_scale: float = 1.0,
        side_observations: bool = False,
        ties: str = "random",
        seed: int | None = None,
    ) -> None:
        super().__init__(
            oracle,
            horizon,
            preset=preset,
            eta=eta,
            delta=delta,
            reward_scale=reward_scale,
            elimination=False,
            side_observations=side_observations,
            ties=ties,
            seed=seed,
        )
