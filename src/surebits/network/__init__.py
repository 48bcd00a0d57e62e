"""Learn how all of a table's columns depend on each other, as a Bayesian network."""

from surebits.network.fit import fit
from surebits.network.graph import Graph
from surebits.network.learn.miic import miic
from surebits.network.learn.scores import score
from surebits.network.learn.search import search
from surebits.network.model import Network, read

__all__ = ["Graph", "Network", "fit", "miic", "read", "score", "search"]
