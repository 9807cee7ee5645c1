"""What Algorithm 5 of Gong and Zhang works out once an epoch: its lines 1 to 7.

Epoch m is the rounds ``tau_{m-1} + 1 .. tau_m``, where ``tau_m = 2^m`` and ``tau_0 = 0``, and
``t_m`` is its middle. Its fit uses the data up to ``tau_{m-1}``. Its plausible functions ``F_m``
use the data up to ``t_{m-1}``, and the contexts in between measure how often they disagree.
When the last planned epoch is over, the horizon doubles, and there is one more.
"""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np

from ..arrays import EVERY, Among, Floats, Integers, Mask
from ..oracles.oracle import ConfidenceOracle, Oracle, reindexed
from ..oracles.regressor import Regressor

_BACKLOG = 128  # Single rounds wait, since an oracle takes them far faster together.


@dataclass(frozen=True)
class Constants:
    """The algorithm's inputs, already validated."""

    horizon: int
    eta: float
    beta_scale: float
    delta: float
    reward_scale: float
    elimination: bool


class Epochs:
    """The current epoch's ``fit``, candidates and gamma, and the data for the next one's."""

    def __init__(self, oracle: Oracle, constants: Constants) -> None:
        self._oracle, self._constants = oracle, constants
        self._count = max(1, (constants.horizon - 1).bit_length())  # ceil(log2 T)
        self._log_term = (  # log(2 |F| T^2 / delta)
            oracle.log_size + math.log(2 * constants.horizon**2) - math.log(constants.delta)
        )
        self._round, self._m, self._lambda = 0, 1, 1.0
        self._unlearnt: list[tuple[Floats, Floats, Mask]] = []
        self._uncounted: list[Floats] = []
        self.fit = oracle.copy()
        # F_m, and F_{m+1} from the middle of the epoch on. Both are None without elimination.
        self._plausible = self._snapshot() if constants.elimination else None
        self._next_plausible: ConfidenceOracle | None = None
        self._disagreement = 1.0  # The share of contexts with several candidates under F_m.
        self._next_disagreements = 0

    @property
    def oracle(self) -> Oracle:
        """The oracle that learns, of which each epoch's fit is a copy."""
        return self._oracle

    def fork(self) -> Self:
        """Return a twin that can `enter` one round and leave this schedule alone."""
        self._follow_schedule()  # What is due is done once, and not in each twin.
        twin = copy.copy(self)
        twin._uncounted = self._uncounted.copy()
        return twin

    def steady_rounds(self) -> int:
        """Return the number of coming rounds that need none of each other's feedback."""
        self._follow_schedule()
        return (_middle if self._awaits_middle() else _tau)(self._m) - self._round

    def enter(self, contexts: Floats) -> None:
        """Begin at most `steady_rounds` rounds."""
        self._follow_schedule()
        self._round += len(contexts)
        if self._next_plausible is not None:
            self._uncounted.append(contexts)
            if len(contexts) > 1 or len(self._uncounted) >= _BACKLOG:
                self._count_disagreements(self._next_plausible)

    def learn(self, contexts: Floats, rewards: Floats, seen: Mask) -> None:
        """Keep feedback for the fits to come."""
        if isinstance(self._oracle, Regressor):  # It may refuse a reward, and must do so now.
            self._oracle.update(contexts, rewards, seen)
            return
        self._unlearnt.append((contexts, rewards, seen))
        if len(contexts) > 1 or len(self._unlearnt) >= _BACKLOG:
            self.update_oracle()

    def candidates(self, contexts: Floats, available: Among) -> tuple[Mask, Integers]:
        """Return ``A(x; F_m)`` among the available actions for each context, and its size."""
        if self._plausible is None:
            size = self._oracle.actions if isinstance(available, slice) else len(available)
            return np.ones((len(contexts), size), dtype=np.bool_), np.full(len(contexts), size)
        candidates = self._plausible.candidates(contexts, self._beta(self._m))
        if available is not EVERY:
            # Where the best may be an action that is not on offer, any other may be next best.
            absent = np.delete(candidates, available, axis=1).any(axis=1, keepdims=True)
            candidates = candidates[:, available] | absent
        return candidates, candidates.sum(axis=1)

    def reindex(self, sources: Integers) -> None:
        """Carry every fit over to other actions."""
        self.update_oracle()
        fits = self._oracle, self.fit, self._plausible, self._next_plausible
        moved: list[Any] = [None if fit is None else reindexed(fit, sources) for fit in fits]
        if self._next_plausible is not None:
            self._count_disagreements(self._next_plausible)
        self._log_term += moved[0].log_size - self._oracle.log_size
        self._oracle, self.fit, self._plausible, self._next_plausible = moved

    def gamma(self, sizes: Integers) -> Floats:
        """Line 17, for exploration sets of these sizes."""
        rate = self._constants.eta * _tau(self._m - 1) / (2 * self._log_term)
        gamma: Floats = np.sqrt(sizes * rate) * (self._lambda / self._constants.reward_scale)
        return gamma

    def _beta(self, m: int) -> float:
        """Line 3."""
        scale = self._constants.beta_scale * self._constants.reward_scale**2
        log_term = self._log_term + 2 * math.log(self._oracle.actions)
        return 16 * max(self._count - m + 1, 1) * log_term * scale

    def _mu(self, m: int) -> float:
        """Line 4."""
        return 64 * math.log(4 * self._count / self._constants.delta) / (_tau(m) - _tau(m - 1))

    def _awaits_middle(self) -> bool:
        return self._constants.elimination and self._next_plausible is None

    def _follow_schedule(self) -> None:
        """Fit as late as possible, so as to use all the feedback that has come."""
        while self._round >= _tau(self._m):
            self._begin_next_epoch()
        if self._round >= _middle(self._m) and self._awaits_middle():
            self._next_plausible, self._next_disagreements = self._snapshot(), 0  # Line 6.

    def _double_horizon(self) -> None:
        self._count += 1
        horizon = _tau(self._count)
        self._log_term += 2 * math.log(horizon / self._constants.horizon)
        self._constants = replace(self._constants, horizon=horizon)

    def _begin_next_epoch(self) -> None:
        m = self._m
        self.update_oracle()
        self.fit = self._oracle.copy()  # Line 5.
        if self._next_plausible is not None:
            self._count_disagreements(self._next_plausible)
            before = self._disagreement + self._mu(m)
            self._disagreement = self._next_disagreements / (_tau(m) - _middle(m))
            self._lambda = (self._disagreement + self._mu(m + 1)) / math.sqrt(before)  # Line 7.
            self._plausible, self._next_plausible = self._next_plausible, None
        if m == self._count:
            self._double_horizon()
        self._m = m + 1

    def _snapshot(self) -> ConfidenceOracle:
        self.update_oracle()
        return cast(ConfidenceOracle, self._oracle).copy()

    def update_oracle(self) -> None:
        """Hand the oracle the feedback that waits."""
        if self._unlearnt:
            self._oracle.update(*map(_joined, zip(*self._unlearnt, strict=True)))
            self._unlearnt = []

    def _count_disagreements(self, plausible: ConfidenceOracle) -> None:
        if self._uncounted:
            candidates = plausible.candidates(_joined(self._uncounted), self._beta(self._m + 1))
            self._next_disagreements += int(np.count_nonzero(candidates.sum(axis=1) > 1))
            self._uncounted = []


def _tau(m: int) -> int:
    return 1 << m if m else 0


def _middle(m: int) -> int:
    return (_tau(m - 1) + _tau(m)) // 2


def _joined(arrays: Sequence[Any]) -> Any:
    return np.concatenate(arrays) if len(arrays) > 1 else arrays[0]
