"""What each network score is, in bits. A new one is a member of `Kind` and a branch of `part`.

A family, a child with its parents, scores Σ term(cell) − Σ term(configuration of the parents),
less price(the table of child and parents) − price(the table of the parents).
"""

import math
from enum import IntEnum

from surebits._kernels.compiler import step
from surebits._kernels.special.hypergeometric import LN2
from surebits._kernels.special.regret import log2_regret

TERM, PRICE = False, True


class Kind(IntEnum):
    FNML = 0
    QNML = 1
    BIC = 2
    AIC = 3
    BDEU = 4
    K2 = 5
    LOGLIK = 6


@step
def part(kind: int, price: bool, n: float, cells: float, prior: float) -> float:
    """The term of n rows that lie in so many cells, or the price of a table of that size.

    `prior` is those cells' share of the equivalent sample size. Prices do not get one.
    """
    if n <= 0:  # below 0 by rounding, where fractional counts were subtracted
        return 0.0
    if kind == Kind.FNML:  # Silander et al. 2008
        return 0.0 if price else n * math.log2(n) + log2_regret(cells, n)
    if kind == Kind.QNML:  # Silander et al. 2018
        return log2_regret(cells, n) if price else n * math.log2(n)
    if kind == Kind.BIC:
        return (cells / 2 if price else n) * math.log2(n)
    if kind == Kind.AIC:
        return cells / LN2 if price else n * math.log2(n)
    if kind == Kind.BDEU:
        return 0.0 if price else (math.lgamma(n + prior) - math.lgamma(prior)) / LN2
    if kind == Kind.K2:
        return 0.0 if price else (math.lgamma(n + cells) - math.lgamma(cells)) / LN2
    return 0.0 if price else n * math.log2(n)
