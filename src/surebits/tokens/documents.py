"""Documents in any form, cut into blocks that become lists of tokens on any thread."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from surebits.io.arrow import strings, to_numpy
from surebits.io.columns import Column, as_column, holds_text, is_missing, plainly_typed, take_rows
from surebits.schema.encoding import present_rows
from surebits.schema.lists import Lists, as_rows, encode_lists, holds_lists, list_lengths
from surebits.support.threads import thread_count
from surebits.tokens.matrix import is_sparse, matrix_lists
from surebits.tokens.words import as_document, tokenize, tokenize_all

Analyzer = Callable[[Any], Iterable[Any]]

# In characters or tokens. Larger blocks repeat less of the vocabulary, and take more memory.
MIN_BLOCK, MAX_BLOCK = 2**17, 2**22


class Block(NamedTuple):
    """Some consecutive documents, not yet tokenized."""

    span: slice
    load: Callable[[], Lists]


Blocks = Callable[[Column], list[Block]]


def held_documents(documents: Any, analyzer: Analyzer | None) -> tuple[int, Blocks]:
    """How many documents there are, and a function from some of their positions to blocks."""
    if is_sparse(documents):
        starts, stops, codes, columns = matrix_lists(documents)
        return len(starts), lambda rows: [
            Block(slice(0, len(rows)), partial(Lists, starts[rows], stops[rows], codes, columns))
        ]
    if isinstance(documents, np.ndarray) and documents.ndim == 2:
        if documents.dtype.kind in "biuf":
            raise ValueError(
                "A 2-D array of numbers is ambiguous. Pass scipy.sparse.csr_array(documents) if "
                "it holds counts, or documents.tolist() if it holds token numbers."
            )
        if documents.shape[1] == 1:
            documents = documents[:, 0]
    held = as_rows(_in_arrow(documents), "documents")

    def blocks(rows: Column) -> list[Block]:
        if len(rows) == len(held):
            return blocks_of(held, analyzer)
        some = [held[row] for row in rows] if isinstance(held, list) else take_rows(held, rows)
        return blocks_of(some, analyzer)

    return len(held), blocks


def _in_arrow(documents: Any) -> Any:
    """Strings in Arrow, which spares Python a loop over them. Other documents stay as they are."""
    dtype: Any = getattr(documents, "dtype", None)
    categories = getattr(getattr(dtype, "categories", None), "inferred_type", None)
    if categories == "string" or (isinstance(dtype, np.dtype) and dtype.kind == "U"):
        return as_column(documents, "documents")
    objects = isinstance(documents, list) or (isinstance(dtype, np.dtype) and dtype.kind == "O")
    if objects and isinstance(next(iter(documents), None), str):
        return plainly_typed(documents) or documents
    return documents


def blocks_of(documents: list[Any] | Column, analyzer: Analyzer | None) -> list[Block]:
    """Blocks of Python objects, of a column of text or of an Arrow column of lists."""
    if isinstance(documents, list):
        return _object_blocks(documents, analyzer)
    if isinstance(documents, np.ndarray) or not (holds_lists(documents) or holds_text(documents)):
        if present_rows(as_column(documents, "documents")).any():
            raise ValueError("The documents must be text or lists of tokens, not numbers or dates.")
        return []
    if holds_lists(documents):
        if analyzer:
            return _object_blocks(documents.to_pylist(), analyzer)
        return _cut(list_lengths(documents), lambda span: encode_lists(documents[span]))
    from pyarrow.compute import binary_length

    if pa.types.is_dictionary(documents.type):  # Arrow cannot look rows up in views
        documents = documents.cast(pa.dictionary(pa.int64(), pa.large_string()))
    texts = documents.cast(pa.large_string())
    if texts.null_count:
        texts = texts.fill_null(strings([""])[0])
    lengths = to_numpy(binary_length(texts).combine_chunks())
    if analyzer:
        return _cut(lengths, lambda span: _analyzed(texts[span].to_pylist(), analyzer))
    return _cut(lengths, lambda span: tokenize_all(texts[span].combine_chunks()))


def _object_blocks(documents: list[Any], analyzer: Analyzer | None) -> list[Block]:
    if analyzer:  # its documents may be any objects, of unknown size
        sizes = np.full(len(documents), 1000)
        return _cut(sizes, lambda span: _analyzed(documents[span], analyzer))
    if not (kinds := set(map(type, documents))) <= {str, list}:
        documents = list(map(as_document, documents))
        kinds = {type(document) for document in documents if document}
    lengths = np.fromiter(map(len, documents), np.int64, len(documents))
    if all(issubclass(kind, str) for kind in kinds):
        return _cut(lengths, lambda span: tokenize_all(strings(d or "" for d in documents[span])))
    if kinds != {list}:
        documents = list(map(tokenize, documents))
    return _cut(lengths, lambda span: encode_lists(documents[span]))


def _analyzed(documents: list[Any], analyzer: Analyzer) -> Lists:
    def tokens(document: Any) -> list[Any]:
        if is_missing(document):
            return []
        found = analyzer(document.decode() if isinstance(document, bytes) else document)
        if isinstance(found, str | bytes) or not isinstance(found, Iterable):
            raise ValueError(
                f"The analyzer must return a list of tokens, not a {type(found).__name__}."
            )
        return list(found)

    return encode_lists(list(map(tokens, documents)))


def _cut(lengths: np.ndarray, load: Callable[[slice], Lists]) -> list[Block]:
    """Blocks of about equal size, as many for each thread."""
    ends = np.cumsum(lengths + 1)
    total, threads = int(ends[-1]), thread_count()
    count = min(-(-total // (MAX_BLOCK * threads)) * threads, -(-total // MIN_BLOCK))
    cuts = {0, *(ends.searchsorted(total * np.arange(1, count + 1) // count) + 1).tolist()}
    return [
        Block(span, partial(load, span)) for span in (slice(*c) for c in pairwise(sorted(cuts)))
    ]
