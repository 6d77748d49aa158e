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
        own = slice(index, index + 1)
        named, attention = (None if part is None else part[own] for part in (self.named, self.attention))
        return Scores(self.words[own], self.log_probabilities[own], named, attention)


class Scorer(Protocol):
    def score(self, tree: Tree, nodes: Ints, query: Query) -> Scores:
        """Read the nodes and predict what follows each. Their parents are read already, or among them."""
