"""What the policies share that ignore the context, and map rewards to [0, 1]."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from graphopt import InputError
from graphopt.core.array_checks import finite_array

from ..arrays import Floats
from .policy import BatchPolicy

_ROUNDING = 1e-6  # A reward may pass a limit by this share of the range, as in single precision.


class BoundedPolicy(BatchPolicy):
    """A policy for rewards within ``reward_limits``, or else within the range seen so far."""

    def __init__(
        self, actions: int, reward_range: Sequence[float] | None, seed: int | None, ties: str
    ) -> None:
        super().__init__(actions, True, seed, ties)
        self.reward_limits: tuple[float, float] | None = None
        self._seen_range: tuple[float, float] | None = None
        if reward_range is not None:
            limits = finite_array(reward_range, "reward_range")
            if limits.shape != (2,) or limits[0] >= limits[1]:
                raise InputError(f"reward_range must be like [0, 1], not {reward_range!r:.60}")
            self.reward_limits = float(limits[0]), float(limits[1])

    @abstractmethod
    def _rescale(self, factor: float, shift: float) -> None:
        """Follow a wider range, in which what was mapped to ``x`` is ``factor * x + shift``."""

    def _shaped(self, context: Floats) -> Floats:
        return context  # It is ignored, so any shape will do.

    def _scaled(self, shown: Floats) -> Floats:
        """Map one round's rewards to [0, 1]. This may call `_rescale`."""
        if self.reward_limits is None:
            return self._scaled_by_seen(shown)
        low, high = self.reward_limits
        scaled: Floats = (shown - low) / (high - low)
        if np.count_nonzero(outside := np.abs(scaled - 0.5) > 0.5 + _ROUNDING):
            raise InputError(
                f"the policy takes rewards from {low:g} to {high:g}, but one is "
                f"{shown[outside][0]:.9g}; set its reward_range"
            )
        return np.minimum(scaled, 1.0)  # A loss below 0 could be divided by a tiny chance.

    def _scaled_by_seen(self, shown: Floats) -> Floats:
        """While all rewards are equal they count as 1, which is no loss."""
        if not shown.size:
            return shown
        values, before = shown.tolist(), self._seen_range
        values += before or ()
        low, high = self._seen_range = min(values), max(values)
        if low == high:
            return np.ones(shown.size)
        if before is not None and before != (low, high):
            self._rescale((before[1] - before[0]) / (high - low), (before[0] - low) / (high - low))
        scaled: Floats = (shown - low) / (high - low)
        return scaled
