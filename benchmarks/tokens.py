"""Corrected token ranking beside uncorrected chi2: ``python -m benchmarks.tokens [which]``."""

import sys

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import chi2

import surebits as sb
from benchmarks.recipes import zipf
from benchmarks.timing import race

LATIN = "abcdefghijklmnopqrstuvwxyz"
CYRILLIC = "абвгдежзиклмнопрстуфхцчшщэюя"


def corpus(documents=10**5, length=100, tokens=50_000, classes=2, seed=0):
    """Token numbers drawn from Zipf's law, and labels."""
    rng = np.random.default_rng(seed)
    return zipf(rng, tokens, (documents, length)), rng.integers(0, classes, documents)


def words(count=50_000, alphabet=LATIN, seed=0):
    """Distinct words of 3 to 10 letters, in no order."""
    rng, found = np.random.default_rng(seed), {}
    while len(found) < count:
        for letters in rng.choice(list(alphabet), (count, 10)).tolist():
            found["".join(letters[: rng.integers(3, 11)])] = None
    return np.array(list(found)[:count], object)


def as_matrix(draws, tokens=50_000):
    starts = np.arange(0, draws.size + 1, draws.shape[1], dtype=np.int32)
    matrix = sparse.csr_matrix((np.ones(draws.size), draws.flatten(), starts), (len(draws), tokens))
    matrix.sum_duplicates()
    return matrix


def race_matrix(job, matrix, labels, **options):
    race(
        job,
        lambda: sb.rank_tokens(matrix, labels, **options),
        "`chi2`",
        lambda: chi2(matrix, labels),
        repeats=9,
    )


def race_documents(job, documents, labels, **vectorizing):
    race(
        job,
        lambda: sb.rank_tokens(documents, labels),
        "`CountVectorizer`, `chi2`",
        lambda: chi2(CountVectorizer(**vectorizing).fit_transform(documents), labels),
    )


def matrix():
    draws, labels = corpus()
    counts, names = as_matrix(draws), words()
    race_matrix("10⁵ documents × 5·10⁴ tokens, sparse", counts, labels)
    race_matrix("The same, with sorted names", counts, labels, feature_names=np.sort(names))
    race_matrix("The same, with names in no order", counts, labels, feature_names=names)
    race(
        "The same, and reading every p-value",
        lambda: sb.rank_tokens(counts, labels).p_values,
        "`chi2`",
        lambda: chi2(counts, labels),
    )
    weights = np.random.default_rng(1).lognormal(size=len(labels))
    race_matrix("The same, with weights (ours only)", counts, labels, weights=weights)
    for classes in (20, 200):
        race_matrix(f"The same, {classes} classes", counts, corpus(length=1, classes=classes)[1])


def text():
    draws, labels = corpus()
    race_documents("10⁵ documents of raw text", list(map(" ".join, words()[draws])), labels)


def cyrillic():
    draws, labels = corpus()
    texts = [" ".join(row).capitalize() for row in words(alphabet=CYRILLIC)[draws]]
    race_documents("10⁵ documents of Cyrillic text", texts, labels)


def lists():
    draws, labels = corpus()
    race_documents("10⁵ lists of tokens", words()[draws].tolist(), labels, analyzer=list)


def small():
    draws, labels = corpus(documents=1000, length=15)
    race_documents("1,000 short texts", list(map(" ".join, words()[draws])), labels)


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (matrix, text, cyrillic, lists, small)}
    for which in sys.argv[1:] or jobs:
        jobs[which]()
