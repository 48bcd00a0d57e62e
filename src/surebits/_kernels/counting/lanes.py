"""One vector register: 256 bits with ``&``, ``|`` and ``^``, or four floats with ``+``.

LLVM does not vectorise a loop over scattered rows by itself. It does lower this type to whatever
registers a processor has. Uncompiled, a lane is an array of four.
"""
# mypy: allow-untyped-defs, disable-error-code="call-arg"
# ruff: noqa: ANN001, ANN202

import operator

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

WORDS = 4
BITS = 64 * WORDS
Lane = np.ndarray

_VECTOR = ir.VectorType(ir.IntType(64), WORDS)


class _LaneType(types.Type):
    pass


_LANE = _LaneType("lane")
register_model(_LaneType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def load(lanes: np.ndarray, index: int) -> Lane:
    """``lanes[index]``, of a contiguous uint64 or float64 [lane, WORDS]."""
    return lanes[index].copy()


def store(lanes: np.ndarray, index: int, lane: Lane) -> None:
    """``lanes[index] = lane``."""
    lanes[index] = lane


def _address(context, builder, signature, args):
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [args[1]])


@intrinsic
def _load(typing, lanes, index):
    def build(context, builder, signature, args):
        return builder.load(_address(context, builder, signature, args), align=8)

    return _LANE(lanes, types.intp), build


@intrinsic
def _store(typing, lanes, index, lane):
    def build(context, builder, signature, args):
        builder.store(args[2], _address(context, builder, signature, args), align=8)

    return types.none(lanes, types.intp, lane), build


def _add_floats(builder, a, b):
    floats = ir.VectorType(ir.DoubleType(), WORDS)
    total = builder.fadd(builder.bitcast(a, floats), builder.bitcast(b, floats))
    return builder.bitcast(total, _VECTOR)


def _define(operation, build):
    @intrinsic
    def apply(typing, a, b):
        return a(a, b), lambda context, builder, signature, args: build(builder, *args)

    overload(operation)(lambda a, b: (lambda a, b: apply(a, b)) if a == b == _LANE else None)


overload(load)(lambda lanes, index: lambda lanes, index: _load(lanes, index))
overload(store)(lambda lanes, index, lane: lambda lanes, index, lane: _store(lanes, index, lane))
_define(operator.and_, ir.IRBuilder.and_)
_define(operator.or_, ir.IRBuilder.or_)
_define(operator.xor, ir.IRBuilder.xor)
_define(operator.add, _add_floats)
