"""Learn how all of a table's columns depend on each other, as a Bayesian network."""

from surebits.network.fit import fit
from surebits.network.graph import Graph
from surebits.network.miic import miic
from surebits.network.model import Network, read
from surebits.network.scores import score
from surebits.network.search import search

__all__ = ["Graph", "Network", "fit", "miic", "read", "score", "search"]
