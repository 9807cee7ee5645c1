"""Ridge regression on numbers and rewards in their natural units."""

import copy
from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from graphopt.least_squares import factor_of

from ..arrays import EVERY, Among, Floats, Integers, Mask
from .batches import CheckedOracle, trusting_copy
from .beliefs import Belief
from .pooled import PooledRidge
from .ridge import Ridge

_SETTLED = 256  # The rounds of feedback that fix the units.
_MOST_KEPT = 2**21  # With very many actions, they are fixed once this many rewards are kept.
_UNSEEN = 1e6  # Widens the bounds of an action that was never seen, past those of any other.
_LEAST_SPREAD = 1e-40  # The largest number, divided by this, still has a finite square.


class ScaledRidge(CheckedOracle):
    """`Ridge` on centred and scaled numbers, so that the penalty does not depend on their units.

    A number's centre is its median, and its spread the median of its distances from there that are
    not 0, so a wild value moves neither. The penalty draws a fit towards 0, which would swamp the
    gaps between rewards that are all far from it. So those are measured from the one nearest to 0.

    The first rounds are kept, and fitted again in new units each time that their count doubles.
    After that the units stay, and no round is kept.

    Parameters
    ----------
    actions, dimension
        As in `Ridge`.
    numbers
        The columns to centre and scale. If there are any, a context ends with a flag for each,
        which is 1 where the number is missing and so 0, and then with the constant 1.

    Attributes
    ----------
    unit
        The largest distance of a reward from that level: 1 for clicks, and the price for sales.
        Policies measure their settings in it. With less, LinUCB can stay on its first action for
        ever. So that a wild reward fades, it is at most four times the mean distance that is not 0.
    """

    def __init__(self, actions: int, dimension: int, numbers: Sequence[int] = ()) -> None:
        self._ridge = trusting_copy(Ridge(actions, dimension))
        self.actions, self.context_shape = actions, (dimension,)
        self.log_size = self._ridge.log_size
        self._numbers: Integers = np.array(numbers, np.intp)
        self._centres = np.full(len(numbers), np.nan)  # Until a value is seen.
        self._spreads = np.full(len(numbers), np.nan)  # Until two are. Till then a number is 0.
        self._level = 0.0
        self._distance, self._distant = 0.0, 0  # The sum and the count of distances above 0.
        self._farthest = 0.0
        self._seen: Mask = np.zeros(actions, np.bool_)
        self._early: list[tuple[Floats, Floats, Mask]] | None = []

    @property
    def unit(self) -> float:
        if self._distant:
            return max(min(self._farthest, 4 * self._distance / self._distant), _LEAST_SPREAD)
        return max(abs(self._level), _LEAST_SPREAD) if self._level else 1.0

    def widths(self, contexts: ArrayLike) -> Floats:
        """Return Ridge's widths, but far more for an action that has never been seen.

        The unit is only as large as the best reward so far, which such an action may exceed.
        """
        widths = self._ridge.widths(self._scaled(self._rounds(contexts)))
        return np.where(self._seen, widths, _UNSEEN * widths)

    def candidates(self, contexts: ArrayLike, beta: float) -> Mask:
        return self._ridge.candidates(self._scaled(self._rounds(contexts)), beta)

    def sample(self, contexts: ArrayLike, noise: float, rng: np.random.Generator) -> Floats:
        return self._ridge.sample(self._scaled(self._rounds(contexts)), noise, rng) + self._level

    def belief(self, context: ArrayLike, among: Among = EVERY) -> Belief:
        belief = self._ridge.belief(self._scaled(self._round(context)[0]), among)
        return belief._replace(means=belief.means + self._level) if self._level else belief

    def pooled(self) -> PooledRidge:
        """Return the model that `IDS` uses, with the same data in their own units.

        If there are any data, the last column must be the constant.
        """
        data, counts = self._ridge.unpenalised()
        constant, (centres, spreads) = data[:, :, -2], np.nan_to_num([self._centres, self._spreads])
        present = constant[:, :, None] - data[:, :, self._flags - 1]
        data[:, :, self._numbers] = spreads * data[:, :, self._numbers] + centres * present
        data[:, :, -1] += self._level * constant
        return PooledRidge(self, factor_of(data), counts)

    def copy(self) -> Self:
        return copy.deepcopy(self)

    def reindexed(self, sources: ArrayLike) -> Self:
        twin = self.copy()
        old = twin._reindex(sources)
        twin._ridge = self._ridge.reindexed(old)
        twin.log_size, twin._seen = twin._ridge.log_size, self._seen[old] & (old >= 0)
        if twin._early:
            kept = old >= 0
            twin._early = [(x, r[:, old] * kept, seen[:, old] & kept) for x, r, seen in twin._early]
        return twin

    def _learn(self, contexts: Floats, rewards: Floats, seen: Mask) -> None:
        if self._early is not None:
            before = sum(len(part[0]) for part in self._early)
            self._early.append((contexts.copy(), rewards.copy(), seen.copy()))
            if (before + len(contexts)).bit_length() > before.bit_length():
                self._refit(*map(np.concatenate, zip(*self._early, strict=True)))
                return
        if self._numbers.size and np.isnan(self._spreads).any():
            self._measure(contexts)
        self._update(contexts, rewards, seen)

    def _predict(self, contexts: Floats) -> Floats:
        return self._ridge.predict(self._scaled(contexts)) + self._level

    def _update(self, contexts: Floats, rewards: Floats, seen: Mask) -> None:
        measured = rewards - self._level * seen if self._level else rewards
        self._ridge.update(self._scaled(contexts), measured, seen)
        distances = np.abs(measured[seen]).tolist()
        self._distance += sum(distances)
        self._distant += len(distances) - distances.count(0.0)
        self._seen = self._seen | seen.any(axis=0)
        self._farthest = max([self._farthest, *distances])

    def _refit(self, contexts: Floats, rewards: Floats, seen: Mask) -> None:
        self._centres = self._spreads = np.full(self._numbers.size, np.nan)
        self._measure(contexts)
        shown = rewards[seen]
        self._level = float(np.clip(0.0, shown.min(), shown.max())) if shown.size else 0.0
        self._ridge = trusting_copy(Ridge(self.actions, contexts.shape[1]))
        self._distance, self._distant, self._farthest = 0.0, 0, 0.0
        self._update(contexts, rewards, seen)
        unsettled = len(contexts) < _SETTLED and rewards.size < _MOST_KEPT
        self._early = [(contexts, rewards, seen)] if unsettled else None

    def _measure(self, contexts: Floats) -> None:
        """Give units to numbers that have none. They were 0 so far, in any units."""
        self._centres, self._spreads = self._centres.copy(), self._spreads.copy()
        vars(self).pop("_units", None)
        values, present = contexts[:, self._numbers], contexts[:, self._flags] == 0.0
        varied = np.isnan(self._spreads) & (present & (values != self._centres)).any(axis=0)
        for j in np.flatnonzero(varied):
            column = values[present[:, j], j]
            if np.isnan(self._centres[j]):
                self._centres[j] = np.median(column)
            distances = np.abs(column - self._centres[j])
            if distances.any():
                self._spreads[j] = max(np.median(distances[distances > 0]), _LEAST_SPREAD)

    @property
    def _flags(self) -> Integers:
        return np.arange(-1 - self._numbers.size, -1)

    @cached_property
    def _units(self) -> Floats:
        """Scale by one product: the constant takes the centres off, and a flag puts one back."""
        gains, shifts = np.nan_to_num([1 / self._spreads, self._centres / self._spreads])
        (dimension,) = self.context_shape or ()
        units = np.eye(dimension)
        units[self._numbers, self._numbers] = gains
        units[-1, self._numbers], units[self._flags, self._numbers] = -shifts, shifts
        return units

    def _scaled(self, contexts: Floats) -> Floats:
        scaled: Floats = np.dot(contexts, self._units) if self._numbers.size else contexts
        return scaled
