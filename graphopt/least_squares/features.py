"""A prior for regression that follows the features' units, origins and correlations."""

import math

import numpy as np

from ..compiled.jit import kernel, step
from ..core.arrays import Matrix, Vector
from .kernels import rotate
from .models import KernelState, factor_of

FREE = 1e-9  # What is left of a penalty that is lifted, so that every system can be solved.

_FIRST_WINDOW = 16
_OUTLYING = 30.0  # A value this many sds from its column's mean counts as if it were no further.
_ROUNDING = 1e-13  # A column whose sd is less than this share of its mean has not varied.
_LEAST_SIZE = 1e-40  # The largest number, divided by this, still has a finite square.


class FeatureSummary(KernelState):
    """The moments of the later half or more of the rows, so that a wild start is forgotten.

    Each array holds that window, and then the one that will replace it. A factor is that of the
    rows with targets of 1. A column has the count, mean and variance of its values that are not 0.

    Parameters
    ----------
    earlier
        Rows with the mean outer product of data that came beforehand, or else zeros. They give the
        prior its shape until the first window is full.
    """

    def __init__(self, earlier: Matrix) -> None:
        d, sizes = earlier.shape[1], np.linalg.norm(earlier, axis=0)
        self._rounds = self._rows = self._forgotten = self._before_next = 0
        self._inherited = bool(sizes.any())
        self._factors, self._columns = np.zeros((2, d + 1, d + 1)), np.zeros((2, 3, d))
        self._columns[:, 1] = np.where(sizes > 0.0, sizes, 1.0)  # Until a column is first nonzero.
        if self._inherited:
            self._factors[0, :d, :d] = factor_of(earlier)

    @property
    def dimension(self) -> int:
        """The number of columns."""
        return int(self._columns.shape[2])

    def add(self, rows: Matrix) -> bool:
        """Take in one round's rows. Return whether a column was first nonzero, or first varied."""
        if self._rounds >= _FIRST_WINDOW and self._rounds.bit_count() == 1:
            self._factors[0], self._columns[0] = self._factors[1], self._columns[1]
            self._factors[1] = self._columns[1, 0] = 0.0
            self._forgotten, self._before_next = self._before_next, self._rows
            self._inherited = False
        self._rounds += 1
        self._rows += len(rows)
        return _add_rows(self._factors, self._columns, rows)

    def prior(self) -> tuple[Matrix, Vector]:
        """Return the root of a prior that weighs as much as one typical row, and the level.

        The prior is the rows' mean outer product, with a ridge that fades as they come. The level
        is the weights that come closest to predicting 1 for every row.
        """
        mean = self._factors[0] / math.sqrt(max(self._rows - self._forgotten, 1))
        ridge = np.column_stack([self._ridge(), np.zeros(len(mean) - 1)])
        fit = factor_of(np.vstack([mean, FREE * ridge]))
        if self._inherited:  # Their means are unknown, so there is neither a centre nor a level.
            return fit[:-1, :-1], np.zeros(len(ridge))
        weight = math.sqrt(len(ridge) / max(self._rows, 1))
        root = factor_of(np.vstack([mean, weight * ridge]))
        level = np.linalg.solve(fit[:-1, :-1], fit[:-1, -1])
        return root[:-1, :-1], level.astype(np.float64, copy=False)

    def _ridge(self) -> Matrix:
        """Return the root of a plain ridge penalty on features that are centred and scaled.

        A *flag* is a column with one nonzero value. The others are centred by their fit to the
        flags, so neither a number's origin matters nor the 0 that stands for a missing one.
        """
        factor, (counts, means, variances) = self._factors[0, :, :-1], self._columns[0]
        sds = np.sqrt(variances)
        numbers = (counts > 0) & (sds > _ROUNDING * np.abs(means))
        sizes, rest = np.maximum(np.hypot(means, sds), _LEAST_SIZE), factor[:, numbers]
        root, flags = np.diag(sizes), (counts > 0) & ~numbers
        # Constants go first, or a new category would lack its share of a large origin.
        constants = flags & (counts == self._rows - self._forgotten)
        parts = [constants]
        if (flags != constants).any():
            parts.append(flags)
        for part in parts:
            if part.any() and numbers.any():
                columns = factor[:, part] / sizes[part]
                centres = np.linalg.lstsq(columns, rest, FREE)[0]
                root[np.ix_(part, numbers)] += centres
                rest = rest - columns @ centres
        spreads = np.maximum(np.linalg.norm(rest, axis=0) / np.sqrt(counts[numbers]), sds[numbers])
        root[numbers, numbers] = np.maximum(spreads, _LEAST_SIZE)
        return root


@kernel
def _add_rows(factors: Matrix, columns: Matrix, rows: Matrix) -> bool:
    d, novel = rows.shape[1], False
    row, twin = np.empty(d + 1), np.empty(d + 1)
    for t in range(len(rows)):
        for j in range(d):
            value, mean, sd = rows[t, j], columns[0, 1, j], math.sqrt(columns[0, 2, j])
            if value != 0.0:
                if columns[0, 0, j] == 0.0:
                    novel = True
                elif sd > _ROUNDING * abs(mean):
                    value = min(max(value, mean - _OUTLYING * sd), mean + _OUTLYING * sd)
                elif abs(value - mean) > _ROUNDING * abs(mean):
                    novel = True
                _add_value(columns[0], j, value)
                _add_value(columns[1], j, value)
            row[j] = twin[j] = value
        row[d] = twin[d] = 1.0
        rotate(factors[0], row)
        rotate(factors[1], twin)
    return novel


@step
def _add_value(columns: Matrix, j: int, value: float) -> None:
    count = columns[0, j]
    shift = (value - columns[1, j]) / (count + 1.0)
    columns[0, j] = count + 1.0
    columns[1, j] = columns[1, j] + shift if count else value
    columns[2, j] = count * (columns[2, j] / (count + 1.0) + shift * shift)
