"""Any scikit-learn regressor as an oracle."""

import copy
from importlib import import_module
from types import ModuleType
from typing import Any, Self

import numpy as np

from graphopt import InputError

from .arguments import integer, real
from .arrays import Floats, Mask


def sklearn_module(name: str) -> ModuleType:
    """Import a part of scikit-learn, which is an optional dependency."""
    try:
        return import_module(f"sklearn.{name}")
    except ModuleNotFoundError:
        raise InputError("this needs scikit-learn: pip install scikit-learn") from None


class Regressor:
    """A clone of a scikit-learn regressor for each action. It predicts, but cannot eliminate.

    It keeps every observation, so its memory grows with the run.

    Parameters
    ----------
    estimator
        An unfitted regressor or pipeline. Any ``random_state`` left at ``None`` becomes 0.
    actions
        The number of actions.
    growth
        An action's model is refitted once its data has grown by this factor; 1 is every time.
    min_samples
        Until an action has been seen this often, its prediction is its mean reward.
    log_size
        What stands in for ``log |F|`` in the gamma of FALCON and AdaCB.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> oracle = Regressor(DecisionTreeRegressor(), actions=1, min_samples=2)
    >>> x = np.array([[0.0], [1.0]])
    >>> oracle.update(x, 5 * x, np.ones((2, 1), dtype=bool))
    >>> oracle.predict(np.array([[0.9]]))
    array([[5.]])
    """

    def __init__(
        self,
        estimator: Any,
        actions: int,
        *,
        growth: float = 1.2,
        min_samples: int = 5,
        log_size: float = 10.0,
    ) -> None:
        self._estimator = _seeded_clone(estimator)
        self.actions = integer(actions, "actions")
        self.context_shape: tuple[int, ...] | None = None
        self.log_size = real(log_size, "log_size", 0)
        self._growth = real(growth, "growth", 1)
        self._min_samples = integer(min_samples, "min_samples")
        self._samples: list[list[tuple[Floats, float]]] = [[] for _ in range(actions)]
        self._models: dict[int, tuple[Any, int]] = {}  # Each with the samples that it has seen.

    def update(self, contexts: Floats, rewards: Floats, seen: Mask) -> None:
        """Store the rewards that were seen."""
        rows = contexts.reshape(len(contexts), -1).copy()
        for t, action in zip(*seen.nonzero(), strict=True):
            self._samples[action].append((rows[t], rewards[t, action]))

    def predict(self, contexts: Floats) -> Floats:
        """Return the n x K predictions, refitting the models that are due."""
        rows = contexts.reshape(len(contexts), -1)
        predictions = np.zeros((len(rows), self.actions))
        for action, samples in enumerate(self._samples):
            if len(samples) >= self._min_samples:
                predictions[:, action] = self._model(action).predict(rows).ravel()
            elif samples:
                predictions[:, action] = np.mean([reward for _, reward in samples])
        return predictions

    def copy(self) -> Self:
        """Return an independent oracle, which will fit all the data so far."""
        twin = copy.copy(self)
        twin._samples = [list(samples) for samples in self._samples]
        twin._models = {}
        return twin

    def _model(self, action: int) -> Any:
        samples = self._samples[action]
        model, fitted = self._models.get(action, (None, 0))
        if len(samples) > fitted and len(samples) >= self._growth * fitted:
            rows, rewards = zip(*samples, strict=True)
            model = copy.deepcopy(self._estimator).fit(np.array(rows), np.array(rewards))
            self._models[action] = model, len(samples)
        return model


def _seeded_clone(estimator: Any) -> Any:
    if isinstance(estimator, type) or not all(
        hasattr(estimator, method) for method in ("fit", "predict", "get_params")
    ):
        raise InputError(
            f"estimator must be a scikit-learn regressor such as SVR(), not {estimator!r:.60}"
        )
    clone = sklearn_module("base").clone(estimator)
    unseeded = [
        k for k, v in clone.get_params().items() if k.endswith("random_state") and v is None
    ]
    return clone.set_params(**dict.fromkeys(unseeded, 0))
