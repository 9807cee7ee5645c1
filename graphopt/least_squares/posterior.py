"""The noise that ridge regressions imply, and how far one prediction may beat another."""

import math

import numpy as np
from numpy.typing import NDArray

from ..compiled.jit import kernel, step
from ..core.arrays import Matrix, Vector
from .kernels import hypot, substitute_row

_FAR = 8.0  # A rival this many sds behind has no excess.
_MOST_UNCERTAIN = 1e100  # Sums of variances stay finite.


@kernel
def noise_levels(factors: Matrix, counts: NDArray[np.int64], scale: float, sds: Vector) -> float:
    """Write each model's noise sd, and return that of them all."""
    pooled = pooled_noise(factors, counts, scale)
    for model in range(sds.size):
        sds[model] = own_noise(factors[model], counts[model], scale, pooled)
    return pooled


@kernel
def forecast(
    factors: Matrix,
    planned: Matrix,
    weights: Matrix,
    counts: NDArray[np.int64],
    scale: float,
    row: Vector,
    out: Matrix,
) -> float:
    """Write each model's prediction, its ``x'V^-1 x`` under ``planned``, and its sd, as 3 rows.

    Return the noise sd of all models.
    """
    pooled, z = pooled_noise(factors, counts, scale), np.empty(row.size)
    for model in range(len(factors)):
        mean = 0.0
        for j in range(row.size):
            mean += weights[model, j] * row[j]
        variance = min(substitute_row(planned[model], row, z), _MOST_UNCERTAIN)
        noise = own_noise(factors[model], counts[model], scale, pooled)
        out[0, model], out[1, model], out[2, model] = mean, variance, noise * math.sqrt(variance)
    return pooled


@kernel
def normal_excesses(
    means: Vector,
    leader: int,
    spreads: Vector,
    widening: float,
    headroom: float,
    excesses: Vector,
) -> float:
    """Write ``E clip(f(a) - f(leader), 0, headroom)``, and return the norm of those excesses.

    Each f is normal and independent, with its spread times ``widening`` for an sd.
    """
    norm = 0.0
    for a in range(means.size):
        gap, excesses[a] = means[leader] - means[a], 0.0
        sd = widening * hypot(spreads[a], spreads[leader])
        if a != leader and gap < _FAR * sd:
            excesses[a] = max(0.0, _overshoot(gap, sd) - _overshoot(gap + headroom, sd))
            norm = hypot(norm, excesses[a])
    return norm


@step
def pooled_noise(factors: Matrix, counts: NDArray[np.int64], scale: float) -> float:
    """Return the root of the least loss for each target, with one more error of variance ``scale``.

    That error keeps it above 0, and independent of the targets' unit.
    """
    last, loss, count = factors.shape[1] - 1, scale, 1
    for model in range(len(factors)):
        loss += factors[model, last, last] ** 2
        count += counts[model]
    return math.sqrt(loss / count)


@step
def own_noise(factor: Matrix, count: int, scale: float, pooled: float) -> float:
    """Return the same for one model, or the pooled noise if that is more."""
    return max(math.sqrt((factor[-1, -1] ** 2 + scale) / (count + 1)), pooled)


@step
def _overshoot(level: float, sd: float) -> float:
    """Return ``E max(X - level, 0)`` for a normal X of mean 0."""
    if not level < _FAR * sd:
        return 0.0
    z = level / sd
    return sd * (math.exp(-z * z / 2) / math.sqrt(2 * math.pi) - z * math.erfc(z / 2**0.5) / 2)
