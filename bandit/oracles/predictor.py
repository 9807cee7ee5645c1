"""A function or a fitted model as an oracle that never learns."""

import copy
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import Any, Self

import numpy as np

from graphopt import InputError
from graphopt.core.scalars import integer, real

from ..arrays import Floats, Mask
from .batches import CheckedOracle, returned
from .estimators import mean_rewards, require_probabilities, sklearn_module


class Predictor(CheckedOracle):
    """Your own model of the rewards, used as it is. Feedback is checked, and then ignored.

    It suits the policies that ask only for predictions: `Greedy`, `SquareCB`, `SquareCBG` and
    `FALCON`. The model is not copied, so refitting it in place changes later predictions.

    Parameters
    ----------
    model
        One of these. A model that was fitted on a frame gets frames with the same columns.

        - A function from n stacked contexts to n x K rewards, or a model that predicts those.
        - A classifier whose K classes are the actions, in the order of ``classes_``. An action's
          reward is its probability.
        - A list with a function or a model for each action, which gives n rewards. There a
          classifier's classes are rewards, and it predicts their mean.
    actions
        The number of actions, K.
    log_size
        What stands in for ``log |F|`` in the gamma of FALCON and AdaCB.

    Examples
    --------
    >>> Predictor(lambda x: x * [1, -1], actions=2).predict([[3.0]])
    array([[ 3., -3.]])
    """

    learns = False

    def __init__(self, model: Any, actions: int, *, log_size: float = 10.0) -> None:
        self.actions = integer(actions, "actions")
        self.log_size = real(log_size, "log_size", 0)
        self._each = isinstance(model, Sequence) and not isinstance(model, str)
        self._models = tuple(map(_usable, model if self._each else [model]))
        if self._each and len(self._models) != actions:
            raise InputError(f"model lists {len(self._models)} models for {actions} actions")
        if not self._each and hasattr(model, "predict_proba") and hasattr(model, "classes_"):
            self.action_names = tuple(np.ravel(model.classes_).tolist())
            if len(self.action_names) != actions:
                raise InputError(
                    f"model is a classifier with {len(self.action_names)} classes, but there are "
                    f"{actions} actions; if its classes are rewards, list a model for each action"
                )
        sizes = {each.n_features_in_ for each in self._models if hasattr(each, "n_features_in_")}
        named = [each for each in self._models if hasattr(each, "feature_names_in_")]
        names = [tuple(each.feature_names_in_) for each in named]
        if len(sizes) > 1 or len(set(map(frozenset, names))) > 1:
            raise InputError("the models were fitted on different features")
        self.context_shape = (int(sizes.pop()),) if sizes else None
        self.feature_names = names[0] if names else None

    def copy(self) -> Self:
        """Return an oracle with the same model."""
        return copy.copy(self)

    def _learn(self, contexts: Floats, rewards: Floats, seen: Mask) -> None:
        pass

    def _predict(self, contexts: Floats) -> Floats:
        if not len(contexts):
            return np.zeros((0, self.actions))
        if self._each:
            return np.column_stack([self._column(model, contexts) for model in self._models])
        model, rows = self._models[0], self._rows(self._models[0], contexts)
        if hasattr(model, "predict_proba") and hasattr(model, "classes_"):
            values = model.predict_proba(rows)
        else:
            values = getattr(model, "predict", model)(rows)
        if self.actions == 1 and np.ndim(values) == 1:
            values = np.reshape(values, (-1, 1))
        return self._rewards_from(values, "the model's prediction", len(contexts))

    def _column(self, model: Any, contexts: Floats) -> Floats:
        if hasattr(model, "predict"):
            return mean_rewards(model, self._rows(model, contexts))
        return returned(np.ravel(model(contexts)), "a function's result", (len(contexts),))

    def _rows(self, model: Any, contexts: Floats) -> Any:
        """Give a model that knows its features by name a frame, in its own order."""
        if not (hasattr(model, "feature_names_in_") and self.feature_names):
            return contexts
        columns = dict(zip(self.feature_names, contexts.T, strict=True))
        frames = import_module("pandas" if find_spec("pandas") else "polars")
        return frames.DataFrame({name: columns[name] for name in model.feature_names_in_})


def _usable(model: Any) -> Any:
    if isinstance(model, type) or not (hasattr(model, "predict") or callable(model)):
        raise InputError(f"model must be a function or a fitted model, not {model!r:.60}")
    if "sklearn" in sys.modules and isinstance(model, sklearn_module("base").BaseEstimator):
        require_probabilities(model)
        try:
            sklearn_module("utils.validation").check_is_fitted(model)
        except ValueError:
            raise InputError(
                f"{type(model).__name__} is not fitted; fit it first, or let "
                "Regressor(estimator, actions) learn it from the feedback"
            ) from None
    return model
