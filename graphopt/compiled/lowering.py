"""The machine code for `packs`, `bits` and `lapack`. Importing this module registers it.

An *emitter* takes an LLVM builder and the values of the arguments, and returns that of the result.
"""

import inspect
import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils, imputils
from numba.core.datamodel import default_manager
from numba.extending import (
    get_cython_function_address,
    lower_builtin,
    make_attribute_wrapper,
    models,
    overload,
    register_model,
    type_callable,
)

from . import bits, lapack, packs
from .packs import WIDTH


class Span(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"span({dtype})")


class Packed(types.Type):  # type: ignore[misc]
    """Eight floats or eight truth values, or the position of eight lanes."""


class LaneIterator(types.SimpleIteratorType):  # type: ignore[misc]
    pass


FLOATS, INDICES = Span(types.float64), Span(types.int32)
PACK, FLAGS, LANES = Packed("pack"), Packed("flags"), Packed("lanes")
ITERATOR = LaneIterator("lane_iterator", LANES)
FLOAT, INDEX, MATRIX = types.float64, types.intp, types.float64[:, ::1]

_INDEX = cgutils.intp_t
_PACK = ir.VectorType(ir.DoubleType(), WIDTH)
_ORDER = ir.VectorType(_INDEX, WIDTH)(list(range(WIDTH)))
_STORAGE = {
    PACK: _PACK,
    FLAGS: ir.VectorType(ir.IntType(1), WIDTH),
    LANES: ir.LiteralStructType([_INDEX, _INDEX]),  # Where they start, and how many entries remain.
    ITERATOR: ir.LiteralStructType([_INDEX.as_pointer(), _INDEX]),  # The next start, and the size.
}
_ARRAY_FIELD = default_manager[MATRIX].get_field_position
_FAST = ("contract", "reassoc")

for _kind in (Packed, LaneIterator):
    register_model(_kind)(
        lambda manager, kind: models.PrimitiveModel(manager, kind, _STORAGE[kind])
    )
register_model(Span)(
    lambda manager, kind: models.StructModel(
        manager, kind, [("first", types.CPointer(kind.dtype)), ("size", INDEX)]
    )
)
make_attribute_wrapper(Span, "size", "size")


def _pair(builder: Any, a: Any, b: Any) -> Any:
    return cgutils.make_anonymous_struct(builder, [a, b])


def _span(builder: Any, array: Any, size: Any) -> Any:
    return _pair(builder, builder.extract_value(array, _ARRAY_FIELD("data")), size)


def _row(builder: Any, matrix: Any, i: Any, size: Any = None) -> Any:
    width = builder.extract_value(matrix, [_ARRAY_FIELD("shape"), 1])
    first = builder.gep(
        builder.extract_value(matrix, _ARRAY_FIELD("data")), [builder.mul(i, width)]
    )
    return _pair(builder, first, width if size is None else size)


def _entry(builder: Any, x: Any, index: Any) -> Any:
    return builder.gep(builder.extract_value(x, 0), [index], inbounds=True)


def _get(builder: Any, x: Any, index: Any) -> Any:
    return builder.load(_entry(builder, x, index))


def _set(builder: Any, x: Any, index: Any, value: Any) -> None:
    builder.store(value, _entry(builder, x, index))


def _pack_at(builder: Any, x: Any, at: Any) -> Any:
    start = at if at.type == _INDEX else builder.extract_value(at, 0)
    return builder.bitcast(_entry(builder, x, start), _PACK.as_pointer())


def _load(builder: Any, x: Any, at: Any) -> Any:
    return builder.load(_pack_at(builder, x, at), align=8)


def _store(builder: Any, x: Any, at: Any, value: Any) -> None:
    builder.store(_spread(builder, value), _pack_at(builder, x, at), align=8)


