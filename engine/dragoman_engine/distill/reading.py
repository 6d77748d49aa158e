"""A differentiable pass of a decoder over the teacher's translations, in each of the ways that it writes."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..architecture import Architecture
from ..backends.torch.backend import TorchBackend
from ..search.blocks import mask_token
from ..search.parallel import copies
from ..transformer import Transformer
from ..tree import PAGE, Tree
from .teacher import Lesson

_MASKED_SHARE = 0.5  # of the tokens, which masks follow; all would make a step cost a block's worth more
_FROM_NOTHING = 0.3  # of a refining student's sentences, of which no word is known


class Reading(NamedTuple):
    states: Tensor
    places: Tensor  # of what each predicts, among all the lessons' tokens and ends in the order of writing
    labels: Tensor  # those tokens


class Batch:
    """It can be read once."""

    def __init__(
        self,
        architecture: Architecture,
        weights: dict[str, Tensor],
        lessons: Sequence[Lesson],
        start: Sequence[int],
    ) -> None:
        self._architecture, self._lessons, self._start = architecture, lessons, start
        written = [lesson.translation[:: -1 if architecture.right_to_left else 1] for lesson in lessons]
        sources, targets = [lesson.source for lesson in lessons], [[*start, *tokens] for tokens in written]
        cells = sum(map(len, sources)) + architecture.block * sum(map(len, targets)) + PAGE * len(lessons)
        self._tree = tree = Tree(cells, len(lessons))
        source_nodes, target_nodes = tree.add(range(len(lessons)), sources, targets)
        self._targets = np.split(target_nodes, np.cumsum([*map(len, targets)])[:-1])
        self._labels = np.array([token for tokens in written for token in (*tokens, architecture.end_token)])
        self._model = Transformer(architecture, TorchBackend(architecture, weights, tree.nodes.size))
        # The fertilities, if the model has any.
        self.encoded = self._model.adopt(tree, source_nodes, torch.cat([each.encoded for each in lessons]))

    def word_by_word(self) -> Reading:
        return self.in_blocks(random.Random(0), 1)

    def in_blocks(self, chance: random.Random, block: int) -> Reading:
        nodes, places, first = list[int](), list[int](), 0
        for slot, target in enumerate(self._targets):
            count = target.size - len(self._start) + 1
            nodes += target.tolist()
            places += [-1] * (len(self._start) - 1) + [*range(first, first + count)]
            for i, node in enumerate(target[-count:-1] if block > 1 else ()):
                if chance.random() < _MASKED_SHARE:
                    masks = [mask_token(self._start)] * min(block - 1, count - 1 - i)
                    nodes += self._tree.extend(slot, node, masks).tolist()
                    places += range(first + i + 1, first + i + 1 + len(masks))
            first += count
        return self._reading(self._model.decode(self._tree, np.array(nodes, np.int32)), places)

    def in_parallel(self, chance: random.Random) -> Reading:
        """With copies of the source in place of the words that it is to predict."""
        architecture, tokens, skipped = self._architecture, self._tree.nodes["token"], len(self._start) - 1
        if skipped:
            self._model.decode(self._tree, np.concatenate([target[:skipped] for target in self._targets]))
        sizes = np.cumsum([len(lesson.source) for lesson in self._lessons])
        fertilities = np.split(self._model.fertilities(self.encoded), sizes[:-1])
        wholes, places = [target[skipped:] for target in self._targets], list[int]()
        for lesson, own, nodes in zip(self._lessons, fertilities, wholes, strict=True):
            refines = architecture.iterations > 1 and chance.random() > _FROM_NOTHING
            known = chance.random() if refines else 0
            unknown = np.array([chance.random() >= known for _ in lesson.translation], bool)
            copied = copies(lesson.source, own, unknown.size, architecture.decoder.vocabulary)
            tokens[nodes[1:][unknown]] = copied[unknown]
            places += [
                *np.where(unknown, len(places) + np.arange(unknown.size), -1),
                len(places) + unknown.size,
            ]
        return self._reading(self._model.decode_wholes(self._tree, wholes), places)

    def _reading(self, states: Tensor, places: list[int]) -> Reading:
        """A row whose place is -1 predicts nothing."""
        rows = np.flatnonzero(np.array(places) >= 0)
        kept = np.array(places)[rows]
        rows_, *others = (
            torch.as_tensor(each, device=states.device) for each in (rows, kept, self._labels[kept])
        )
        return Reading(states[rows_], *others)
