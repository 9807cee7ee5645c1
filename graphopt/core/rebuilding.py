"""SciPy's sparse matrices, checked and built afresh from their parts.

SciPy's compiled code trusts a matrix's positions and its flags, such as ``has_sorted_indices``.
Its constructors check few of them, and nothing checks them once they have been edited.
"""

from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .errors import InputError


def rebuilt(source: Any) -> Any:
    """Return a sound CSR copy of a square matrix in any format, with no flag carried over."""
    try:
        return _BUILDERS[source.format](source, source.shape[0]).tocsr()
    except (ValueError, TypeError, OverflowError, ZeroDivisionError) as error:
        raise InputError(f"graph is a broken {source.format.upper()} matrix: {error}") from None


def _compressed(source: Any, size: int) -> Any:
    data = _numbers(source.data)
    if data.ndim != (3 if source.format == "bsr" else 1):
        raise ValueError(f"data has shape {data.shape}")
    height, width = data.shape[1:] or (1, 1)
    if size % height or size % width:
        raise ValueError(f"blocks of shape {data.shape[1:]} do not tile it")
    if len(source.indices) != len(data):
        raise ValueError(f"it has {len(source.indices)} indices for {len(data)} values")
    indptr = _positions(source.indptr, len(data) + 1, "indptr")
    if indptr.size != size // height + 1 or indptr[0] or (indptr[1:] < indptr[:-1]).any():
        raise ValueError(f"indptr must have {size // height + 1} entries that ascend from 0")
    indices = _positions(source.indices[: indptr[-1]], size // width, "indices")
    build = getattr(sparse, f"{source.format}_array")
    return build((data[: indptr[-1]], indices, indptr), shape=(size, size))


def _entries(values: Any, rows: Any, columns: Any, size: int) -> Any:
    places = _positions(rows, size, "the rows"), _positions(columns, size, "the columns")
    return sparse.coo_array((_numbers(values), places), shape=(size, size))


def _coordinates(source: Any, size: int) -> Any:
    rows, columns = source.coords
    return _entries(source.data, rows, columns, size)


def _keys(source: Any, size: int) -> Any:
    rows, columns = np.reshape(list(source.keys()), (len(source.keys()), 2)).T
    return _entries(np.array(list(source.values()), source.dtype), rows, columns, size)


def _lists(source: Any, size: int) -> Any:
    lengths = list(map(len, source.rows))
    if len(lengths) != size or lengths != list(map(len, source.data)):
        raise ValueError(f"rows and data must be {size} pairs of lists, each pair of one length")
    values, columns = (list(chain.from_iterable(part)) for part in (source.data, source.rows))
    return _entries(np.array(values, source.dtype), np.arange(size).repeat(lengths), columns, size)


def _diagonals(source: Any, size: int) -> Any:
    data, offsets = _numbers(source.data), np.asarray(source.offsets)
    if data.ndim != 2 or offsets.shape != data.shape[:1] or offsets.dtype.kind not in "iu":
        raise ValueError("offsets must have one integer for each row of data")
    inside = (-size < offsets) & (offsets < size)  # The others are legal, and hold nothing.
    return sparse.dia_array((data[inside], offsets[inside].astype(np.int32)), shape=(size, size))


def _positions(values: Any, end: int, name: str) -> NDArray[np.int32]:
    array = np.asarray(values)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise ValueError(f"{name} must be a vector of integers")
    for extreme in (array.min(), array.max()) if array.size else ():
        if not 0 <= int(extreme) < end:
            raise ValueError(f"{name} must lie from 0 to {end - 1}, and one is {extreme}")
    return array.astype(np.int32)


def _numbers(values: Any) -> NDArray[Any]:
    """Copy values into a type that SciPy takes, and in which repeated entries cannot wrap round."""
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise ValueError(f"it must hold real numbers, not {array.dtype}")
    return array.astype(array.dtype.char if array.dtype.char in "?f" else np.float64, order="C")


_BUILDERS = {
    **dict.fromkeys(("csr", "csc", "bsr"), _compressed),
    "coo": _coordinates,
    "dok": _keys,
    "lil": _lists,
    "dia": _diagonals,
}
