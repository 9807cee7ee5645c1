"""SciPy's sparse matrices, checked and built afresh from their parts.

SciPy's compiled code trusts a matrix's positions and its flags, such as ``has_sorted_indices``.
Its constructors check few of them, and nothing checks them once they have been edited.
"""

from itertools import chain
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .errors import InputError

Shape: TypeAlias = tuple[int, ...]


def rebuilt(source: Any, name: str = "graph") -> Any:
    """Return a sound copy of a sparse array of any shape, with no flag carried over."""
    try:
        return _BUILDERS[source.format](source, source.shape)
    except (ValueError, TypeError, OverflowError, ZeroDivisionError) as error:
        raise InputError(f"{name} is a broken {source.format.upper()} matrix: {error}") from None


def _compressed(source: Any, shape: Shape) -> Any:
    data = _numbers(source.data)
    if data.ndim != (3 if source.format == "bsr" else 1):
        raise ValueError(f"data has shape {data.shape}")
    lines, length = shape[::-1] if source.format == "csc" else (1, *shape)[-2:]
    height, width = data.shape[1:] or (1, 1)
    if lines % height or length % width:
        raise ValueError(f"blocks of shape {data.shape[1:]} do not tile it")
    if len(source.indices) != len(data):
        raise ValueError(f"it has {len(source.indices)} indices for {len(data)} values")
    indptr = _positions(source.indptr, len(data) + 1, "indptr")
    if indptr.size != lines // height + 1 or indptr[0] or (indptr[1:] < indptr[:-1]).any():
        raise ValueError(f"indptr must have {lines // height + 1} entries that ascend from 0")
    indices = _positions(source.indices[: indptr[-1]], length // width, "indices")
    build = getattr(sparse, f"{source.format}_array")
    return build((data[: indptr[-1]], indices, indptr), shape=shape)


def _entries(values: Any, places: Any, shape: Shape) -> Any:
    names = ["the rows", "the columns"] if len(shape) == 2 else ["the positions"] * len(shape)
    checked: Any = tuple(_positions(*axis) for axis in zip(places, shape, names, strict=True))
    return sparse.coo_array((_numbers(values), checked), shape=shape)


def _coordinates(source: Any, shape: Shape) -> Any:
    return _entries(source.data, source.coords, shape)


def _keys(source: Any, shape: Shape) -> Any:
    places = np.reshape(list(source.keys()), (len(source.keys()), len(shape))).T
    return _entries(np.array(list(source.values()), source.dtype), places, shape)


def _lists(source: Any, shape: Shape) -> Any:
    lengths, size = list(map(len, source.rows)), shape[0]
    if len(lengths) != size or lengths != list(map(len, source.data)):
        raise ValueError(f"rows and data must be {size} pairs of lists, each pair of one length")
    values, columns = (list(chain.from_iterable(part)) for part in (source.data, source.rows))
    places = np.arange(size).repeat(lengths), columns
    return _entries(np.array(values, source.dtype), places, shape)


def _diagonals(source: Any, shape: Shape) -> Any:
    data, offsets = _numbers(source.data), np.asarray(source.offsets)
    if data.ndim != 2 or offsets.shape != data.shape[:1] or offsets.dtype.kind not in "iu":
        raise ValueError("offsets must have one integer for each row of data")
    height, width = shape
    inside = (-height < offsets) & (offsets < width)  # The others are legal, and hold nothing.
    return sparse.dia_array((data[inside], offsets[inside].astype(np.int32)), shape=(height, width))


def _positions(values: Any, end: int, name: str) -> NDArray[np.int32]:
    array = np.asarray(values)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise ValueError(f"{name} must be a vector of integers")
    if array.size and not 0 <= int(array.min()) <= int(array.max()) < end:
        extreme = array.min() if array.min() < 0 else array.max()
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
