"""Validation of arrays, for both packages. Each check returns the array, or names its fault."""

import math
import sys
from collections.abc import Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import Mask, Vector
from .errors import InputError


def real_array(values: object, name: str) -> NDArray[Any]:
    """Convert to an array of real numbers, refusing text, complex numbers and ragged lists."""
    if isinstance(values, np.ndarray) and hasattr(values, "mask") and np.any(values.mask):
        raise InputError(f"{name} has masked entries; fill them in")
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} has rows of different lengths") from None
    if array.dtype.kind in "biuf":
        return array
    try:
        if array.dtype.kind == "O":
            if pandas := sys.modules.get("pandas"):  # Its NA is no number, not even NaN.
                array = np.where(pandas.isna(array), np.nan, array)
            truths = array.size and all(isinstance(x, bool | np.bool_) for x in array.flat)
            return array.astype(np.bool_ if truths else np.float64)
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{name} must hold real numbers, not {values!r:.60}")


def finite_array(values: Any, name: str) -> Vector:
    """Return a fresh array of floats, of one axis or more, that passes `check_finite`."""
    if type(values) is not np.ndarray or values.dtype.kind != "f":
        values = real_array(values, name)
    array = np.array(values, dtype=np.float64, ndmin=1)
    check_finite(array, name)
    return array


def check_finite(array: NDArray[Any], name: str) -> None:
    """Refuse NaN, infinity, and numbers that a least-squares fit could not square."""
    if not np.vdot(array, array) < math.inf:  # One fast pass, which NaN fails too.
        place = np.unravel_index(np.nan_to_num(np.abs(array), nan=np.inf).argmax(), array.shape)
        raise InputError(
            f"{name} holds {array[place]} at {list(map(int, place))}; "
            "numbers must be finite, and so must their squares"
        )


def checked_mask(values: object, shape: tuple[int, ...], name: str) -> Mask:
    """Return a fresh, contiguous mask of this shape, from booleans or from 0 and 1."""
    marks = real_array(values, name)
    if marks.shape != shape:
        raise InputError(f"{name} must be a mask of shape {shape}, but has shape {marks.shape}")
    if marks.dtype.kind != "b" and (odd := (marks != 0) & (marks != 1)).any():
        raise InputError(f"{name} holds {marks[odd][0]}; it must be a mask, of booleans or 0 and 1")
    return marks.astype(np.bool_, order="C")


def subset_mask(given: object, size: int, name: str) -> Mask:
    """Mark some of ``size`` things, which are given by their positions or by booleans."""
    array = real_array(list(given) if isinstance(given, Set) else given, name)
    if array.dtype.kind == "b":
        return array.copy() if array.shape == (size,) else checked_mask(array, (size,), name)
    mask = np.zeros(size, np.bool_)
    if not array.size:
        return mask
    if array.dtype.kind not in "iu" or array.ndim != 1 or array.min() < 0 or array.max() >= size:
        raise InputError(
            f"{name} must list positions from 0 to {size - 1}, or be a mask of {size} booleans, "
            f"not {given!r:.60}"
        )
    mask[array] = True
    if array.size == size > np.count_nonzero(mask) and array.max() <= 1:
        raise InputError(
            f"{name} has a 0 or 1 for each of {size} positions; "
            "list each position once, or write a mask with True and False"
        )
    return mask
