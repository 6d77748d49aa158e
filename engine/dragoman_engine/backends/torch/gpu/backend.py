"""Pads each pass to a rung of a ladder of sizes, and replays what was recorded for that rung.

A recording reads and writes buffers whose addresses never change. The host fills them before a replay
and empties them after it, and waits for neither until it needs the scores.
"""

from collections.abc import Callable, Hashable
from functools import partial

import numpy as np
import torch
from torch import Tensor

from ....architecture import Architecture
from ....limits import Limits
from ....search.scorer import Query, Scores
from ....tree import ROW, Rows
from . import words
from .device import Device, Procedure
from .operations import Operations
from .weights import DeviceWeights

_FIELDS = ROW.names or ()
_SPARE_WORDS = 2  # shortlisted beyond those asked for, since the screen may misorder close ones
_LEAST_WORDS, _LEAST_NAMED = 8, 16  # widths double from these, so that few recordings serve all queries


def ladder(most: int, integer: bool) -> list[int]:
    """Sizes up to at least `most`. They double while a pass costs about the same anyway, then grow slower."""
    rungs = [32 if integer else 8]  # torch._int_mm needs more than 16 rows on a GPU
    while (last := rungs[-1]) < most:
        rungs.append(2 * last if last < 128 else last + 2 ** (last.bit_length() - 2))
    return rungs


def cell_shape(architecture: Architecture) -> tuple[int, int]:
    """The layers of the cache, and the numbers that a token has in each."""
    stacks = architecture.encoder, architecture.decoder
    return architecture.decoder.layers, max(2 * stack.heads * stack.head_width for stack in stacks)


class GpuBackend(Operations):
    threads = 1
    out_of_memory: type[Exception] = torch.OutOfMemoryError

    def __init__(
        self, architecture: Architecture, weights: DeviceWeights, limits: Limits, device: Device
    ) -> None:
        self.limits, self.device = limits, device
        self.rungs = ladder(limits.pass_rows(architecture), weights.precision == "int8")
        zeros, most = partial(torch.zeros, device=device.place), self.rungs[-1]
        layers, width = cell_shape(architecture)
        cache = zeros(layers, limits.cells + 1, width, dtype=weights.dtype)  # padding writes to the last cell
        super().__init__(architecture, weights, cache, device.kernels)
        self.paths = zeros(2 * most * architecture.max_length, dtype=torch.int32)
        self._table = zeros(len(_FIELDS) * most, dtype=torch.int64)
        self._states = zeros(most, architecture.width)
        self._alignment = zeros(most, architecture.max_length)
        self._recordings: dict[Hashable, Procedure] = {}
        self._word_buffers: dict[tuple[str, int], Tensor] = {}

    def run(self, forward: Callable[[], Tensor], rows: Rows, attention: bool = False) -> Tensor:
        count = rows.table.size
        rung = self._rung(count)
        table = np.zeros((len(_FIELDS), rung), np.int64)
        table[:, :count] = rows.table.view(np.int32).reshape(count, len(_FIELDS)).T
        table[_FIELDS.index("cell"), count:] = self.limits.cells
        self.device.upload(table, self._table)
        self.device.upload(rows.paths, self.paths)
        self._replay((forward.__name__, rung, attention), partial(self._pass, forward, rung, attention))
        return self._states[:count]

    def score_words(self, states: Tensor, rows: Rows, query: Query) -> Scores:
        return self.start_scoring(rows, query)()

    def start_scoring(self, rows: Rows, query: Query) -> Callable[[], Scores]:
        """The output layer, on the result of the latest pass. The function waits for the scores."""
        decoder = self.architecture.decoder
        count, top = rows.table.size, int(query.top.max())
        asked = 0 if query.named is None else query.named.shape[1]
        shape = self._rung(count), _widen(top + _SPARE_WORDS, _LEAST_WORDS), _widen(asked, _LEAST_NAMED)
        named, *results = buffers = self._buffers_for(*shape)
        if query.named is not None and asked:
            if query.named.min() < 0 or query.named.max() >= decoder.vocabulary:
                raise ValueError("A named word is not in the vocabulary.")
            padded = np.zeros(named.shape, np.int64)
            padded[:count, :asked] = query.named
            self.device.upload(padded, named.view(-1))
        self._replay(shape, partial(self._pick, *buffers))

        wanted = [result[:count] for result in results[: 3 if asked else 2]]
        if query.attention:
            summed = self._alignment[:count, : rows.table["source_length"].max()]
            wanted.append(summed / (self.architecture.source_attentions * decoder.heads))
        wait = self.device.download(wanted)

        def collect() -> Scores:
            found = wait()
            best, scores = found[0][:, :top].copy(), found[1][:, :top].copy()
            if not np.isfinite(found[1]).all():  # even where no word was asked for
                raise FloatingPointError(f"The model overflowed in {self.weights.precision}.")
            filler = best >= decoder.vocabulary
            best[filler], scores[filler] = 0, -np.inf
            named_scores = None if query.named is None else (found[2] if asked else scores)[:, :asked].copy()
            attention = found[-1].copy() if query.attention else None
            return Scores(best, scores, named_scores, attention)

        return collect

    def weight_bytes(self) -> int:
        return self.weights.bytes()

    def cell_bytes(self) -> int:
        return self.cache[:, 0].nbytes

    def _rung(self, count: int) -> int:
        if count > self.rungs[-1]:
            raise ValueError(f"A pass takes at most {self.rungs[-1]} rows.")
        return next(rung for rung in self.rungs if rung >= count)

    def _replay(self, key: Hashable, procedure: Procedure) -> None:
        """Recording may run a procedure too. That does no harm, since each overwrites all that it affects."""
        if key not in self._recordings:
            self._recordings[key] = self.device.record(procedure)
        self._recordings[key]()

    def _pass(self, forward: Callable[[], Tensor], rung: int, attention: bool) -> None:
        self.rows = dict(zip(_FIELDS, self._table[: len(_FIELDS) * rung].view(-1, rung), strict=True))
        self.alignment = self._alignment[:rung].zero_() if attention else None
        result = forward()
        self._states[:rung, : result.shape[1]].copy_(result)

    def _pick(self, named: Tensor, *results: Tensor) -> None:
        states = self._states[: len(named)] * self.architecture.output_scale
        found = words.shortlist(self.kernels, self.weights.output, states, results[0].shape[1], named)
        for result, values in zip(results, found, strict=True):
            result.copy_(values)

    def _buffers_for(self, rung: int, size: int, named: int) -> list[Tensor]:
        """The named words, then what `words.shortlist` returns."""
        return [
            self._word_buffer("named", named, torch.int64)[:rung],
            self._word_buffer("words", size, torch.int32)[:rung],
            self._word_buffer("scores", size, torch.float32)[:rung],
            self._word_buffer("named scores", named, torch.float32)[:rung],
        ]

    def _word_buffer(self, role: str, width: int, dtype: torch.dtype) -> Tensor:
        """All rungs share it, since a download is under way before the next replay."""
        if (role, width) not in self._word_buffers:
            self._word_buffers[role, width] = self._states.new_zeros((self.rungs[-1], width), dtype=dtype)
        return self._word_buffers[role, width]


def _widen(width: int, least: int) -> int:
    """To a power of two, unless it is 0."""
    return width and max(least, 1 << (width - 1).bit_length())
