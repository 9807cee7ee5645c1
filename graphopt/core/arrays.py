"""The array types that kernels and back ends exchange."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Vector: TypeAlias = NDArray[np.float64]
Matrix: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.int32]
Mask: TypeAlias = NDArray[np.bool_]


class Adjacency(NamedTuple):
    """A sparse matrix by rows: row ``i`` is the slice ``indptr[i]:indptr[i + 1]`` of the others.

    Within a row the indices ascend and none repeats, and no stored entry is zero.
    """

    indptr: Indices
    indices: Indices
    data: Vector
