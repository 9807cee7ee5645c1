"""The vocabulary of the kernels: spans of memory, and packs in SIMD registers.

At ten actions a solve takes microseconds, and numba's own arrays and loops would cost more than
the arithmetic. An array is seven words to pass, and a vectorised loop spends its first ten
iterations in checks and remainders. So the kernels use three types of their own:

- A *span* is a pointer and a size. It has ``.size``, and is indexed with no test for a negative
  index. It does not keep its array alive, so spans are taken only of memory that Python passes in.
- A *pack* is eight floats, which LLVM maps to whatever registers the processor has. It has the
  arithmetic operators, also with a float on either side, and ``>`` and ``<=`` for use in `where`.
- ``for i in lanes(size)`` goes over a vector eight entries at a time, and ``x[i]`` is then a pack.
  The last pack runs past the end, so vectors must lie in `padded` rows. What lies there is
  scratch, which `lane_sum` and `lane_max` leave out.

Each function's body here says what it means, and lets a kernel run as plain Python. `lowering`
tells numba what machine code to write for it. Sums stay NumPy's floats, which may be divided by 0.
"""

from collections.abc import Iterator
from typing import TypeVar, cast

import numpy as np

from ..core.arrays import Indices, Mask, Matrix, Vector
from .steps import inlined_step

WIDTH = 8

Array = TypeVar("Array", Vector, Indices)


@inlined_step
def padded(size: int) -> int:
    """Round up to a whole number of pairs of packs."""
    return (size + 2 * WIDTH - 1) & -(2 * WIDTH)


def span(array: Array, size: int) -> Array:
    """View the first `size` entries of a contiguous vector."""
    return array[:size]


def row(matrix: Matrix, i: int) -> Vector:
    """View a row of a contiguous matrix."""
    return matrix[i, :]


def prefix(matrix: Matrix, i: int, size: int) -> Vector:
    """View the first `size` entries of a row."""
    return matrix[i, :size]


def lanes(size: int) -> Iterator[slice]:
    return (slice(start, min(start + WIDTH, size)) for start in range(0, size, WIDTH))


def lane_sum(pack: Vector, i: slice) -> float:
    """Add up the entries of a pack that was computed at the lanes `i`."""
    return cast(float, pack.sum())


def lane_max(pack: Vector, i: slice) -> float:
    """Return the largest entry of a pack that was computed at the lanes `i`. NaN may be missed."""
    return cast(float, pack.max())


def zero_at(pack: Vector, i: slice, k: int) -> Vector:
    """Zero the entry at position k, if it lies among the lanes `i`."""
    return np.where(np.arange(i.start, i.stop) == k, 0.0, pack)


def where(condition: Mask, a: Vector | float, b: Vector | float) -> Vector:
    return np.where(condition, a, b)


def larger(a: Vector | float, b: Vector | float) -> Vector:
    """Return the maximum of each pair, or b where either is NaN."""
    return np.where(a > b, a, b)


def smaller(a: Vector | float, b: Vector | float) -> Vector:
    """Return the minimum of each pair, or b where either is NaN."""
    return np.where(a < b, a, b)


def root(pack: Vector) -> Vector:
    return np.sqrt(pack)


def zeros() -> Vector:
    return np.zeros(WIDTH)


def load(x: Vector, start: int) -> Vector:
    """Read a whole pack, whatever the span's size."""
    return x[start : start + WIDTH].copy()


def store(x: Vector, start: int, pack: Vector) -> None:
    x[start : start + WIDTH] = pack


def pack_sum(pack: Vector) -> float:
    """Add up a whole pack."""
    return cast(float, pack.sum())
