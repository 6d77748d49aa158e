"""A small model proposes several tokens, and the model itself checks them in one pass.

The search only ever sees the model's own scores, so a draft changes how long it takes and nothing else.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .architecture import Ints
from .jobs import Job
from .search.beam import BeamSearch
from .search.scorer import Query, Scores
from .transformer import Transformer
from .tree import Tree

MOST_DRAFTED = 3
CELLS_PER_TOKEN = MOST_DRAFTED + 2  # if every draft is refused
_LEAST_CONFIDENCE = math.log(0.4)  # a less likely token costs more to check than it saves


class Drafting:
    device = None  # no step overlaps another

    def __init__(self, model: Transformer[Any], drafter: Transformer[Any]) -> None:
        self.architecture, self.drafter, self._model = model.architecture, drafter, model
        self.score = model.score
        own, other = model.architecture, drafter.architecture
        # A student has its teacher's encoder. A GPU's graphs cannot read another model's buffers.
        self._shares_encoder = (own.width, own.encoder) == (other.width, other.encoder) and not model.device

    def encode(self, tree: Tree, nodes: Ints) -> None:
        encoded = self._model.encode(tree, nodes)
        if self._shares_encoder:
            self.drafter.adopt(tree, nodes, encoded)
        else:
            self.drafter.encode(tree, nodes)

    def decode(self, tree: Tree, nodes: Ints) -> None:
        self._model.decode(tree, nodes)
        self.drafter.decode(tree, nodes)


class DraftingSearch(BeamSearch):
    """Drafts for a plain greedy search that runs alone. More rows already share the cost of a pass."""

    def __init__(self, models: Drafting, tree: Tree) -> None:
        architecture = models.architecture
        super().__init__(models, tree, architecture.end_token, architecture.banned_tokens)
        self._drafter = models.drafter
        self._max_length = min(architecture.max_length, models.drafter.architecture.max_length)
        self._unread: dict[int, list[int]] = {}  # by the drafter, for each slot that it has kept up with

    def begin(self, slots: Ints, starts: Ints, jobs: Sequence[Job], max_tokens: Sequence[int]) -> None:
        super().begin(slots, starts, jobs, max_tokens)
        for slot, job in zip(slots.tolist(), jobs, strict=True):
            self._unread.pop(slot, None)
            is_free = not (job.phrases or job.prefix or job.choices or job.options.temperature)
            if is_free and job.options.beam_size == 1:
                self._unread[slot] = []

    def step(self, slots: Ints) -> tuple[int, list[int]]:
        if slots.size > 1 or (slot := int(slots[0])) not in self._unread:
            for each in slots.tolist():
                self._unread.pop(each, None)
            return super().step(slots)

        [live], query = self.plan(slots)
        chain, unread = self._draft(slot, int(live))
        asked = query._replace(top=query.top.repeat(len(chain)))
        scores = self._scorer.score(self._tree, np.array(chain, np.int32), asked)
        tokens, live_nodes = self._tree.nodes["token"], self._sentences["live_nodes"][slot]
        for row, drafted in enumerate([*chain[1:], None]):
            own = Scores(*(None if part is None else part[row : row + 1] for part in scores))  # type: ignore[arg-type]
            if done := self.advance(slots, query, own):
                break
            if drafted is None or tokens[drafted] != tokens[live_nodes[0]]:
                self._unread[slot] = unread if drafted is None else []
                break
            live_nodes[0] = drafted  # the same token, whose keys and values are there already
        return len(chain), done

    def _draft(self, slot: int, live: int) -> tuple[list[int], list[int]]:
        """The live node and the drafted ones after it, and the last if the drafter has not read it."""
        chain, unread = [live], [*self._unread[slot], live]
        for _ in range(min(MOST_DRAFTED, self._max_length - 1 - self._tree.nodes["position"][live])):
            guess = self._drafter.score(
                self._tree, np.array(unread, np.int32), Query(np.ones(len(unread), np.int32))
            )
            word = int(guess.words[-1, 0])
            if word == self._end_token or guess.log_probabilities[-1, 0] < _LEAST_CONFIDENCE:
                return chain, []
            unread = self._tree.extend(slot, chain[-1], [word]).tolist()
            chain += unread
        return chain, unread
