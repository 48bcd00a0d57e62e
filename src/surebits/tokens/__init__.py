"""Which tokens tell a document's class, beyond chance."""

from surebits.tokens.ranking import rank_tokens
from surebits.tokens.result import TokenRanking
from surebits.tokens.words import tokenize

__all__ = ["TokenRanking", "rank_tokens", "tokenize"]
