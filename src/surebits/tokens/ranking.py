"""Rank tokens by what their presence tells about a document's label."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import numpy as np

from surebits.io import is_path, open_source
from surebits.io.memory import MemorySource, check_aligned
from surebits.io.options import ReadOptions
from surebits.results.levels import asked_level, level_note
from surebits.schema.binning import BinCount
from surebits.schema.coders import Categories
from surebits.schema.fields import Reading
from surebits.schema.lists import tokens_of
from surebits.schema.values import kind_of, pick, widest
from surebits.stats.information import check_correction, margin_entropy
from surebits.stats.significance import allowing_for_all
from surebits.support.messages import as_list, check_whole, quoted
from surebits.support.threads import thread_count, threads
from surebits.table.dataset import open_dataset
from surebits.table.notes import target_notes
from surebits.table.scan import scan
from surebits.table.table import fold_tables
from surebits.tokens.counting import TokenCounter
from surebits.tokens.documents import Analyzer, Blocks, blocks_of, held_documents
from surebits.tokens.matrix import column_names, is_sparse
from surebits.tokens.result import TokenRanking
from surebits.tokens.scoring import CHANCE, INFORMATION, POINTER, SCORE, best_tokens, profiles_of
from surebits.tokens.words import tokenize

Groups = Callable[[Any], Hashable] | Mapping[Any, Hashable]


def rank_tokens(
    documents: Any,
    labels: Any,
    *,
    text: str | None = None,
    correction: str = "chance",
    alpha: float | None = None,
    fdr: bool = False,
    top_k: int | None = None,
    min_count: int = 1,
    groups: Groups | None = None,
    quota: int | Mapping[Hashable, int] | None = None,
    analyzer: Analyzer | None = None,
    feature_names: Any = None,
    bins: BinCount = "auto",
    categorical: Any = False,
    numeric: Any = False,
    counts: Any = None,
    weights: Any = None,
    **options: Unpack[ReadOptions],
) -> TokenRanking:
    """Rank tokens by I(token is present; label) less a correction, in bits a document.

    - ``documents``: strings, lists of tokens, or a SciPy sparse matrix whose columns are named
      by ``feature_names``. With ``text``, a column's name, it is a table: a path or paths, or a
      data frame of any kind. Tables are counted in batches.
    - ``labels``, ``counts`` (frequencies) and ``weights`` (sampling weights): an array, or the
      name of one of the table's columns.
    - ``correction``: ``"chance"``, ``"nml"``, ``"bic"`` or ``"none"``.
    - ``alpha`` and ``fdr``: with either, the p-values allow for all the tokens that were scored,
      as the verdicts of `rank_columns` do for its columns. Otherwise each is for its token alone.
    - ``top_k`` keeps the best tokens, of those in at least ``min_count`` documents.
    - ``groups`` gives each token's group, as a function or a mapping. The best ``quota`` of each
      group are kept, along with any ``top_k``. ``quota`` may be a mapping by group.
    - ``analyzer``: a function from a document to its tokens, in place of `tokenize`.
    - ``bins``: how many equal-count bins labels go into if they are a quantity: fractions, dates,
      or whole numbers that seldom repeat. ``categorical=True`` makes each value a class, and
      ``numeric=True`` makes the labels a quantity.

    A token counts once a document. A missing document has no tokens, and one with a missing
    label is dropped.

    >>> texts = ["Win cash now", "win, WIN!", "See you now", "See you"]
    >>> ranking = rank_tokens(texts, ["spam", "spam", "ham", "ham"])
    >>> list(ranking)
    ['see', 'win', 'you', 'cash', 'now']
    >>> ranking["win"].information, ranking["win"].count, ranking["win"].points_to
    (1.0, 2, 'spam')
    """
    check_correction(correction)
    alpha = asked_level(alpha, fdr)
    _check_choices(top_k, min_count, groups, quota, analyzer)
    analyzer = None if analyzer is tokenize else analyzer
    known = None if feature_names is None else column_names(feature_names, documents)
    check_aligned({"documents": documents, "labels": labels, "counts": counts, "weights": weights})
    data, column, blocks = _open(documents, labels, text, analyzer, options)
    dataset = open_dataset(
        data,
        target=labels,
        bins=bins,
        categorical=categorical,
        numeric=numeric,
        counts=counts,
        weights=weights,
        **options,
    )
    if column not in dataset.columns:
        raise ValueError(f"Column {quoted(column)} holds the text, so it can have no other use.")
    survey = scan(replace(dataset, columns=[]))
    assert survey.target is not None
    target = survey.target.classes
    # A user's analyzer need not be safe on threads, and would hold the GIL in any case.
    with threads(1 if analyzer else thread_count()):
        start = partial(TokenCounter, target.coder.states, column, blocks)
        tally = fold_tables(survey, [target], start, [column]).total()
    frequencies = tally.value_rows()
    if min_count > 1:  # under fractional counts, a token in one document may add up to less
        common = frequencies >= min_count - 1e-9
        tally, frequencies = tally.only(common, missing=False), frequencies[common]

    profiles = profiles_of(tally.cells, target.sizes)
    found = profiles.assess(correction, test=False)

    def names_of(tokens: np.ndarray) -> np.ndarray:
        values = pick(tally.values, tokens)
        return tokens_of(values) if known is None else known.names.take(values)

    keys = tally.values if known is None else pick(known.values, tally.values)
    kept = best_tokens(found[:, SCORE], profiles, keys, top_k if groups is None else None)
    if groups is not None and quota is not None:
        kept = kept[_within_quota(names_of(kept), groups, quota, top_k or 0)]
    found = found.T.take(profiles.of_token[kept], axis=1)
    classes, frequencies = _class_names(target), frequencies[kept]
    notes = [*survey.notes, *target_notes(target)]
    if not len(keys):
        notes.append(f"No token is in {max(min_count, 1):,} or more documents.")
    allowed = None
    if alpha is not None:
        allowed = allowing_for_all(profiles.p_values(), fdr)
        notes.append(level_note(allowed, alpha, fdr, "token"))
    return TokenRanking(
        names_of(kept),
        found[SCORE],
        found[INFORMATION],
        found[CHANCE],
        widest(frequencies),
        np.array([*classes, None], object).take(found[POINTER].astype(np.intp)),
        pick(tally.values, kept) if is_sparse(documents) else None,
        classes,
        str(dataset.roles.target),
        margin_entropy(target.masses),
        correction,
        survey.rows,
        survey.dropped,
        len(keys),
        tuple(notes),
        analyzer or tokenize,
        alpha,
        bool(fdr),
        profiles.only(kept),
        None if allowed is None else allowed[kept],
    )


def _check_choices(top_k: Any, min_count: Any, groups: Any, quota: Any, analyzer: Any) -> None:
    if top_k is not None:
        check_whole("top_k", top_k, 1)
    check_whole("min_count", min_count, 0)
    if (groups is None) != (quota is None):
        raise ValueError(
            "Pass groups and quota together: each token's group, and how many to keep."
        )
    if groups is not None:
        if not callable(groups) and not isinstance(groups, Mapping):
            raise ValueError("groups must be a function or a mapping from a token to its group.")
        for each in quota.values() if isinstance(quota, Mapping) else [quota]:
            check_whole("quota", each, 0)
    if analyzer is not None and not callable(analyzer):
        raise ValueError(
            f"analyzer must be a function from a document to tokens, not {analyzer!r}."
        )


def _open(
    documents: Any, labels: Any, text: str | None, analyzer: Analyzer | None, options: ReadOptions
) -> tuple[Any, str, Blocks]:
    """A table, its column that stands for the documents, and how that becomes blocks."""
    if labels is None:
        raise ValueError("The labels must be a column's name or an array, not None.")
    if text is None:
        one_path = not isinstance(documents, list | tuple) and is_path(documents)
        is_table = one_path or isinstance(documents, Mapping) or hasattr(documents, "columns")
        if (
            (is_table and not is_sparse(documents))
            or isinstance(labels, str)
            or "missing" in options
        ):
            raise ValueError(
                "Pass a list of documents and a list of labels; or a table, with text='column', "
                "labels='column' and any options for reading it."
            )
        table, column = {"documents": documents}, "documents"
    else:
        as_text = as_list(options.get("as_text"))
        source = open_source(documents, **options | {"as_text": [str(text), *as_text]})
        column = source.find(text)
        source.lists = frozenset([column])
        if not isinstance(source, MemorySource) or options.get("missing") or as_text:
            return source, column, partial(blocks_of, analyzer=analyzer)
        table = source.given
    # Documents in memory may be of any form, so the table holds only their positions.
    size, blocks = held_documents(table[column], analyzer)
    return table | {column: np.arange(size)}, column, blocks


def _class_names(target: Reading) -> tuple[Any, ...]:
    coder = target.coder
    if isinstance(coder, Categories) and kind_of(coder.values) in ("whole", "number", "truth"):
        return tuple(coder.values.tolist())
    return tuple(coder.labels)


def _within_quota(
    tokens: np.ndarray, groups: Groups, quota: int | Mapping[Hashable, int], top_k: int
) -> np.ndarray:
    """Which of the tokens, best first, lead overall or in their group. None is no group."""
    group_of = groups.get if isinstance(groups, Mapping) else groups
    taken: Counter[Hashable] = Counter()
    kept = np.arange(len(tokens)) < top_k
    for place, group in enumerate(map(group_of, tokens.tolist())):
        taken[group] += 1
        room = quota.get(group, 0) if isinstance(quota, Mapping) else quota
        kept[place] |= group is not None and taken[group] <= room
    return kept