def _shuffle(builder: Any, pack: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(pack, pack, ir.VectorType(ir.IntType(32), len(picks))(picks))


def _spread(builder: Any, value: Any) -> Any:
    """Copy a number into every lane. A pack stays as it is."""
    if isinstance(value.type, ir.VectorType):
        return value
    empty = ir.VectorType(value.type, WIDTH)(ir.Undefined)
    return _shuffle(builder, builder.insert_element(empty, value, _INDEX(0)), [0] * WIDTH)


def _arithmetic(name: str, builder: Any, a: Any, b: Any) -> Any:
    return getattr(builder, name)(_spread(builder, a), _spread(builder, b), flags=_FAST)


def _compare(relation: str, builder: Any, a: Any, b: Any) -> Any:
    return builder.fcmp_ordered(relation, _spread(builder, a), _spread(builder, b))


def _where(builder: Any, condition: Any, a: Any, b: Any) -> Any:
    return builder.select(condition, _spread(builder, a), _spread(builder, b))


def _zero_at(builder: Any, pack: Any, at: Any, k: Any) -> Any:
    lane = _spread(builder, builder.sub(k, builder.extract_value(at, 0)))
    return builder.select(builder.icmp_signed("==", _ORDER, lane), _PACK(None), pack)


def _extreme(relation: str, builder: Any, a: Any, b: Any) -> Any:
    return _where(builder, _compare(relation, builder, a, b), a, b)


def _intrinsic(name: str, builder: Any, pack: Any) -> Any:
    kind = ir.FunctionType(_PACK, [_PACK])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f64")
    return builder.call(function, [pack])


def _reduce(
    combine: Callable[..., Any], neutral: float, builder: Any, pack: Any, at: Any = None
) -> Any:
    """Combine halves until one lane is left, with `neutral` in the lanes past the end."""
    if at is not None:
        inside = builder.icmp_signed("<", _ORDER, _spread(builder, builder.extract_value(at, 1)))
        pack = builder.select(inside, pack, _PACK([neutral] * WIDTH))
    while half := pack.type.count // 2:
        low, high = list(range(half)), list(range(half, 2 * half))
        pack = combine(builder, _shuffle(builder, pack, low), _shuffle(builder, pack, high))
    return builder.extract_element(pack, _INDEX(0))


def _lanes(builder: Any, size: Any) -> Any:
    return _pair(builder, cgutils.alloca_once_value(builder, _INDEX(0)), size)


def _next_lanes(_: Any, builder: Any, __: Any, arguments: Any, result: Any) -> None:
    counter, size = (builder.extract_value(arguments[0], field) for field in range(2))
    start = builder.load(counter)
    builder.store(builder.add(start, _INDEX(WIDTH)), counter)
    result.set_valid(builder.icmp_signed("<", start, size))
    result.yield_(_pair(builder, start, builder.sub(size, start)))


def _define(function: Callable[..., Any], *cases: tuple[Any, Callable[..., Any]]) -> None:
    """Give a function its signatures, each with an emitter. Any number converts to any other."""

    def fits(given: Any, wanted: Any) -> bool:
        numbers = isinstance(given, types.Number) and isinstance(wanted, types.Number)
        return numbers or bool(given == wanted)

    def typer(*given: Any) -> Any:
        return next((case for case, _ in cases if all(map(fits, given, case.args))), None)

    typer.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
    type_callable(function)(lambda _: typer)
    for signature, emit in cases:
        lower_builtin(function, *signature.args)(
            lambda _, builder, __, values, emit=emit: emit(builder, *values)
        )


def _define_binary(function: Callable[..., Any], result: Any, emit: Callable[..., Any]) -> None:
    _define(function, *((result(*pair), emit) for pair in _OPERANDS))


_OPERANDS = [(PACK, PACK), (PACK, FLOAT), (FLOAT, PACK)]
_add, _larger = partial(_arithmetic, "fadd"), partial(_extreme, ">")

_define(packs.span, (FLOATS(FLOAT[::1], INDEX), _span), (INDICES(types.int32[::1], INDEX), _span))
_define(packs.row, (FLOATS(MATRIX, INDEX), _row))
_define(packs.prefix, (FLOATS(MATRIX, INDEX, INDEX), _row))
_define(
    operator.getitem,
    (FLOAT(FLOATS, INDEX), _get),
    # An index widens as it is read, so that every function is compiled for one integer type.
    (INDEX(INDICES, INDEX), lambda builder, *at: builder.sext(_get(builder, *at), _INDEX)),
    (PACK(FLOATS, LANES), _load),
)
_define(
    operator.setitem,
    (types.void(FLOATS, INDEX, FLOAT), _set),
    (types.void(INDICES, INDEX, types.int32), _set),
    (types.void(FLOATS, LANES, PACK), _store),
    (types.void(FLOATS, LANES, FLOAT), _store),
)
_define(packs.lanes, (ITERATOR(INDEX), _lanes))
lower_builtin("iternext", ITERATOR)(imputils.iternext_impl(imputils.RefType.UNTRACKED)(_next_lanes))
_define(packs.zeros, (PACK(), lambda _: _PACK(None)))
_define(packs.load, (PACK(FLOATS, INDEX), _load))
_define(packs.store, (types.void(FLOATS, INDEX, PACK), _store))
_define(packs.pack_sum, (FLOAT(PACK), partial(_reduce, _add, 0.0)))
_define(packs.lane_sum, (FLOAT(PACK, LANES), partial(_reduce, _add, 0.0)))
_define(packs.lane_max, (FLOAT(PACK, LANES), partial(_reduce, _larger, -math.inf)))
_define(packs.where, *((PACK(FLAGS, *pair), _where) for pair in _OPERANDS))
_define(packs.zero_at, (PACK(PACK, LANES, INDEX), _zero_at))
_define(packs.root, (PACK(PACK), partial(_intrinsic, "sqrt")))
_define(abs, (PACK(PACK), partial(_intrinsic, "fabs")))
_define(operator.neg, (PACK(PACK), lambda builder, pack: builder.fneg(pack)))
_define_binary(packs.larger, PACK, _larger)
_define_binary(packs.smaller, PACK, partial(_extreme, "<"))
_define_binary(operator.gt, FLAGS, partial(_compare, ">"))
_define_binary(operator.le, FLAGS, partial(_compare, "<="))
for _operators, _name in [
    ((operator.add, operator.iadd), "fadd"),
    ((operator.sub, operator.isub), "fsub"),
    ((operator.mul, operator.imul), "fmul"),
    ((operator.truediv, operator.itruediv), "fdiv"),
]:
    for _operator in _operators:
        _define_binary(_operator, PACK, partial(_arithmetic, _name))


_WORD = types.int64(types.int64)
_ONE, _LAST = (ir.IntType(64)(number) for number in (1, 63))
_define(bits.bit, (_WORD, lambda builder, v: builder.shl(_ONE, builder.and_(v, _LAST))))
# The second operand promises that the word is not zero.
_define(bits.lowest_bit, (_WORD, lambda builder, word: builder.cttz(word, cgutils.true_bit)))
_define(bits.bit_count, (_WORD, lambda builder, word: builder.ctpop(word)))

# Calling by name, not through a pointer, keeps the kernels cacheable.
_ADDRESS = get_cython_function_address("scipy.linalg.cython_lapack", "dpotrf")
binding.add_symbol("graphopt_dpotrf", _ADDRESS)
_DPOTRF = types.ExternalFunction("graphopt_dpotrf", types.void(*[types.uintp] * 5))
_LOWER = int.from_bytes(b"LLLL")  # Fortran's lower triangle is our upper.


def _dpotrf(M: Any, n: Any, integers: Any) -> Any:
    integers[0], integers[1], integers[2] = _LOWER, n, M.shape[1]
    at = integers.ctypes.data
    _DPOTRF(at, at + 4, M.ctypes.data, at + 8, at + 12)
    return integers[3]


overload(lapack.dpotrf, jit_options={"_nrt": False}, strict=False)(lambda M, n, integers: _dpotrf)
