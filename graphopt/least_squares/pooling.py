"""Kernels for regressions that share a prior. Factors are as in kernels.py, on e columns.

A model's data factor has no penalty. With the prior's root P and the shared weights s, its fit
minimises ``|Xw - y|^2 + |P(w - s)|^2``.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ..compiled.jit import kernel, step
from ..core.arrays import Matrix, Vector
from .kernels import absorb, back_substitute, eliminate, rotate
from .posterior import own_noise, pooled_noise

_LEAST_LEFT = 1e-8  # A downdate that leaves less than this of a squared pivot has lost its digits.


@kernel
def fit_shared(data: Matrix, root: Matrix, shared: Matrix, weights: Vector) -> None:
    """Fold into the factor ``shared`` what each model's data say of s, and solve for s."""
    e = len(root)
    # The columns are w, s and y. Eliminating w leaves rows in s and y alone.
    prior, block = np.empty((e, 2 * e + 1)), np.empty((2 * e + 1, e + 1))
    row = np.empty(2 * e + 1)
    for model in range(len(data)):
        m = _as_block(data[model], block)
        if m == 0:
            continue
        for i in range(m):
            block[2 * e, i] = block[e, i]
            for j in range(e):
                block[e + j, i] = 0.0
        for i in range(e):
            prior[i, 2 * e] = 0.0
            for j in range(e):
                prior[i, j], prior[i, e + j] = root[i, j], -root[i, j]
        eliminate(prior, block, m, row)
        absorb(shared, block[e:], m, row[: e + 1])
    back_substitute(shared, weights)


@kernel
def merge(factors: Matrix, others: Matrix, weights: Matrix) -> None:
    """Fold each of the ``others`` into its factor, and solve for the weights."""
    size = factors.shape[1]
    block, row = np.empty((size, size)), np.empty(size)
    for model in range(len(factors)):
        absorb(factors[model], block, _as_block(others[model], block), row)
        back_substitute(factors[model], weights[model])


@kernel
def add_targets(
    data: Matrix,
    factors: Matrix,
    planned: Matrix,
    weights: Matrix,
    counts: NDArray[np.int64],
    scale: float,
    rows: Matrix,
    models: NDArray[np.intp],
    targets: Vector,
    surprises: Vector,
) -> float:
    """Give target i to ``models[i]``, with row i or the only row, and write its error in sds.

    Return the mean error of the earlier weights, without the last column.
    """
    row, miss = np.empty(rows.shape[1] + 1), 0.0
    for i in range(models.size):
        miss += targets[i]
        for j in range(rows.shape[1] - 1):
            miss -= weights[models[i], j] * rows[min(i, len(rows) - 1), j]
    for i in range(models.size):
        model, features = models[i], rows[min(i, len(rows) - 1)]
        _add_row(data[model], features, targets[i], row)
        surprises[i] = _add_row(factors[model], features, targets[i], row)
        if len(planned):
            _add_row(planned[model], features, 0.0, row)
        back_substitute(factors[model], weights[model])
        counts[model] += 1
    pooled = pooled_noise(factors, counts, scale)
    for i in range(models.size):
        surprises[i] /= own_noise(factors[models[i]], counts[models[i]], scale, pooled)
    return miss / models.size


@kernel
def plan_rows(
    planned: Matrix, rows: Matrix, models: NDArray[np.intp], chances: Vector, undo: bool
) -> bool:
    """Add or take out rows, each by its chance. Return False if that has spoilt the factors."""
    row = np.empty(rows.shape[1] + 1)
    for i in range(models.size):
        for j in range(rows.shape[1]):
            row[j] = math.sqrt(chances[i]) * rows[min(i, len(rows) - 1), j]
        row[-1] = 0.0
        if not undo:
            rotate(planned[models[i]], row)
        elif not _downdate(planned[models[i]], row):
            return False
    return True


@step
def _add_row(factor: Matrix, features: Vector, target: float, row: Vector) -> float:
    """Return the row's scaled error. Overwrites ``row``."""
    for j in range(features.size):
        row[j] = features[j]
    row[features.size] = target
    return rotate(factor, row)


@step
def _as_block(factor: Matrix, block: Matrix) -> int:
    """Write a factor's rows that are not 0 to a block, and return how many they are."""
    m = 0
    for i in range(len(factor)):
        used = False
        for j in range(len(factor)):
            block[j, m] = factor[i, j] if j >= i else 0.0
            used = used or block[j, m] != 0.0
        m += used
    return m


@step
def _downdate(factor: Matrix, row: Vector) -> bool:
    """Take out a row by hyperbolic rotations, in their stable mixed form. The target is ignored."""
    e = row.size - 1
    for j in range(e):
        if row[j] == 0.0:
            continue
        sine = row[j] / factor[j, j]
        left = (1.0 - sine) * (1.0 + sine)
        if not left > _LEAST_LEFT:
            return False
        cosine = math.sqrt(left)
        for k in range(j, e):
            factor[j, k] = (factor[j, k] - sine * row[k]) / cosine
            row[k] = cosine * row[k] - sine * factor[j, k]
    return True
