"""The teacher translates on the serving engine, and what it computes on the way is kept to learn from."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..architecture import Architecture, Floats, Ints
from ..backends import Backend
from ..jobs import Job, SearchOptions
from ..scheduler import Scheduler, limits_of
from ..search.scorer import Query, Scores
from ..transformer import Transformer
from ..tree import Tree

LIKELY_WORDS = 6

Source = tuple[int, ...]


class Lesson(NamedTuple):
    source: Source
    translation: list[int]  # without the start and end tokens
    encoded: Tensor  # [source, width]
    states: Tensor  # [translation + 1, width]: what the output layer took for each token, and for the end
    likely: Tensor  # [translation + 1, LIKELY_WORDS]
    chances: Tensor  # of those words
    attention: Floats | None = None  # [translation, source]


class Teacher:
    def __init__(
        self, architecture: Architecture, backend: Backend[Any], start: Sequence[int], align: bool = False
    ) -> None:
        self._model, self._start, self._align = _Observed(architecture, backend), start, align
        limits = replace(limits_of(self._model), overlap_from=math.inf)  # overlapped steps bypass `score`
        self._scheduler = Scheduler(self._model, limits=limits)

    def teach(self, sources: Sequence[Source]) -> list[Lesson]:
        """In no order. The sources must differ, and those on which the teacher never ends are left out."""
        greedy, model = SearchOptions(beam_size=1), self._model
        model.forget()
        self._scheduler.submit(
            Job(i, source, self._start, greedy, align=self._align) for i, source in enumerate(sources)
        )
        results = self._scheduler.drain()

        readings = np.concatenate(model.readings)
        order, sizes = np.argsort(readings, kind="stable"), np.bincount(readings).tolist()
        columns = [
            torch.cat(parts)[torch.from_numpy(order)].split(sizes) for parts in zip(*model.steps, strict=True)
        ]
        lessons = []
        for result in results:
            if result.outcome == "finished":
                source, best = sources[result.id], result.hypotheses[0]
                reading, encoded = model.encoded[source]
                states, likely, chances = (column[reading] for column in columns)
                lessons.append(Lesson(source, best.tokens, encoded, states, likely, chances, best.attention))
        return lessons


def demand(lessons: Sequence[Lesson], vocabulary: int) -> Tensor:
    """How often the teacher can be expected to write each word in them, other than by copying it."""
    words, chances = torch.cat([each.likely for each in lessons]), []
    for lesson in lessons:
        chances.append(lesson.chances * ~torch.isin(lesson.likely, lesson.likely.new_tensor(lesson.source)))
    return torch.bincount(words.flatten(), torch.cat(chances).flatten(), vocabulary).float()


class _Observed(Transformer[Any]):
    """Numbers each reading of a source, since a sentence starts again when a GPU runs out of memory."""

    def forget(self) -> None:
        self.encoded: dict[Source, tuple[int, Tensor]] = {}
        self.steps: list[
            tuple[Tensor, ...]
        ] = []  # each with its rows of the states, likely words and chances
        self.readings: list[Ints] = []  # of those rows
        self._reading_at: dict[int, int] = {}  # by the source's last node
        self._count = 0

    def encode(self, tree: Tree, nodes: Ints) -> Any:
        encoded, read = self._copy(super().encode(tree, nodes)), tree.nodes[nodes]
        tokens, first = read["token"].tolist(), 0
        for last in np.flatnonzero(read["source"] == nodes).tolist():
            self.encoded[tuple(tokens[first : last + 1])] = self._count, encoded[first : last + 1]
            self._reading_at[int(nodes[last])], self._count, first = self._count, self._count + 1, last + 1
        return encoded

    def score(self, tree: Tree, nodes: Ints, query: Query) -> Scores:
        rows, wider = tree.decoder_rows(nodes), query._replace(top=np.maximum(query.top, LIKELY_WORDS))
        states = self.backend.run(self._decoder, rows, query.attention)
        kept = self._copy(states)
        scores = self.backend.score_words(states, rows, wider)
        likely = scores.words, np.exp(scores.log_probabilities)
        self.steps.append(
            (kept, *(torch.tensor(part[:, :LIKELY_WORDS], device=kept.device) for part in likely))
        )
        sources = tree.nodes["source"][nodes].tolist()
        self.readings.append(np.array([self._reading_at[source] for source in sources], np.int32))
        return scores

    def _copy(self, rows: Any) -> Tensor:
        """Back ends reuse their buffers, and the CPU's pads them."""
        return torch.as_tensor(rows)[:, : self.architecture.width].clone()
