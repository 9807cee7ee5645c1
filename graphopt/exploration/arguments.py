"""Gaps and gammas with one problem to a row, made fit for the kernels."""

import numpy as np
from numpy.typing import ArrayLike

from ..core.array_checks import real_array
from ..core.arrays import Matrix, Vector
from ..core.errors import InputError
from ..core.graph import FeedbackGraph
from ..core.scalars import real
from . import kernels


def checked_gaps(gaps: Matrix, graph: FeedbackGraph | None = None) -> Matrix:
    table = np.ascontiguousarray(gaps, np.float64)
    table = table if table.flags.behaved else table.copy()  # Read-only would compile again.
    if not kernels.all_usable(table):
        row, a = np.argwhere(~(np.isfinite(table) & (table >= 0.0)))[0]
        place = f"position {a}" if graph is None else f"node {graph.labels[a]!r}"
        place += f" in row {row}" if len(table) > 1 else ""
        value = "NaN" if np.isnan(table[row, a]) else table[row, a]
        raise InputError(
            f"gaps is {value} at {place}; a gap is the best reward minus the action's own, "
            "so it is finite and 0 or more"
        )
    return table


def checked_gammas(gamma: ArrayLike, count: int) -> Vector:
    if gamma is None or isinstance(gamma, float | int | str):
        return np.full(count, real(gamma, "gamma", 0))
    gammas = real_array(gamma, "gamma")
    if gammas.shape not in ((), (count,)):
        raise InputError(f"gamma has shape {gammas.shape}; give one number, or one for each row")
    gammas = np.full(count, gammas, np.float64)
    if not kernels.all_usable(gammas[None]):
        for value in gammas.tolist():
            real(value, "gamma", 0)  # Raises at the first bad one.
    return gammas
