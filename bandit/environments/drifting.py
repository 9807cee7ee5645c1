"""Mean rewards that change with time: tastes that are drawn again, and cycles."""

import numpy as np

from graphopt import InputError
from graphopt.core.scalars import choice, integer, real

from ..arguments import MAX_ACTIONS, MAX_HORIZON, check_model_size
from ..arrays import Floats, Integers
from .environment import Instance, Rounds, regime_chances


class Drifting:
    """Means that are linear in the context, with weights uniform on ``[low, high]``, and move.

    The context is the chance of each of ``dimension`` regimes. The horizon has ``stages`` equal
    parts, each with its own weights. Rewards are 0 or 1 or, with ``noise``, normal with that sd.
    With ``s = amplitude * sin(2 pi t / period)``, the ``cycle`` does this to the means:

    common
        Adds ``s``.
    scaled
        Multiplies by ``1 + s``.
    separate
        Adds ``s``, with a random phase and a period up to twice as long for each action.
    weekend
        Subtracts ``amplitude`` in the last two sevenths of each period.
    """

    def __init__(
        self,
        horizon: int,
        actions: int = 8,
        dimension: int = 1,
        low: float = 0.3,
        high: float = 0.6,
        noise: float | None = None,
        stages: int = 1,
        cycle: str = "common",
        amplitude: float = 0.0,
        period: float = 2000,
    ) -> None:
        self.actions = integer(actions, "actions", 2, MAX_ACTIONS)
        self._horizon = integer(horizon, "horizon")
        self._dimension = integer(dimension, "dimension", 1, 200)
        self._low = real(low, "low", -1e6, 1e6)
        self._high = real(high, "high", low, 1e6)
        self._noise = None if noise is None else real(noise, "noise", 0, 1e6)
        self._stages = integer(stages, "stages", 1, 10_000)
        self._cycle = choice(cycle, "cycle", ("common", "scaled", "separate", "weekend"))
        self._amplitude = real(amplitude, "amplitude", 0, 1e6)
        self._period = real(period, "period", 1, MAX_HORIZON)
        check_model_size(stages * dimension * actions, "stages x dimension x actions")
        least, most = self._range_of_means()
        if self._noise is not None:
            self.reward_limits = least - 6 * self._noise, most + 6 * self._noise
        elif least < -1e-12 or most > 1 + 1e-12:
            raise InputError(
                f"the means run from {least:g} to {most:g}, so rewards cannot be 0 or 1; "
                "give noise for normal rewards, or change low, high or amplitude"
            )
        else:
            self.reward_limits = 0.0, 1.0

    def instance(self, rng: np.random.Generator) -> Instance:
        weights = rng.uniform(self._low, self._high, (self._stages, self._dimension, self.actions))
        offsets, clock = rng.random((2, self.actions)), 0

        def draw(n: int) -> Rounds:
            nonlocal clock
            rounds = np.arange(clock, clock := clock + n)
            contexts = np.ones((n, 1))  # A draw of one chance can miss 1 by a rounding error.
            if self._dimension > 1:
                contexts = regime_chances(rng, n, self._dimension)
            stages = np.minimum(rounds * self._stages // self._horizon, self._stages - 1)
            means = np.concatenate([contexts[stages == s] @ weights[s] for s in np.unique(stages)])
            means = self._cycled(means, rounds, offsets)
            if self._noise is not None:
                return Rounds(contexts, means, rng.normal(means, self._noise))
            return Rounds(contexts, means, (rng.random(means.shape) < means).astype(np.float64))

        return Instance(draw, self._dimension)

    def _cycled(self, means: Floats, rounds: Integers, offsets: Floats) -> Floats:
        turns = rounds[:, None] / self._period
        if self._cycle == "weekend":
            return means - self._amplitude * (7 * rounds[:, None] // self._period % 7 >= 5)
        if self._cycle == "separate":
            turns = turns / (1 + offsets[0]) + offsets[1]
        wave: Floats = self._amplitude * np.sin(2 * np.pi * turns)
        return means * (1 + wave) if self._cycle == "scaled" else means + wave

    def _range_of_means(self) -> tuple[float, float]:
        low, high, amplitude = self._low, self._high, self._amplitude
        if self._cycle == "scaled":
            ends = np.outer([low, high], [1 - amplitude, 1 + amplitude])
            return ends.min(), ends.max()
        return low - amplitude, high if self._cycle == "weekend" else high + amplitude
