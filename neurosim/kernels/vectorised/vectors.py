"""SIMD vectors for compiled code: short vectors that live in one or a few machine registers.

numba vectorises long loops well, but not the 16 or 32 elements that one neuron's update touches.
Operators work element by element. A number that is combined with a vector is converted to the
vector's type. LLVM splits each vector to fit the processor, so every machine computes the same
bits. The only exception is `roughly`.

The module is built on `numba.extending` and on llvmlite's IR builder.
"""

import itertools
import operator
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import RequireLiteralValue, types
from numba.extending import lower_builtin, models, register_model, type_callable

from neurosim.kernels.jit import compiled_form_of, primitive

_INDEX = ir.IntType(32)


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Vector({dtype}, {width})")


@register_model(Vector)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Vector) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.width))


def _shuffle(builder: Any, vector: Any, places: Any) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INDEX, len(places))(list(places)))


def _convert(context: Any, builder: Any, value: Any, kind: Any, wanted: Any) -> Any:
    """As NumPy's `astype`; a number is repeated to fill a vector."""
    if not isinstance(wanted, Vector):
        return context.cast(builder, value, kind, wanted)
    target = context.get_value_type(wanted)
    if not isinstance(kind, Vector):
        number = context.cast(builder, value, kind, wanted.dtype)
        first = builder.insert_element(target(ir.Undefined), number, _INDEX(0))
        return _shuffle(builder, first, [0] * wanted.width)
    old, new = kind.dtype, wanted.dtype
    if value.type == target:
        return value
    is_signed, is_wider = getattr(old, "signed", False), getattr(old, "bitwidth", 1) < new.bitwidth
    match isinstance(old, types.Float), isinstance(new, types.Float):
        case True, True:
            instruction = "fpext" if is_wider else "fptrunc"
        case True, False:
            instruction = "fptosi"
        case False, True:
            instruction = "sitofp" if is_signed else "uitofp"
        case _:
            instruction = ("sext" if is_signed else "zext") if is_wider else "trunc"
    return getattr(builder, instruction)(value, target)


def _address(context: Any, builder: Any, array: Any, array_kind: Any, at: Any, kind: Any) -> Any:
    if context.enable_boundscheck:
        from numba.core import cgutils  # not public, and needed only under NUMBA_BOUNDSCHECK=1

        size = context.make_array(array_kind)(context, builder, array).nitems
        for place in (at, builder.add(at, at.type(kind.width - 1))):
            cgutils.do_boundscheck(context, builder, place, size)
    first = builder.gep(context.make_array(array_kind)(context, builder, array).data, [at])
    return builder.bitcast(first, context.get_value_type(kind).as_pointer())


@primitive
def load(array: Any, at: Any, width: Any) -> Any:
    """`array.flat[at : at + width]`, of a contiguous array. `width` is a constant, or a vector."""
    if not isinstance(width, types.IntegerLiteral | Vector):
        raise RequireLiteralValue(width)
    kind = Vector(array.dtype, width.width if isinstance(width, Vector) else width.literal_value)
    return kind, lambda context, builder, values, place, _: builder.load(
        _address(context, builder, values, array, place, kind), align=1
    )


@primitive
def store(array: Any, at: Any, vector: Any) -> Any:
    kind = Vector(array.dtype, vector.width)

    def emit(context: Any, builder: Any, values: Any, place: Any, value: Any) -> Any:
        address = _address(context, builder, values, array, place, kind)
        builder.store(_convert(context, builder, value, vector, kind), address, align=1)
        return context.get_dummy_value()

    return types.none, emit


def _holding(dtype: Any, like: Any) -> Any:
    return Vector(dtype, like.width) if isinstance(like, Vector) else dtype


@primitive
def cast(value: Any, like: Any) -> Any:
    """A number or vector converted to a NumPy type, or to that of an array's elements."""
    kind = _holding(like.dtype, value)
    return kind, lambda context, builder, given, _: _convert(context, builder, given, value, kind)


@primitive
def view(value: Any, like: Any) -> Any:
    """The same bits, read as another type of the same size."""
    kind = _holding(like.dtype, value)
    return kind, lambda context, builder, given, _: builder.bitcast(
        given, context.get_value_type(kind)
    )


@primitive
def high_halves(vector: Any) -> Any:
    """`vector >> 32` as 32-bit integers, in fewer instructions."""

    def emit(_: Any, builder: Any, words: Any) -> Any:
        halves = builder.bitcast(words, ir.VectorType(_INDEX, 2 * vector.width))
        return _shuffle(builder, halves, range(sys.byteorder == "little", 2 * vector.width, 2))

    return Vector(types.int32, vector.width), emit


