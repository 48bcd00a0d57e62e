"""The type that Numba gives a lane of `counting.lanes`, and its operators."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

VECTOR = ir.VectorType(ir.IntType(64), 4)


class _LaneType(types.Type):
    pass


LANE = _LaneType("lane")
register_model(_LaneType)(lambda manager, kind: models.PrimitiveModel(manager, kind, VECTOR))


def _add_floats(builder: Any, a: Any, b: Any) -> Any:
    floats = ir.VectorType(ir.DoubleType(), VECTOR.count)
    total = builder.fadd(builder.bitcast(a, floats), builder.bitcast(b, floats))
    return builder.bitcast(total, VECTOR)


def _define(operation: Callable[..., Any], build: Callable[..., Any]) -> None:
    def definition(typing: Any, a: Any, b: Any) -> Any:
        return a(a, b), lambda context, builder, signature, args: build(builder, *args)

    apply: Any = intrinsic(definition)
    overload(operation)(lambda a, b: (lambda a, b: apply(a, b)) if a == b == LANE else None)


_define(operator.and_, ir.IRBuilder.and_)
_define(operator.or_, ir.IRBuilder.or_)
_define(operator.xor, ir.IRBuilder.xor)
_define(operator.add, _add_floats)
