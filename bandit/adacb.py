"""AdaCB.G, Algorithm 5 of Gong and Zhang (arXiv 2308.15107), and its two special cases.

Epoch m is the rounds ``tau_{m-1} + 1 .. tau_m``, where ``tau_m = 2^m`` and ``tau_0 = 0``, and
``t_m`` is its middle. Line numbers in comments are the paper's.
"""

import math
import sys
from collections.abc import Sequence
from typing import Any, Literal, cast

import numpy as np

import graphopt
from graphopt import FeedbackGraph, InputError

from .arguments import choice, flag, integer, positive, real
from .arrays import Floats, Integers, Mask
from .oracle import ConfidenceOracle, Oracle
from .policy import BatchPolicy, Choices, gaps_to_best, play_best, require

_PRESETS = {"paper": (1.0, 1.0), "practical": (100.0, 0.002)}  # eta and beta_scale.
_METHODS = {"1": "greedy", "2": "lp", "weighted-lp": "weighted-lp"}
_BACKLOG = 128  # Single rounds wait, since an oracle takes them far faster together.


class AdaCB(BatchPolicy):
    """Inverse gap weighting over the actions that may still be best, with no exploration set.

    Parameters
    ----------
    oracle
        The policy works on a copy. Elimination needs a finite class or a ridge oracle.
    horizon
        The planned number of rounds. Past it, the last epoch's fit and settings stay.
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
        seed: int | None = None,
    ) -> None:
        super().__init__(oracle, side_observations, seed)
        usual_eta, usual_beta = _PRESETS[choice(preset, "preset", _PRESETS)]
        self._eta = positive(usual_eta if eta is None else eta, "eta")
        self._beta_scale = real(usual_beta if beta_scale is None else beta_scale, "beta_scale", 0)
        self._delta = real(positive(delta, "delta"), "delta", 0, 1)
        self._reward_scale = real(reward_scale, "reward_scale", 1e-100, 1e100)
        self._epochs = max(1, (integer(horizon, "horizon") - 1).bit_length())  # ceil(log2 T)
        # log(2 |F| T^2 / delta)
        self._log_term = oracle.log_size + math.log(2 * int(horizon) ** 2) - math.log(delta)

        self._round, self._epoch, self._lambda = 0, 1, 1.0
        self._fit = self._oracle.copy()
        self._elimination = flag(elimination, "elimination")
        if elimination:
            need = "elimination must be switched off, or have a finite class or a ridge oracle"
            require(oracle, ConfidenceOracle, need)
        # F_m, and F_{m+1} from the middle of the epoch on. Both are None without elimination.
        self._plausible = self._snapshot() if elimination else None
        self._next_plausible: ConfidenceOracle | None = None
        self._disagreement = 1.0  # The share of contexts with several candidates under F_m.
        self._next_disagreements = 0
        self._unlearnt: list[tuple[Floats, Integers, Floats, Mask]] = []
        self._uncounted: list[Floats] = []

    def _choose(self, contexts: Floats, graph: FeedbackGraph) -> Choices:
        self._follow_schedule()
        rewards = self._fit.predict(contexts)
        candidates, counts = self._candidates(contexts)  # Line 10.
        self._advance(contexts)
        if counts.max() == 1:  # Lines 11 and 12 in every round: there is nothing to weigh.
            self._rng.random(len(contexts))  # One draw a round, however the rounds are batched.
            return Choices(*play_best(rewards), counts, counts, self._gamma(counts))
        gaps, best = gaps_to_best(rewards)
        support = self._support(graph, gaps, candidates, counts)
        support[np.arange(len(best)), best] = True  # The best action may not be a candidate.
        sizes = support.sum(axis=1)
        gamma = self._gamma(sizes)
        distributions = graphopt.inverse_gap_weights(gaps, gamma, support=support)  # Line 18.
        return Choices(self._draw(distributions), distributions, counts, sizes, gamma)

    def _observe(self, contexts: Floats, actions: Integers, rewards: Floats, seen: Mask) -> None:
        if self._epoch < self._epochs:  # No fit follows the last epoch.
            self._unlearnt.append((contexts, actions, rewards, seen))
            if len(contexts) > 1 or len(self._unlearnt) >= _BACKLOG:
                self._catch_up()

    def _support(
        self, graph: FeedbackGraph, gaps: Floats, candidates: Mask, counts: Integers
    ) -> Mask:
        """Lines 11 to 16, but for the best action."""
        if counts.min() > 1:
            return self._explore(graph, gaps, candidates, counts)
        support, rows = np.zeros_like(candidates), counts > 1
        support[rows] = self._explore(graph, gaps[rows], candidates[rows], counts[rows])
        return support

    def _explore(
        self, graph: FeedbackGraph, gaps: Floats, candidates: Mask, counts: Integers
    ) -> Mask:
        """Return the sets to explore, in rounds that have several candidates."""
        return candidates

    def _candidates(self, contexts: Floats) -> tuple[Mask, Integers]:
        if self._plausible is None:
            n, size = len(contexts), self._oracle.actions
            return np.ones((n, size), dtype=np.bool_), np.full(n, size)
        candidates = self._plausible.candidates(contexts, self._beta(self._epoch))
        return candidates, candidates.sum(axis=1)

    def _beta(self, m: int) -> float:
        """Line 3."""
        log_term = self._log_term + 2 * math.log(self._oracle.actions)
        return 16 * (self._epochs - m + 1) * log_term * self._beta_scale * self._reward_scale**2

    def _mu(self, m: int) -> float:
        """Line 4."""
        return 64 * math.log(4 * self._epochs / self._delta) / (_tau(m) - _tau(m - 1))

    def _gamma(self, sizes: Integers) -> Floats:
        """Line 17."""
        rate = self._eta * _tau(self._epoch - 1) / (2 * self._log_term)
        gamma: Floats = np.sqrt(sizes * rate) * (self._lambda / self._reward_scale)
        return gamma

    def _batch_limit(self) -> int:
        self._follow_schedule()
        if self._epoch == self._epochs:
            return sys.maxsize
        return (_middle if self._awaits_middle() else _tau)(self._epoch) - self._round

    def _awaits_middle(self) -> bool:
        return self._elimination and self._next_plausible is None

    def _follow_schedule(self) -> None:
        """Lines 5 to 7. They run as late as they can, so as to use all the feedback that came."""
        m = self._epoch
        if m < self._epochs and self._round == _tau(m):
            self._catch_up()
            self._epoch, self._fit = m + 1, self._oracle.copy()
            if self._elimination:
                before = self._disagreement + self._mu(m)
                self._disagreement = self._next_disagreements / (_tau(m) - _middle(m))
                self._lambda = (self._disagreement + self._mu(m + 1)) / math.sqrt(before)
                self._plausible, self._next_plausible = self._next_plausible, None
        elif m < self._epochs and self._round == _middle(m) and self._awaits_middle():
            self._catch_up()
            self._next_plausible, self._next_disagreements = self._snapshot(), 0

    def _advance(self, contexts: Floats) -> None:
        self._round += len(contexts)
        if self._next_plausible is not None:
            self._uncounted.append(contexts)
            if len(self._uncounted) >= _BACKLOG:
                self._catch_up()

    def _catch_up(self) -> None:
        """Pass waiting feedback to the oracle, and add waiting contexts to line 7's average."""
        if self._unlearnt:
            super()._observe(*map(_joined, zip(*self._unlearnt, strict=True)))
            self._unlearnt = []
        if self._uncounted and self._next_plausible is not None:
            beta = self._beta(self._epoch + 1)
            counts = self._next_plausible.candidates(_joined(self._uncounted), beta).sum(axis=1)
            self._next_disagreements += int(np.count_nonzero(counts > 1))
            self._uncounted = []

    def _snapshot(self) -> ConfidenceOracle:
        return cast(ConfidenceOracle, self._oracle).copy()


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
    >>> policy = AdaCBG(Ridge(actions=4, dimension=1), horizon=100, option=1, seed=0)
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
            seed=seed,
        )
        self._method = _METHODS[choice(str(option), "option", _METHODS)]
        self._repair = flag(repair, "repair")
        # A stream apart from the actions', so that the draws do not depend on the batch size.
        self._rounding_rng = self._rng.spawn(1)[0]

    def _choose(self, contexts: Floats, graph: FeedbackGraph) -> Choices:
        if not graph.binary or graph.self_loop_count < len(graph):
            fault = "lacks some self-loops" if graph.binary else "has edge probabilities"
            raise InputError(
                f"AdaCB.G needs a 0/1 graph with all its self-loops, but this one {fault}; "
                "use SquareCB.G (squarecb-g)"
            )
        return super()._choose(contexts, graph)

    def _explore(
        self, graph: FeedbackGraph, gaps: Floats, candidates: Mask, counts: Integers
    ) -> Mask:
        sets = graphopt.exploration_sets(  # Line 14.
            graph,
            gaps,
            method=self._method,
            candidates=candidates,
            repair=self._repair,
            rng=self._rounding_rng,
        )
        too_large = sets.sum(axis=1) >= counts  # Lines 15 and 16.
        np.copyto(sets, candidates, where=too_large[:, None])
        return sets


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
            seed=seed,
        )


def _joined(arrays: Sequence[Any]) -> Any:
    return np.concatenate(arrays) if len(arrays) > 1 else arrays[0]


def _tau(m: int) -> int:
    return 1 << m if m else 0


def _middle(m: int) -> int:
    return (_tau(m - 1) + _tau(m)) // 2
