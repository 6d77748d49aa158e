"""All that a search knows of a model."""

from typing import NamedTuple, Protocol

from ..architecture import Floats, Ints
from ..tree import Tree


class Query(NamedTuple):
    """What to report about the word that follows each node."""

    top: Ints  # [nodes]: how many of the likeliest words
    named: Ints | None = None  # [nodes, any]: words to score however unlikely they are
    attention: bool = False


class Scores(NamedTuple):
    words: Ints  # [nodes, max(top)], likeliest first; a row is valid up to its own `top`
    log_probabilities: Floats  # of `words`
    named: Floats | None = None  # log-probabilities of the named words
    attention: Floats | None = None  # [nodes, longest source], the mean over layers and heads

    def row(self, index: int) -> "Scores":
        return self._make(None if part is None else part[index : index + 1] for part in self)


class Scorer(Protocol):
    def score(self, tree: Tree, nodes: Ints, query: Query) -> Scores:
        """Read the nodes and predict what follows each. Their parents are read already, or among them."""
