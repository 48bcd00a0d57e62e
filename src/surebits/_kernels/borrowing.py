"""Views of arrays that count no references."""

from typing import Any

from surebits._kernels.compiler import intrinsic


@intrinsic
def borrowed(typing: Any, array: Any) -> Any:
    """The same array, which the caller must keep alive.

    Handing an array on costs two atomic operations, on a counter that all threads fight over.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view = context.make_array(array)(context, builder, arguments[0])
        view.meminfo = view.meminfo.type(None)
        return view._getvalue()

    return array(array), generate
