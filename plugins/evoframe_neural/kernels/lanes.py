"""A SIMD type for numba kernels: 32 float32 lanes, one per sample, held in vector registers.

On its own, the compiler vectorises only the innermost loop and keeps its sums in memory. With this
type a neuron's whole weighted sum stays in registers, and no result depends on how a loop was
unrolled. LLVM maps the type to whatever vector instructions the processor has. Loads and stores do
not check bounds.
"""

import operator
from collections.abc import Callable
from inspect import signature
from itertools import product
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 32
Lanes: TypeAlias = Any

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTS = ir.VectorType(ir.IntType(32), LANES)
_FRACTION_BITS = _INTS([23] * LANES)
_EXPONENT_BIAS = _INTS([127] * LANES)
_LanesType: Any = type("_LanesType", (types.Type,), {"__module__": __name__})
_lanes = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _splat(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_FLOATS(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTS(None))


def _call(builder: Any, name: str, *operands: Any) -> Any:
    shape = ir.FunctionType(_FLOATS, [_FLOATS] * len(operands))
    function = cgutils.get_or_insert_function(builder.module, shape, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, operands)


def _lanewise(emit: Callable[..., Any], name: Any = None) -> Callable[..., Lanes]:
    """Register `name` as an elementwise operation. Scalar operands are broadcast to all lanes."""
    name = name or emit
    _, *operands = signature(emit).parameters.values()

    def result_type(*kinds: Any) -> Any:
        known = all(kind == _lanes or isinstance(kind, types.Number) for kind in kinds)
        return _lanes if known and (name is emit or _lanes in kinds) else None

    def lower(context: Any, builder: Any, call: Any, values: Any) -> Any:
        def widen(value: Any, kind: Any) -> Any:
            if kind == _lanes:
                return value
            return _splat(builder, context.cast(builder, value, kind, types.float32))

        return emit(builder, *map(widen, values, call.args))

    result_type.__signature__ = signature(emit).replace(parameters=operands)  # type: ignore[attr-defined]
    type_callable(name)(lambda context: result_type)
    for kinds in product((_LanesType, types.Number), repeat=len(operands)):
        if name is emit or _LanesType in kinds:
            lower_builtin(name, *kinds)(lower)
    return emit


def _intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    typed: Callable[..., Any] = intrinsic(definition)
    return typed


_lanewise(lambda builder, a, b: builder.fadd(a, b), operator.add)
_lanewise(lambda builder, a, b: builder.fadd(a, b), operator.iadd)
_lanewise(lambda builder, a, b: builder.fsub(a, b), operator.sub)
_lanewise(lambda builder, a, b: builder.fmul(a, b), operator.mul)
_lanewise(lambda builder, a, b: builder.fdiv(a, b), operator.truediv)
_lanewise(lambda builder, a: _call(builder, "fabs", a), abs)


@_lanewise
def filled(builder: Any, number: Any) -> Any:
    return number


@_lanewise
def fma(builder: Any, a: Any, b: Any, c: Any) -> Any:
    """a × b + c."""
    return _call(builder, "fmuladd", a, b, c)


@_lanewise
def larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@_lanewise
def smaller(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


@_lanewise
def if_positive(builder: Any, test: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", test, _FLOATS(None)), then, otherwise)


@_lanewise
def only_first(builder: Any, count: Any, a: Any) -> Any:
    """Keep the first `count` lanes and zero the rest, which are padding."""
    kept = builder.fcmp_ordered("<", _FLOATS([float(lane) for lane in range(LANES)]), count)
    return builder.select(kept, a, _FLOATS(None))


@_lanewise
def rounded(builder: Any, a: Any) -> Any:
    return _call(builder, "rint", a)


@_lanewise
def ldexp(builder: Any, a: Any, places: Any) -> Any:
    """a × 2^places, where `places` is an integer and the result is a normal float32."""
    change = builder.shl(builder.fptosi(places, _INTS), _FRACTION_BITS)
    return builder.bitcast(builder.add(builder.bitcast(a, _INTS), change), _FLOATS)


@_lanewise
def exponent(builder: Any, a: Any) -> Any:
    """⌊log₂ a⌋, for positive a."""
    biased = builder.lshr(builder.bitcast(a, _INTS), _FRACTION_BITS)
    return builder.sitofp(builder.sub(biased, _EXPONENT_BIAS), _FLOATS)


def _address(context: Any, builder: Any, kind: Any, array: Any, *indices: Any) -> Any:
    if kind.dtype != types.float32 or kind.layout != "C":
        raise TypeError(f"Lanes live in contiguous float32 arrays, not in {kind}.")
    view = context.make_array(kind)(context, builder, array)
    return cgutils.get_item_pointer(context, builder, kind, view, indices)


@_intrinsic
def load(typing: Any, array: Any, row: Any, column: Any) -> Any:
    """array[row, column : column + LANES]"""

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        address = _address(context, builder, array, *values)
        return builder.load(builder.bitcast(address, _FLOATS.as_pointer()), align=4)

    return _lanes(array, types.intp, types.intp), emit


@_intrinsic
def store(typing: Any, array: Any, row: Any, column: Any, lanes: Any) -> Any:
    """array[row, column : column + LANES] = lanes"""

    def emit(context: Any, builder: Any, call: Any, values: Any) -> None:
        address = _address(context, builder, array, *values[:3])
        builder.store(values[3], builder.bitcast(address, _FLOATS.as_pointer()), align=4)

    return types.void(array, types.intp, types.intp, _lanes), emit


@_intrinsic
def broadcast(typing: Any, array: Any, index: Any) -> Any:
    """array[index] in every lane, without the usual test for a negative index."""

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        return _splat(builder, builder.load(_address(context, builder, array, *values)))

    return _lanes(array, types.intp), emit


def _reduction(combine: Callable[..., Any]) -> Callable[[Lanes], float]:
    """Reduce the lanes to one number, pairwise, so that the order of rounding is fixed."""

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        folded, half = values[0], LANES
        while half := half // 2:
            upper = _INTS([(lane + half) % LANES for lane in range(LANES)])
            folded = combine(builder, folded, builder.shuffle_vector(folded, folded, upper))
        return builder.fpext(builder.extract_element(folded, ir.IntType(32)(0)), ir.DoubleType())

    return _intrinsic(lambda typing, lanes: (types.float64(_lanes), emit))


sum_of = _reduction(lambda builder, a, b: builder.fadd(a, b))
largest_of = _reduction(larger)
