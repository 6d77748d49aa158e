"""Greedy search that gets several tokens out of one pass of the model."""

from collections.abc import Sequence

import numpy as np

from ..architecture import Architecture, Ints
from ..jobs import Job
from ..tree import Tree
from .beam import BeamSearch
from .scorer import Query, Scorer, Scores


class ChainSearch(BeamSearch):
    def __init__(self, scorer: Scorer, tree: Tree, architecture: Architecture) -> None:
        super().__init__(scorer, tree, architecture.end_token, architecture.banned_tokens)
        self._max_length = architecture.max_length
        self._pending: dict[int, list[int]] = {}  # for each slot that takes chains: what its next step needs

    def begin(self, slots: Ints, starts: Ints, jobs: Sequence[Job], max_tokens: Sequence[int]) -> None:
        super().begin(slots, starts, jobs, max_tokens)
        for slot, job in zip(slots.tolist(), jobs, strict=True):
            self._pending.pop(slot, None)
            if job.is_free and job.options.beam_size == 1 and job.options.iterations:
                self._pending[slot] = []

    def _plain_step(self, slots: Ints) -> tuple[int, list[int]]:
        for slot in slots.tolist():
            self._pending.pop(slot, None)
        return super().step(slots)

    def _score(self, nodes: list[int], query: Query) -> Scores:
        """Asks of each node what the query asks of the live one."""
        return self._scorer.score(
            self._tree, np.array(nodes, np.int32), query._replace(top=query.top.repeat(len(nodes)))
        )

    def _positions_after(self, node: int) -> int:
        return self._max_length - 1 - int(self._tree.nodes["position"][node])

    def _follow(self, slots: Ints, query: Query, chain: list[int], scores: Scores) -> tuple[int, list[int]]:
        """Searches on while it chooses the chain's tokens, whose rows begin the scores.

        Returns the last row that it used, and the slot if that is done.
        """
        tokens, live_nodes = self._tree.nodes["token"], self._sentences["live_nodes"][slots[0]]
        for row in range(len(chain)):
            done = self.advance(slots, query, scores.row(row))
            if done or row + 1 == len(chain) or tokens[chain[row + 1]] != tokens[live_nodes[0]]:
                break
            live_nodes[0] = chain[row + 1]  # the same token, whose keys and values are there already
        return row, done
