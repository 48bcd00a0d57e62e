"""Views of arrays that count no references."""

from typing import Any

from numba.core import cgutils
from numba.extending import intrinsic


@intrinsic
def _borrowed(typing: Any, array: Any) -> Any:
    """The same array, which the caller must keep alive.

    Handing an array on costs two atomic operations, on a counter that all threads fight over.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view = context.make_array(array)(context, builder, arguments[0])
        view.meminfo = cgutils.get_null_value(view.meminfo.type)
        return view._getvalue()

    return array(array), generate


borrowed: Any = _borrowed
