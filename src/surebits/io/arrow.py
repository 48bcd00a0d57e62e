"""Arrow memory as NumPy arrays and back. Arrow's own conversions import pandas, which is slow."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from surebits._kernels.compiler import readonly

TEXT = pa.large_string()

_VIEWED_AS = {
    **{pa.from_numpy_dtype(np.dtype(code)): np.dtype(code) for code in "bBhHiIqQefd"},
    pa.date32(): np.dtype(np.int32),
    pa.date64(): np.dtype("M8[ms]"),
}


def to_numpy(array: pa.Array) -> np.ndarray:
    """Numbers, dates, times or truth values. What stands in the place of a null is undefined."""
    kind = array.type
    if pa.types.is_boolean(kind):
        return _bits(array, 1)
    if pa.types.is_time32(kind):
        return to_numpy(array.view(pa.int32())).astype(f"m8[{kind.unit}]")
    dtype = _VIEWED_AS.get(kind)
    if dtype is None:
        dtype = np.dtype(f"{'M' if pa.types.is_timestamp(kind) else 'm'}8[{kind.unit}]")
    data = np.frombuffer(array.buffers()[1] or b"", dtype, len(array), _start(array, dtype))
    return data.astype("M8[D]") if pa.types.is_date32(kind) else data


def _start(array: pa.Array, dtype: np.dtype) -> int:
    return array.offset * dtype.itemsize if len(array) else 0


def valid_rows(array: pa.Array) -> np.ndarray:
    """Which rows are not null."""
    if 0 < array.null_count < len(array):
        return _bits(array, 0)
    return np.full(len(array), not array.null_count)


def _bits(array: pa.Array, buffer: int) -> np.ndarray:
    packed = np.frombuffer(array.buffers()[buffer] or b"", np.uint8)[array.offset // 8 :]
    skipped = array.offset % 8
    return np.unpackbits(packed, count=skipped + len(array), bitorder="little")[skipped:].view("?")


def from_numpy(data: np.ndarray, valid: np.ndarray | None = None) -> pa.Array:
    """Numbers, dates or truth values in Arrow, null where ``valid`` is false."""
    if data.dtype.kind in "Mm" and np.datetime_data(data.dtype)[0] not in ("s", "ms", "us", "ns"):
        data = data.astype(f"{data.dtype.kind}8[s]")
    raw = _packed(data) if data.dtype == np.bool_ else np.ascontiguousarray(data).view(np.uint8)
    buffers = [None if valid is None else pa.py_buffer(_packed(valid)), pa.py_buffer(raw)]
    return pa.Array.from_buffers(pa.from_numpy_dtype(data.dtype), len(data), buffers)


def _packed(flags: np.ndarray) -> np.ndarray:
    return np.packbits(flags, bitorder="little")


def text_array(
    offsets: np.ndarray, data: np.ndarray | bytes, valid: np.ndarray | None = None
) -> pa.Array:
    """Text from int64 offsets into bytes, null where ``valid`` is false."""
    present = None if valid is None else pa.py_buffer(_packed(valid))
    buffers = [present, pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, buffers)


def text_buffers(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The offsets and the bytes of a ``large_string`` array, both read-only."""
    _, offsets, data = texts.buffers()
    bounds = np.frombuffer(offsets, np.int64, len(texts) + 1, 8 * texts.offset)
    return readonly(bounds), readonly(np.frombuffer(data or b"", np.uint8))


def strings(texts: Iterable[str]) -> pa.Array:
    """Python strings in Arrow."""
    encoded = [text.encode(errors="surrogatepass") for text in texts]
    return text_array(np.cumsum([0, *map(len, encoded)], dtype=np.int64), b"".join(encoded))


def is_text(kind: pa.DataType) -> bool:
    """Whether a type holds strings or bytes, in any layout."""
    return kind.id in _TEXT


_TEXT = {
    kind().id
    for kind in (
        pa.string,
        pa.large_string,
        pa.string_view,
        pa.binary,
        pa.large_binary,
        pa.binary_view,
    )
}


def in_one_piece(column: pa.ChunkedArray) -> pa.Array:
    """The chunks as one array, which copies them only if there are several."""
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def serialized(rows: pa.Table | pa.RecordBatch) -> pa.Buffer:
    """What ``pyarrow.ipc.open_stream`` reads back."""
    stream = pa.BufferOutputStream()
    with pa.ipc.new_stream(stream, rows.schema) as writer:
        writer.write(rows)
    return stream.getvalue()