@primitive
def roughly(vector: Any, factor: Any, addend: Any) -> Any:
    """`vector * factor + addend`, which some machines round once and others twice."""

    def emit(context: Any, builder: Any, *values: Any) -> Any:
        pairs = zip(values, (vector, factor, addend), strict=True)
        first, second, third = (_convert(context, builder, *pair, vector) for pair in pairs)
        product = builder.fmul(first, second, flags=["contract"])
        return builder.fadd(product, third, flags=["contract"])

    return vector, emit


@primitive
def where(mask: Any, chosen: Any, otherwise: Any) -> Any:
    kind = chosen if isinstance(chosen, Vector) else otherwise
    return kind, lambda context, builder, flags, first, second: builder.select(
        flags,
        _convert(context, builder, first, chosen, kind),
        _convert(context, builder, second, otherwise, kind),
    )


@primitive
def pack(mask: Any) -> Any:
    """A mask as the bits of an integer, with its first element lowest."""
    return types.int64, lambda _, builder, flags: builder.zext(
        builder.bitcast(flags, ir.IntType(mask.width)), ir.IntType(64)
    )


@primitive
def unpack(bits: Any, like: Any) -> Any:
    """The inverse of `pack`, as wide as the vector `like`."""
    kind = Vector(types.boolean, like.width)
    return kind, lambda context, builder, number, _: builder.bitcast(
        builder.trunc(number, ir.IntType(like.width)), context.get_value_type(kind)
    )


@primitive
def lowest_bit(bits: Any) -> Any:
    return types.int64, lambda _, builder, number: builder.cttz(number, ir.IntType(1)(0))


@primitive
def running_total(vector: Any) -> Any:
    """The cumulative sums, added up pairwise."""

    def emit(_: Any, builder: Any, sums: Any) -> Any:
        add, step = builder.fadd if isinstance(vector.dtype, types.Float) else builder.add, 1
        while step < vector.width:
            places = [k - step if k >= step else vector.width for k in range(vector.width)]
            mask = ir.VectorType(_INDEX, vector.width)(places)
            sums, step = add(sums, builder.shuffle_vector(sums, sums.type(None), mask)), 2 * step
        return sums

    return vector, emit


@primitive
def element(vector: Any, place: Any) -> Any:
    return vector.dtype, lambda _, builder, given, at: builder.extract_element(given, at)


def unsigned(index: Any) -> int:
    """An index that is not negative. Kernels then skip the code that counts from the end."""
    return int(index)


@compiled_form_of(unsigned)
def _compiled_unsigned(index: Any) -> Any:
    return np.uint64(index)


def prefetch(array: Any, place: Any) -> None:
    """Start to fetch an element that will be needed soon."""


@primitive
def _prefetch(array: Any, place: Any) -> Any:
    def emit(context: Any, builder: Any, values: Any, at: Any) -> Any:
        address = builder.gep(context.make_array(array)(context, builder, values).data, [at])
        arguments = [builder.bitcast(address, ir.IntType(8).as_pointer()), *map(_INDEX, (0, 3, 1))]
        kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
        builder.call(builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind), arguments)
        return context.get_dummy_value()

    return types.none, emit


@compiled_form_of(prefetch)
def _compiled_prefetch(array: Any, place: Any) -> None:
    _prefetch(array, place)


def _define(function: Callable[..., Any], whole: str, real: str = "") -> None:
    """Give an operator its instructions for vectors of integers and of floats."""
    is_comparison = whole in ("<", ">", "==")

    def vector_of(*kinds: Any) -> Any:
        return next((kind for kind in kinds if isinstance(kind, Vector)), None)

    @type_callable(function)  # type: ignore[untyped-decorator]
    def _(_: Any) -> Any:
        def typer(left, right):  # type: ignore[no-untyped-def]  # numba inspects the signature
            kind = vector_of(left, right)
            return Vector(types.boolean, kind.width) if kind and is_comparison else kind

        return typer

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = vector_of(*signature.args)
        pairs = zip(values, signature.args, strict=True)
        operands = [_convert(context, builder, *pair, kind) for pair in pairs]
        is_real = isinstance(kind.dtype, types.Float)
        if is_comparison:
            return (builder.fcmp_ordered if is_real else builder.icmp_signed)(whole, *operands)
        return getattr(builder, real if is_real else whole)(*operands)

    for kinds in itertools.product([Vector, types.Number], repeat=2):
        if Vector in kinds:
            lower_builtin(function, *kinds)(emit)


_define(operator.add, "add", "fadd")
_define(operator.sub, "sub", "fsub")
_define(operator.mul, "mul", "fmul")
_define(operator.truediv, "sdiv", "fdiv")
_define(operator.and_, "and_")
_define(operator.or_, "or_")
_define(operator.xor, "xor")
_define(operator.lshift, "shl")
_define(operator.rshift, "lshr")
_define(operator.gt, ">")
_define(operator.lt, "<")
_define(operator.eq, "==")
