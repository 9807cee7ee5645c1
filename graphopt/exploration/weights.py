"""Inverse gap weighting. An action's *gap* is the best estimated reward minus its own."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..core.array_checks import checked_mask, real_array, subset_mask
from ..core.arrays import Vector
from ..core.errors import InputError
from ..core.names import aligned, chosen_positions, is_series, is_table, order, unpack
from . import kernels
from .arguments import checked_gammas, checked_gaps


def inverse_gap_weights(
    gaps: ArrayLike, gamma: ArrayLike, *, support: ArrayLike | None = None
) -> Vector:
    """Return the distribution that plays each action less as its gap grows.

    In a support of ``S`` actions, each has probability ``1 / (S + gamma * gap)``, with gaps
    measured from the smallest one there. The action with that smallest gap takes the rest.

    Parameters
    ----------
    gaps
        A vector of gaps, 0 or more, or an ``(n, K)`` array with one problem to a row.
    gamma
        0 or more, and 0 gives the uniform distribution. For rows, a number or one for each.
    support
        The positions that may be played, such as an exploration set's ``indices``, or a boolean
        mask shaped like ``gaps``. Rows need the mask. Left out, every action. Where ``gaps`` has
        names, a mask with names is matched to them, and a Series takes a list of its names too.
        The result follows the order of ``gaps``, or of its first row.

    Examples
    --------
    >>> inverse_gap_weights([0.0, 0.2, 0.8], gamma=10, support=[0, 2])
    array([0.9, 0. , 0.1])
    """
    if not isinstance(gaps, np.ndarray):
        gaps, gamma, support = _without_names(gaps, gamma, support)
    array = real_array(gaps, "gaps")
    if array.ndim not in (1, 2) or array.shape[-1] == 0:
        raise InputError(f"gaps has shape {array.shape}, but needs (K,) or (n, K) with K above 0")
    table = checked_gaps(array.reshape(-1, array.shape[-1]))
    if support is None:
        allowed = np.ones(table.shape, np.bool_)
    elif array.ndim == 1:
        allowed = subset_mask(support, array.size, "support")[None]
    else:
        allowed = checked_mask(support, array.shape, "support")
    weights = np.zeros(table.shape)
    if not kernels.weigh(table, checked_gammas(gamma, len(table)), allowed, weights):
        raise InputError("support is empty; each distribution needs at least one action")
    return weights.reshape(array.shape)


def _without_names(gaps: Any, gamma: Any, support: Any) -> tuple[Any, Any, Any]:
    """Put whatever has names in the order of ``gaps``."""
    if is_series(gaps):
        return gaps, gamma, _support_of_series(support, gaps)
    if not is_table(gaps):
        return gaps, gamma, support
    cells, _, columns = unpack(gaps)
    if is_table(support):
        mask, _, names = unpack(aligned(support, gaps, "support"))
        support = mask[:, order(names, columns, "the columns of support", "those of gaps")]
    return cells, aligned(gamma, gaps, "gamma"), support


def _support_of_series(support: Any, gaps: Any) -> Any:
    if is_series(support) and support.dtype.kind == "b":
        return aligned(support, gaps, "support")
    if not np.iterable(support) or isinstance(support, str):
        return support
    given = list(support)
    if any(isinstance(item, bool | np.bool_ | list | np.ndarray) for item in given):
        return given
    return chosen_positions(given, gaps.index.tolist(), "support")
