"""Several models of one vocabulary as one: its prediction is the weighted mean of their probabilities."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from .architecture import Architecture, Ints, fused
from .search.scorer import Query, Scores
from .tree import Tree


class Member(Protocol):
    architecture: Architecture

    def encode(self, tree: Tree, nodes: Ints) -> object: ...
    def decode(self, tree: Tree, nodes: Ints) -> object: ...
    def read(self, tree: Tree, nodes: Ints, attention: bool) -> Callable[[Query], Scores]: ...


class Fusion:
    """The members share one tree. Words that are likeliest for none of them are not considered."""

    device = None  # each member's scores are needed before the others can be asked about them

    def __init__(self, members: Sequence[Member], weights: Sequence[float]) -> None:
        self._members, self._weights = members, np.array(weights, np.float32) / np.float32(sum(weights))
        self.architecture = fused([member.architecture for member in members])

    def encode(self, tree: Tree, nodes: Ints) -> None:
        for member in self._members:
            member.encode(tree, nodes)

    def decode(self, tree: Tree, nodes: Ints) -> None:
        for member in self._members:
            member.decode(tree, nodes)

    def score(self, tree: Tree, nodes: Ints, query: Query) -> Scores:
        predictors = [member.read(tree, nodes, query.attention) for member in self._members]
        most = int(query.top.max())
        within = np.arange(most) < query.top[:, None]
        proposed = [predict(Query(query.top)).words[:, :most] for predict in predictors]
        pool = np.sort(np.hstack([np.where(within, words, words[:, :1]) for words in proposed]))
        named = pool if query.named is None else np.hstack([pool, query.named])

        answers = [predict(Query(query.top, named, query.attention)) for predict in predictors]
        weighted = np.array([answer.named for answer in answers]) + np.log(self._weights)[:, None, None]
        mixed = np.logaddexp.reduce(weighted)
        pooled = mixed[:, : pool.shape[1]]
        pooled[:, 1:][pool[:, 1:] == pool[:, :-1]] = -np.inf  # a word that several propose counts once
        best = np.argsort(-pooled, kind="stable")[:, :most]
        attention = None
        if query.attention:
            attention = (self._weights[:, None, None] * np.array([a.attention for a in answers])).sum(0)
        return Scores(
            np.take_along_axis(pool, best, 1),
            np.take_along_axis(pooled, best, 1),
            None if query.named is None else mixed[:, pool.shape[1] :].copy(),
            attention,
        )
