"""Weights as whole numbers of one unit, so that no reduction or search ever rounds."""

import math

import numpy as np

from ...compiled.bits import Counters
from ...core.arrays import Vector
from ...core.errors import InputError

_BITS = 58  # Of the total. Struction can raise it, and has the rest of a 64-bit word for that.
_MAX_TOTAL = 1e300  # This leaves room to compute with the weights.


class Units:
    """Each weight, rounded up to ``counts`` units. So an upper bound in units holds as it stands.

    ``whole`` says that the weights are whole numbers, with a total so small that none was rounded.
    """

    def __init__(self, weights: Vector) -> None:
        with np.errstate(over="ignore"):
            total = float(weights.sum())
        if total > _MAX_TOTAL:
            raise InputError(f"the weights add up to over {_MAX_TOTAL}; divide them by a constant")
        self._shift = _BITS - math.frexp(total)[1]
        self.whole = self._shift >= 0 and bool((weights == np.floor(weights)).all())
        with np.errstate(under="ignore"):
            scaled = np.ldexp(weights, self._shift)
        counts = np.maximum(np.ceil(scaled), weights > 0.0).astype(np.int64)
        self._rounded = int(np.count_nonzero(counts != scaled))
        self._divisor = int(np.gcd.reduce(counts)) or 1
        self.counts: Counters = counts // self._divisor

    def bounds(self, lower: int, upper: int) -> tuple[float, float]:
        """Turn bounds in units into bounds on the weight, rounding each away from the other."""
        lower, upper = max(lower * self._divisor - self._rounded, 0), upper * self._divisor
        below, above = float(lower), float(upper)
        if below > lower:
            below = math.nextafter(below, 0.0)
        if above < upper:
            above = math.nextafter(above, math.inf)
        return math.ldexp(below, -self._shift), math.ldexp(above, -self._shift)
