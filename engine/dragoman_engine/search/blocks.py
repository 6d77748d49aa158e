"""Semi-autoregressive search: a model that has read a token also predicts a few beyond the next.

It is asked for those by masks that follow the token. Its answers are either taken as they are, or serve as
drafts that the next pass confirms, which gives exactly its word-by-word translation.
"""

import math
from collections.abc import Sequence

import numpy as np

from ..architecture import Architecture, Ints
from ..jobs import Job
from ..tree import Tree
from .chains import ChainSearch
from .scorer import Scorer

_LEAST_CONFIDENCE = math.log(0.3)  # a less likely draft costs more to check than it saves


class BlockSearch(ChainSearch):
    """What is pending is the drafted tokens, or else the nodes that were taken and are yet to be read."""

    def __init__(self, scorer: Scorer, tree: Tree, architecture: Architecture) -> None:
        super().__init__(scorer, tree, architecture)
        self._block, self._masks = architecture.block, dict[int, int]()
        self.cells_per_token = self._block**2  # if every draft is refused

    def begin(self, slots: Ints, starts: Ints, jobs: Sequence[Job], max_tokens: Sequence[int]) -> None:
        super().begin(slots, starts, jobs, max_tokens)
        self._masks |= {slot: mask_token(job.start) for slot, job in zip(slots.tolist(), jobs, strict=True)}

    def step(self, slots: Ints) -> tuple[int, list[int]]:
        """Drafts are only for a sentence that runs alone. Unconfirmed blocks must not depend on the load."""
        confirms = self._sentences["confirm_blocks"][slots] != 0
        in_blocks = np.array([slot in self._pending for slot in slots.tolist()])
        if slots.size == 1 and in_blocks[0] and confirms[0]:
            return self._confirm_block(slots)
        unconfirmed = in_blocks & ~confirms
        steps = [self._take_block(slots[i : i + 1]) for i in np.flatnonzero(unconfirmed)]
        if not unconfirmed.all():
            steps.append(self._plain_step(slots[~unconfirmed]))
        return sum(rows for rows, _ in steps), [slot for _, done in steps for slot in done]

    def _take_block(self, slots: Ints) -> tuple[int, list[int]]:
        slot, ([live], query) = int(slots[0]), self.plan(slots)
        nodes, taken = [*self._pending[slot], live, *self._mask(slot, live)], list[int]()
        scores = self._score(nodes, query)
        for row in range(len(self._pending[slot]), len(nodes)):
            if done := self.advance(slots, query, scores.row(row)):
                break
            taken.append(int(self._sentences["live_nodes"][slot, 0]))
        self._pending[slot] = taken[:-1]
        return len(nodes), done

    def _confirm_block(self, slots: Ints) -> tuple[int, list[int]]:
        slot, ([live], query) = int(slots[0]), self.plan(slots)
        drafts = self._pending[slot][: self._positions_after(live)]
        chain = [live, *self._tree.extend(slot, live, drafts).tolist()]
        masks = [self._mask(slot, node) for node in chain]  # after each, since any may be the last that holds
        nodes = [*chain, *(node for own in masks for node in own)]
        scores = self._score(nodes, query)
        last, done = self._follow(slots, query, chain, scores)
        self._pending[slot] = []
        for row in map(nodes.index, masks[last]):
            word = int(scores.words[row, 0])
            if word == self._end_token or scores.log_probabilities[row, 0] < _LEAST_CONFIDENCE:
                break
            self._pending[slot].append(word)
        return len(nodes), done

    def _mask(self, slot: int, node: int) -> list[int]:
        count = min(self._block - 1, self._positions_after(node))
        return self._tree.extend(slot, node, [self._masks[slot]] * count).tolist()


def mask_token(start: Sequence[int]) -> int:
    """Every family has a start token, and none has it again within a translation."""
    return start[0]
