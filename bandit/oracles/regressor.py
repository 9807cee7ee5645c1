"""Any scikit-learn regressor or classifier as an oracle."""

import copy
import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from graphopt import InputError
from graphopt.core.array_checks import check_finite
from graphopt.core.scalars import flag, integer, real

from ..arguments import check_model_size
from ..arrays import Floats, Integers, Mask
from .batches import CheckedOracle
from .estimators import fitted_clone, is_classifier, mean_rewards, seeded_clone, try_on_ample_rows

_CHUNK = 2**20  # Numbers in the rows that a shared model is given at once.


class Regressor(CheckedOracle):
    """Clones of a scikit-learn estimator as an oracle. It predicts, but cannot eliminate.

    It keeps every observation, so its memory grows with the run.

    Parameters
    ----------
    estimator
        An unfitted regressor, classifier or pipeline. A classifier needs ``predict_proba`` and
        rewards that are whole numbers, and predicts their mean. Any ``random_state`` left at
        ``None`` becomes 0.
    actions
        The number of actions.
    shared
        Fit one model to the context followed by the action, one-hot, and not one for each action.
        A decision is then one call of ``predict``. It needs an estimator with interactions, such
        as trees: a linear one would rank the actions alike in every context.
    growth
        A model is refitted once its data has grown by this factor; 1 is every time.
    min_samples
        Until a model has this many rows, and as many as its estimator needs, the prediction for
        an action is its mean reward.
    log_size
        What stands in for ``log |F|`` in the gamma of FALCON and AdaCB.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> oracle = Regressor(DecisionTreeRegressor(), actions=1, min_samples=2)
    >>> oracle.update([[0], [1]], [[0], [5]])
    >>> oracle.predict([[0.9]])
    array([[5.]])
    """

    def __init__(
        self,
        estimator: Any,
        actions: int,
        *,
        shared: bool = False,
        growth: float = 1.2,
        min_samples: int = 5,
        log_size: float = 10.0,
    ) -> None:
        self._estimator = seeded_clone(estimator)
        self.actions = integer(actions, "actions")
        self.context_shape = None
        self.log_size = real(log_size, "log_size", 0)
        self._shared = flag(shared, "shared")
        self._growth = real(growth, "growth", 1)
        self._min_samples = integer(min_samples, "min_samples")
        if shared:  # One decision predicts a row for each action, with a column for each.
            check_model_size(self.actions**2, "actions x actions, for a shared model,")
        # An action keeps its slot when others come and go. A shared model is that of slot 0.
        self._slots: Integers = np.arange(self.actions)
        self._counts, self._totals = np.zeros(self.actions, np.intp), np.zeros(self.actions)
        self._table: Floats = np.empty((0, 0))  # Slot, reward and context, then spare rows.
        self._fitted = np.zeros(self.actions, np.intp)  # The rows in each model's latest fit.
        self._models: dict[int, tuple[Any, int] | None] = {}  # A cache of those fits.
        self._too_few = 0  # The most rows that are known to be too few for the estimator.
        self._takes_nan = False

    def copy(self) -> Self:
        """Return an independent oracle, which will fit all the data so far."""
        twin = copy.copy(self)
        twin._table, twin._fitted, twin._models = self._table.copy(), 0 * self._fitted, {}
        return twin

    def reindexed(self, sources: ArrayLike) -> Self:
        """Return an oracle whose action i is this one's ``sources[i]``, or a new one for -1."""
        twin = copy.copy(self)
        sources = twin._reindex(sources)
        twin._table = self._table.copy()
        added = int(np.count_nonzero(sources < 0))
        twin._slots, twin._models = self._slots[sources], dict(self._models)
        twin._slots[sources < 0] = self._counts.size + np.arange(added)
        for name in ("_counts", "_totals", "_fitted"):
            setattr(twin, name, np.pad(vars(self)[name], (0, added)))
        return twin

    def _learn(self, contexts: Floats, rewards: Floats, seen: Mask) -> None:
        rows, (rounds, actions) = self._flat(contexts), seen.nonzero()
        if is_classifier(self._estimator) and (odd := rewards % 1 != 0).any():
            raise InputError(
                f"estimator is a classifier, so rewards must be whole numbers, such as 0 and 1, "
                f"not {rewards[odd][0]}; use a regressor"
            )
        if rounds.size:
            self._store(self._slots[actions], rewards[seen], rows[rounds])

    def _predict(self, contexts: Floats) -> Floats:
        rows, slots = self._flat(contexts), self._slots
        fit = np.tile(self._totals[slots] / np.maximum(self._counts[slots], 1), (len(rows), 1))
        if not len(rows):
            return fit
        if not self._shared:
            for action, slot in enumerate(slots.tolist()):
                if (model := self._model(slot, self._counts[slot])) is not None:
                    fit[:, action] = mean_rewards(model[0], rows)
        elif (model := self._model(0, self._counts.sum())) is not None:
            estimator, width = model
            step = max(1, _CHUNK // (self.actions * (rows.shape[1] + width)))
            for start in range(0, len(rows), step):
                part = rows[start : start + step]
                pairs = _with_action(part.repeat(slots.size, 0), np.tile(slots, len(part)), width)
                fit[start : start + step] = mean_rewards(estimator, pairs).reshape(len(part), -1)
        return fit

    def _check_unusual(self, contexts: Floats) -> None:
        """Let NaN through to an estimator that takes it."""
        filled = np.where(np.isnan(contexts), 0.0, contexts)
        check_finite(filled, "contexts")
        if not self._takes_nan:
            holed = self._flat(contexts)
            rows = np.r_[holed[np.isnan(holed).any(axis=1)], self._flat(filled)]
            rewards = np.resize([0.0, 1.0], len(rows))
            try_on_ample_rows(self._estimator, rows, rewards, "that hold NaN")
            self._takes_nan = True

    def _flat(self, contexts: Floats) -> Floats:
        rows = contexts.reshape(len(contexts), math.prod(contexts.shape[1:]))
        if self._table.size and rows.shape[1] != self._table.shape[1] - 2:
            raise InputError(
                f"contexts has {rows.shape[1]} features, "
                f"but the earlier ones had {self._table.shape[1] - 2}"
            )
        return rows

    def _store(self, slots: Integers, rewards: Floats, rows: Floats) -> None:
        size, new = self._counts.sum(), np.column_stack([slots, rewards, rows])
        # joblib hands its workers large arrays that are read-only.
        if size + len(new) > len(self._table) or not self._table.flags.writeable:
            kept, self._table = self._table[:size], np.zeros((2 * size + len(new), new.shape[1]))
            self._table[:size] = kept.reshape(size, new.shape[1])
        self._table[size : size + len(new)] = new
        self._counts = self._counts + np.bincount(slots, minlength=self._counts.size)
        self._totals = self._totals + np.bincount(slots, rewards, self._totals.size)

    def _model(self, slot: int, count: int) -> tuple[Any, int] | None:
        """Return a model and the width of its one-hot part, refitting it if that is due."""
        if count < self._min_samples:
            return None
        if count > self._fitted[slot] and count >= self._growth * self._fitted[slot]:
            self._fitted = np.require(self._fitted, requirements="W")
            self._models[slot], self._fitted[slot] = self._fit(slot, count), count
        elif slot not in self._models:
            self._models[slot] = self._fit(slot, self._fitted[slot])
        return self._models[slot]

    def _fit(self, slot: int, count: int) -> tuple[Any, int] | None:
        table = self._table[: self._counts.sum()]
        table = (table if self._shared else table[table[:, 0] == slot])[:count]
        width = int(table[:, 0].max()) + 1 if self._shared else 0
        rows, rewards = _with_action(table[:, 2:], table[:, 0], width), table[:, 1].copy()
        try:
            return fitted_clone(self._estimator, rows, rewards), width
        except Exception:  # Too few rows, or one class so far, unless the trial says otherwise.
            if count > self._too_few and np.ptp(rewards):
                try_on_ample_rows(self._estimator, rows, rewards, "like these")
                self._too_few = int(count)
            return None


def _with_action(rows: Floats, slots: Floats | Integers, width: int) -> Floats:
    """Append each row's action, one-hot. One that is newer than the model is all zeros."""
    return np.column_stack([rows, slots[:, None] == np.arange(width)])
