"""What the oracles need to know of scikit-learn, which is an optional dependency."""

import copy
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

from graphopt import InputError
from graphopt.core.array_checks import real_array
from graphopt.core.process import warnings_muted

from ..arrays import Floats
from .batches import returned

_AMPLE = 1024  # A model that fails on this many rows does not fail for want of rows.


def sklearn_module(name: str) -> ModuleType:
    """Import a part of scikit-learn."""
    try:
        return import_module(f"sklearn.{name}")
    except ModuleNotFoundError:
        raise InputError("this needs scikit-learn: pip install scikit-learn") from None


def seeded_clone(estimator: Any) -> Any:
    """Return an unfitted copy whose draws are fixed."""
    if isinstance(estimator, type) or not all(
        hasattr(estimator, method) for method in ("fit", "predict", "get_params")
    ):
        raise InputError(
            f"estimator must be a scikit-learn regressor such as SVR(), not {estimator!r:.60}"
        )
    clone = sklearn_module("base").clone(estimator)
    if _fitted_attributes(estimator) > _fitted_attributes(clone):
        raise InputError(
            "estimator is already fitted, and Regressor would start from scratch. To keep that "
            "fit, write Predictor(model, actions); to drop it, pass sklearn.base.clone(estimator)"
        )
    require_probabilities(clone)
    unseeded = [
        k for k, v in clone.get_params().items() if k.endswith("random_state") and v is None
    ]
    return clone.set_params(**dict.fromkeys(unseeded, 0))


def require_probabilities(model: Any) -> None:
    """Refuse a classifier that gives only the likeliest reward, which is not the mean."""
    if is_classifier(model) and not hasattr(model, "predict_proba"):
        raise InputError(
            f"{type(model).__name__} is a classifier without predict_proba, so it gives no mean "
            "reward; wrap it in CalibratedClassifierCV, or use a regressor"
        )


def is_classifier(estimator: Any) -> bool:
    base = sklearn_module("base")
    return isinstance(estimator, base.BaseEstimator) and bool(base.is_classifier(estimator))


def mean_rewards(model: Any, rows: Any) -> Floats:
    """Return a fitted model's reward for each row: for a classifier, the mean of its classes."""
    if hasattr(model, "predict_proba") and hasattr(model, "classes_"):
        rewards = real_array(model.classes_, "a classifier's classes are rewards here, so they")
        values = np.dot(model.predict_proba(rows), rewards)
    else:
        values = np.ravel(model.predict(rows))
    return returned(values, f"the prediction of {type(model).__name__}", (len(rows),))


def fitted_clone(estimator: Any, rows: Floats, rewards: Floats) -> Any:
    """Fit a copy, and predict with it, since some models find only then that rows are too few."""
    model = copy.deepcopy(estimator).fit(rows, rewards)
    mean_rewards(model, rows[:1])
    return model


def try_on_ample_rows(estimator: Any, rows: Floats, rewards: Floats, which: str) -> None:
    """Refuse an estimator that fails on these rows even when they are repeated."""
    repeated = np.arange(max(_AMPLE, len(rows))) % len(rows)
    try:
        with warnings_muted():
            fitted_clone(estimator, rows[repeated], rewards[repeated])
    except Exception as error:  # Boosting libraries have errors of their own.
        raise InputError(
            f"{type(estimator).__name__} cannot be fitted to contexts {which}, "
            f"even with {repeated.size:,} rows: {error}"
        ) from error


def _fitted_attributes(estimator: Any) -> int:
    """Count them, in a pipeline's steps too. By convention they end with an underscore."""
    parts = [estimator, *estimator.get_params().values()]
    names = [name for part in parts for name in getattr(part, "__dict__", ())]
    return sum(name.endswith("_") and not name.startswith("_") for name in names)
