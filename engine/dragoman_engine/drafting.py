"""A small model proposes several tokens, and the model itself checks them in one pass.

The search only ever sees the model's own scores, so a draft changes how long it takes and nothing else.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from .architecture import Ints
from .search.chains import ChainSearch
from .search.scorer import Query
from .transformer import Transformer
from .tree import Tree

MOST_DRAFTED = 3
_LEAST_CONFIDENCE = math.log(0.4)  # a less likely token costs more to check than it saves


class Drafting:
    device = None  # no step overlaps another

    def __init__(self, model: Transformer[Any], drafter: Transformer[Any]) -> None:
        own, other = model.architecture, drafter.architecture
        self.architecture = replace(own, max_length=min(own.max_length, other.max_length))
        self.drafter, self._model, self.score = drafter, model, model.score
        # A student has its teacher's encoder. A GPU's graphs cannot read another model's buffers.
        self._shares_encoder = (own.width, own.encoder) == (other.width, other.encoder) and not (
            model.device or own.iterations
        )

    def encode(self, tree: Tree, nodes: Ints) -> None:
        encoded = self._model.encode(tree, nodes)
        if self._shares_encoder:
            self.drafter.adopt(tree, nodes, encoded)
        else:
            self.drafter.encode(tree, nodes)

    def decode(self, tree: Tree, nodes: Ints) -> None:
        self._model.decode(tree, nodes)
        self.drafter.decode(tree, nodes)


class DraftingSearch(ChainSearch):
    """Drafts for a sentence that runs alone. More rows already share the cost of a pass.

    What is pending is the nodes that the drafter has yet to read.
    """

    cells_per_token = MOST_DRAFTED + 2  # if every draft is refused

    def __init__(self, models: Drafting, tree: Tree) -> None:
        super().__init__(models, tree, models.architecture)
        self._drafter = models.drafter

    def step(self, slots: Ints) -> tuple[int, list[int]]:
        if slots.size > 1 or (slot := int(slots[0])) not in self._pending:
            return self._plain_step(slots)
        [live], query = self.plan(slots)
        chain, unread = self._draft(slot, int(live))
        last, done = self._follow(slots, query, chain, self._score(chain, query))
        self._pending[slot] = unread if last == len(chain) - 1 else []
        return len(chain), done

    def _draft(self, slot: int, live: int) -> tuple[list[int], list[int]]:
        """The live node and the drafted ones after it, and the last if the drafter has not read it."""
        chain, unread = [live], [*self._pending[slot], live]
        for _ in range(min(MOST_DRAFTED, self._positions_after(live))):
            guess = self._drafter.score(
                self._tree, np.array(unread, np.int32), Query(np.ones(len(unread), np.int32))
            )
            word = int(guess.words[-1, 0])
            if word == self._end_token or guess.log_probabilities[-1, 0] < _LEAST_CONFIDENCE:
                return chain, []
            unread = self._tree.extend(slot, chain[-1], [word]).tolist()
            chain += unread
        return chain, unread
