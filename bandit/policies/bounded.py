"""What the policies share that ignore the context, and take rewards from a known range."""

from collections.abc import Sequence

import numpy as np

from graphopt import InputError

from ..arguments import finite_array
from ..arrays import Floats, Mask
from .policy import BatchPolicy

_ROUNDING = 1e-6  # A reward may pass a limit by this share of the range, as in single precision.


class BoundedPolicy(BatchPolicy):
    """A policy for rewards within ``reward_limits``, which it maps to [0, 1]."""

    def __init__(
        self, actions: int, reward_range: Sequence[float], seed: int | None, ties: str = "first"
    ) -> None:
        super().__init__(actions, True, seed, ties)
        limits = finite_array(reward_range, "reward_range")
        if limits.shape != (2,) or limits[0] >= limits[1]:
            raise InputError(f"reward_range must be like [0, 1], not {reward_range!r:.60}")
        self.reward_limits = float(limits[0]), float(limits[1])

    def _shaped(self, context: Floats) -> Floats:
        return context  # It is ignored, so any shape will do.

    def _scaled(self, rewards: Floats, seen: Mask) -> Floats:
        """Return the rewards that were seen in one round, mapped to [0, 1]."""
        (low, high), shown = self.reward_limits, rewards[seen]
        scaled: Floats = (shown - low) / (high - low)
        if np.count_nonzero(outside := np.abs(scaled - 0.5) > 0.5 + _ROUNDING):
            raise InputError(
                f"the policy takes rewards from {low:g} to {high:g}, but one is "
                f"{shown[outside][0]:.9g}; set its reward_range"
            )
        return np.minimum(scaled, 1.0)  # A loss below 0 could be divided by a tiny chance.
