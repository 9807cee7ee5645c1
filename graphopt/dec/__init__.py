"""The convex program of Zhang et al. (2023). `bounds` states it, and `chain` solves it."""

from .batch.solver import minimize_dec_batch
from .batch.stacked import StackedDecResult
from .chain import minimize_dec

__all__ = ["StackedDecResult", "minimize_dec", "minimize_dec_batch"]
