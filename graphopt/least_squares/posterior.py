"""The noise that ridge regressions imply, and how far one prediction may beat another."""

import math

import numpy as np
from numpy.typing import NDArray

from ..compiled.jit import kernel
from ..core.arrays import Matrix, Vector

_FAR = 8.0  # A rival this many sds behind has no excess.


@kernel
def noise_levels(factors: Matrix, counts: NDArray[np.int64], squares: Vector, sds: Vector) -> None:
    """Estimate each model's noise from its least loss, or from all models' if that is more.

    Each average takes in one more error, as large as a typical target. That keeps it above 0,
    and independent of the targets' unit.
    """
    last, loss, count, scale = factors.shape[1] - 1, 0.0, 0, 0.0
    for model in range(sds.size):
        loss += factors[model, last, last] ** 2
        count += counts[model]
        scale += squares[model]
    scale = scale / count if scale > 0.0 else 1.0
    for model in range(sds.size):
        own = (factors[model, last, last] ** 2 + scale) / (counts[model] + 1)
        sds[model] = math.sqrt(max(own, (loss + scale) / (count + 1)))


@kernel
def normal_excesses(means: Vector, leader: int, deviations: Vector, excesses: Vector) -> float:
    """Write ``E max(f(a) - f(leader), 0)`` for normal gaps with these sds. Return their norm."""
    norm = 0.0
    for a in range(means.size):
        gap, excesses[a] = means[leader] - means[a], 0.0
        if a != leader and gap < _FAR * deviations[a]:
            z = gap / deviations[a]
            density = math.exp(-z * z / 2) / math.sqrt(2 * math.pi)
            tail = math.erfc(z / 2**0.5) / 2
            excesses[a] = deviations[a] * (density - z * tail)
            norm = math.hypot(norm, excesses[a])
    return norm
