"""The convex program of Zhang et al. (2023). `bounds` states it, and `chain` solves it."""

from ..compiled import lowering  # noqa: F401  # The kernels cannot compile without it.
from .batch import minimize_dec_batch
from .chain import minimize_dec
from .stacked import StackedDecResult

__all__ = ["StackedDecResult", "minimize_dec", "minimize_dec_batch"]
