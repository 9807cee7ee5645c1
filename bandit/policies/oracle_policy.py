"""What the policies share that learn through a regression oracle."""

import math

import numpy as np

from graphopt import InputError
from graphopt.core.names import Names

from ..arrays import EVERY, Among, Floats, Integers, Mask
from ..oracles.batches import trusting_copy
from ..oracles.oracle import Oracle, reindexed, require
from .decisions import Choices
from .policy import BatchPolicy


class OraclePolicy(BatchPolicy):
    """A policy that learns through its own copy of a regression oracle."""

    def __init__(
        self, oracle: Oracle, side_observations: bool, seed: int | None, ties: str
    ) -> None:
        require(oracle, Oracle, "oracle must be an oracle such as Ridge(...)")
        super().__init__(oracle.actions, side_observations, seed, ties)
        self._oracle = trusting_copy(oracle)
        require(self._oracle, Oracle, "the oracle's copy() must return an oracle")
        if self._tie_rng is not None and hasattr(self._oracle, "break_ties"):
            self._oracle.break_ties(self._tie_rng)
        self._names = tuple(getattr(oracle, "feature_names", None) or ())
        shape = oracle.context_shape
        self._context_shape = None if shape is None else tuple(np.atleast_1d(shape).tolist())

    @property
    def learns(self) -> bool:
        return getattr(self._oracle, "learns", True)

    def _estimates(self, contexts: Floats) -> Floats:
        return np.array(self._offered(self._oracle.predict(contexts), contexts, EVERY)[0])

    def _observe(self, contexts: Floats, choices: Choices, rewards: Floats, seen: Mask) -> None:
        self._oracle.update(contexts, *self._usable(choices, rewards, seen))

    def _reindex(self, sources: Integers) -> None:
        self._oracle = reindexed(self._oracle, sources)
        self._context_shape = self._oracle.context_shape or self._context_shape  # K x d may change.

    def _oracle_names(self) -> Names:
        return tuple(getattr(self._oracle, "action_names", None) or ())

    def _offered(self, scores: Floats, contexts: Floats, available: Among) -> Floats:
        """Return the available actions' scores, and refuse any that are not n x K numbers."""
        scores = np.asarray(scores, np.float64)
        if scores.shape != (len(contexts), self._size):
            raise InputError(
                f"the oracle returned shape {scores.shape} for {len(contexts)} stacked contexts; "
                f"it must return {(len(contexts), self._size)}"
            )
        if math.isnan(np.vdot(scores, scores)):
            raise InputError("the oracle returned NaN, so no action is best")
        return scores if available is EVERY else scores[:, available]
