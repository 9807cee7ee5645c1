"""Ridge regressions that take rows as they come, and stay as accurate as a fresh QR solve."""

import numpy as np

from .features import FeatureSummary
from .models import KernelState, LeastSquares, factor_of, normal_excesses
from .pooled import Plan, PooledLeastSquares

__all__ = [
    "FeatureSummary",
    "KernelState",
    "LeastSquares",
    "Plan",
    "PooledLeastSquares",
    "factor_of",
    "normal_excesses",
    "warm_up",
]


def warm_up() -> None:
    """Compile every kernel."""
    fits, one, first = LeastSquares(1, 1, 1.0), np.ones((1, 1)), np.zeros(1, np.intp)
    fits.add(one, one, one > 0)
    normal_excesses(fits.variances(one)[0], 0, fits.noise_levels(), 1.0)
    features, pooled = FeatureSummary(one), PooledLeastSquares(*fits.unpenalised())
    features.add(one)
    pooled.refit(*features.prior(), 1.0)
    pooled.plan([(one, first, one[0])])
    pooled.add(one, first, one[0], 1.0)
    pooled.forecast(one[0], 1.0)
