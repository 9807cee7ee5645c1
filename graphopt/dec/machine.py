"""Two machine-level types for the kernels: spans of memory, and packs in SIMD registers.

At ten actions a solve takes microseconds, and numba's own arrays would cost more than the
arithmetic: each is seven words to pass, and each index is tested for being negative. A *span* is
a pointer and a size, and supports indexing and ``.size``. It does not keep its array alive, so
spans are taken only of memory that Python has passed in.

The loops of a small factorisation are too short for the compiler to vectorise well, so they name
their vectors. A *pack* is eight floats, which LLVM maps to whatever registers the processor has.
It supports ``+``, ``-`` and ``*``, the last also with a float on its left. Nothing checks bounds:
what packs are loaded from must be `padded`.

Each function's Python body says what it means, and lets a kernel run uncompiled. The rest of the
module tells numba what code to write for it.
"""

import inspect
import operator
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.datamodel import default_manager
from numba.extending import (
    lower_builtin,
    make_attribute_wrapper,
    models,
    register_model,
    type_callable,
)

from ..arrays import Indices, Matrix, Vector
from ..jit import inlined_step

WIDTH = 8

Array = TypeVar("Array", Vector, Indices)


def span(array: Array, size: int) -> Array:
    """View the first `size` entries of a contiguous vector."""
    return array[:size]


def row(matrix: Matrix, i: int) -> Vector:
    """View a row of a contiguous matrix."""
    return matrix[i, :]


def head(matrix: Matrix, i: int, size: int) -> Vector:
    """View the first `size` entries of a row."""
    return matrix[i, :size]


def zeros() -> Vector:
    return np.zeros(WIDTH)


def load(x: Vector, start: int) -> Vector:
    return x[start : start + WIDTH].copy()


def store(x: Vector, start: int, pack: Vector) -> None:
    x[start : start + WIDTH] = pack


def total(pack: Vector) -> float:
    return float(pack.sum())


@inlined_step
def padded(size: int) -> int:
    """Round up to a whole number of pairs of packs."""
    return (size + 2 * WIDTH - 1) & -(2 * WIDTH)


class Pack(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("pack")


class Span(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"span({dtype})")


_LANES = ir.VectorType(ir.DoubleType(), WIDTH)
_FLAGS = ("contract", "reassoc")
_FIELD = default_manager[types.float64[::1]].get_field_position

register_model(Pack)(lambda manager, kind: models.PrimitiveModel(manager, kind, _LANES))
register_model(Span)(
    lambda manager, kind: models.StructModel(
        manager, kind, [("first", types.CPointer(kind.dtype)), ("size", types.intp)]
    )
)
make_attribute_wrapper(Span, "size", "size")


def _define(function: Callable[..., Any], signature: Any, emit: Callable[..., Any]) -> None:
    """Give `function` a signature. `emit` takes an IR builder and the arguments' values."""

    def typer(*given: Any) -> Any:
        fits = all(
            kind == wanted or (isinstance(kind, types.Number) and isinstance(wanted, types.Number))
            for kind, wanted in zip(given, signature.args, strict=True)
        )
        return signature if fits else None

    typer.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
    type_callable(function)(lambda _: typer)
    lower_builtin(function, *signature.args)(lambda _, builder, __, values: emit(builder, *values))


def _entry(builder: Any, x: Any, index: Any) -> Any:
    return builder.gep(builder.extract_value(x, 0), [index], inbounds=True)


def _lanes_at(builder: Any, x: Any, start: Any) -> Any:
    return builder.bitcast(_entry(builder, x, start), _LANES.as_pointer())


def _shuffle(builder: Any, pack: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(pack, pack, ir.VectorType(ir.IntType(32), len(lanes))(lanes))


def _emit_span(builder: Any, array: Any, size: Any) -> Any:
    return _make_span(builder, builder.extract_value(array, _FIELD("data")), size)


def _emit_row(builder: Any, matrix: Any, i: Any, size: Any = None) -> Any:
    width = builder.extract_value(matrix, [_FIELD("shape"), 1])
    first = builder.gep(builder.extract_value(matrix, _FIELD("data")), [builder.mul(i, width)])
    return _make_span(builder, first, width if size is None else size)


def _make_span(builder: Any, first: Any, size: Any) -> Any:
    result = ir.LiteralStructType([first.type, size.type])(ir.Undefined)
    return builder.insert_value(builder.insert_value(result, first, 0), size, 1)


def _emit_get(builder: Any, x: Any, index: Any) -> Any:
    return builder.load(_entry(builder, x, index))


def _emit_get_index(builder: Any, x: Any, index: Any) -> Any:
    """Widen an index as it is read, so that every function is compiled for one integer type."""
    return builder.sext(_emit_get(builder, x, index), index.type)


def _emit_set(builder: Any, x: Any, index: Any, value: Any) -> None:
    builder.store(value, _entry(builder, x, index))


def _emit_store(builder: Any, x: Any, start: Any, pack: Any) -> None:
    builder.store(pack, _lanes_at(builder, x, start), align=8)


def _emit_total(builder: Any, pack: Any) -> Any:
    while half := pack.type.count // 2:
        low = _shuffle(builder, pack, list(range(half)))
        pack = builder.fadd(low, _shuffle(builder, pack, list(range(half, 2 * half))))
    return builder.extract_element(pack, ir.IntType(32)(0))


def _emit_scale(builder: Any, factor: Any, pack: Any) -> Any:
    first = builder.insert_element(_LANES(ir.Undefined), factor, ir.IntType(32)(0))
    return builder.fmul(_shuffle(builder, first, [0] * WIDTH), pack, flags=_FLAGS)


for _number in (types.float64, types.int32):
    _span = Span(_number)
    _define(span, _span(_number[::1], types.intp), _emit_span)
    _define(operator.setitem, types.void(_span, types.intp, _number), _emit_set)

_pack, _span = Pack(), Span(types.float64)
_define(operator.getitem, types.float64(_span, types.intp), _emit_get)
_define(operator.getitem, types.intp(Span(types.int32), types.intp), _emit_get_index)
_define(row, _span(types.float64[:, ::1], types.intp), _emit_row)
_define(head, _span(types.float64[:, ::1], types.intp, types.intp), _emit_row)
_define(zeros, _pack(), lambda _: _LANES(None))
_define(load, _pack(_span, types.intp), lambda b, x, i: b.load(_lanes_at(b, x, i), align=8))
_define(store, types.void(_span, types.intp, _pack), _emit_store)
_define(total, types.float64(_pack), _emit_total)
_define(operator.mul, _pack(types.float64, _pack), _emit_scale)
_define(operator.mul, _pack(_pack, _pack), lambda b, x, y: b.fmul(x, y, flags=_FLAGS))
_define(operator.add, _pack(_pack, _pack), lambda b, x, y: b.fadd(x, y, flags=_FLAGS))
_define(operator.sub, _pack(_pack, _pack), lambda b, x, y: b.fsub(x, y, flags=_FLAGS))
