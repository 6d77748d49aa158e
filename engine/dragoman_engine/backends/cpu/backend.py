"""The CPU back end. Its operations compute nothing: they record a program, which each pass replays."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ...architecture import Architecture, Floats, Side
from ...search.scorer import Query, Scores
from ...tree import Rows
from . import team
from .attention import ATTENTION
from .layout import Heads, padded
from .linear import LINEAR
from .packed import PackedModel
from .records import SCRATCH, Arguments, Array, aligned, reserved
from .rowwise import CURVES, EMBED, NORM, NORMS, note_tokens
from .simd import BLOCK, LANES, LINE
from .tiles import TILE_ROWS
from .words import WORDS, pick

# Scores of the whole vocabulary are large, so only this many rows of them exist at a time.
_SCORED_ROWS = 2 * TILE_ROWS
NO_ALIGNMENT = np.zeros((0, 0), np.float32)


@dataclass
class _Program:
    operations: list[tuple[int, Arguments, str]] = field(default_factory=list)  # kind, arguments, name
    result: Floats = field(init=False)
    vocabulary: int = 0  # of its tokens, if it reads any

    @cached_property
    def code(self) -> Array:
        dense = [arguments.record for kind, arguments, _ in self.operations if kind == team.DENSE_OP]
        for layer, following in zip(dense, dense[1:] + dense[:1], strict=True):
            size = following["width"] * following["columns"] * following["bits"] // 8
            layer["following"], layer["following_bytes"] = following["weights"], size
        return np.array([(kind, arguments.address) for kind, arguments, _ in self.operations], np.int64)


class CpuBackend:
    def __init__(
        self, architecture: Architecture, model: PackedModel, cells: int, max_rows: int, max_threads: int = 1
    ) -> None:
        self.threads = 1
        self._architecture, self._model, self._max_rows = architecture, model, max_rows
        self._heads = {"encoder": Heads.of(architecture.encoder), "decoder": Heads.of(architecture.decoder)}
        cell = max(h.width * model.cache_bits // 4 + 2 * h.groups * LINE for h in self._heads.values())
        self._cache = aligned((architecture.decoder.layers, cells, cell), np.uint8)
        self._tokens = np.zeros(cells, np.int32)
        self._buffers: dict[tuple[str, int], Floats] = {}
        self._programs: dict[str, _Program] = {}
        self._recording, self._alignment = _Program(), NO_ALIGNMENT
        self._team = team.Team(max_threads, self._make_scratch)

    def run(self, forward: Callable[[], Floats], rows: Rows, attention: bool = False) -> Floats:
        if rows.table.size > self._max_rows:
            raise ValueError(f"A pass takes at most {self._max_rows} rows.")
        program = self._program(forward)
        if program.vocabulary:
            note_tokens(rows.table, self._tokens, program.vocabulary, self._architecture.max_length)
        self._alignment = NO_ALIGNMENT
        if attention:
            self._alignment = np.zeros((rows.table.size, rows.table["source_length"].max()), np.float32)
        self._team.run(program.code, rows.table, rows.paths, self._alignment, self.threads)
        return program.result[: rows.table.size]

    def score_words(self, states: Floats, rows: Rows, query: Query) -> Scores:
        count = len(states)
        named = np.ascontiguousarray(np.empty((count, 0)) if query.named is None else query.named, np.int32)
        shape = count, max([1, *query.top.tolist()])
        results = np.empty(shape, np.int32), np.empty(shape, np.float32), np.empty(named.shape, np.float32)
        program, (inputs, words) = self._program(self._output_layer), self._words
        for first in range(0, count, _SCORED_ROWS):
            block = rows.table[first : first + _SCORED_ROWS]
            inputs[: block.size] = states[first : first + _SCORED_ROWS]
            self._team.run(program.code, block, rows.paths, NO_ALIGNMENT, self.threads)
            pick(words.record, rows.table, rows.paths, first, block.size, query.top, named, *results)
        named_scores = None if query.named is None else results[2]
        return Scores(results[0], results[1], named_scores, self._alignment if query.attention else None)

    @property
    def words_rescored(self) -> int:
        """How many exact scores vocabulary selection has asked for so far."""
        return int(self._words[1].record["rescored"][0])

    def weight_bytes(self) -> int:
        return sum(array.nbytes for array in self._model.arrays())

    def cell_bytes(self) -> int:
        return self._cache[:, 0].nbytes

    def embed(self, side: Side) -> Floats:
        table = self._model.matrices[f"{side}.embedding"]
        x = self._buffer("stream", table.gain.size)
        self._recording.vocabulary = self._architecture.stack(side).vocabulary
        positions = self._model.tensors.get(f"{side}.positions", 0)
        fields = {"table": table.weights, "scales": table.scales, "positions": positions, "width": x.shape[1]}
        self._record(team.EMBED_OP, EMBED, **fields, **_target(x))
        return x

    def norm(self, x: Floats, name: str) -> Floats:
        self._record(team.NORM_OP, NORM, width=x.shape[1], **self._norm(name, 1, 0), **_target(x))
        return x

    def linear(
        self,
        x: Floats,
        name: str,
        norm: str | None = None,
        activate: bool = False,
        residual: Floats | None = None,
    ) -> Floats:
        matrix = self._model.matrices[name]
        y = self._result(name, matrix.bias.size) if residual is None else residual
        fields = matrix._asdict() | {
            "bits": matrix.bits,
            "width": matrix.gain.size,
            "columns": matrix.bias.size,
        }
        if norm:
            fields |= self._norm(norm, matrix.gain, matrix.shift)
        if activate:
            a, b, c = CURVES.get(self._architecture.activation, (0, 0, 0))
            fields |= {
                "activate": 1,
                "gated": self._architecture.gated,
                "curve_a": a,
                "curve_b": b,
                "curve_c": c,
            }
        kind = team.SPARSE_OP if matrix.weights.ndim == 2 else team.DENSE_OP
        self._record(kind, LINEAR, name, add=residual is not None, **fields, **_source(x), **_target(y))
        return y

    def with_values(self, qkv: Floats | None, values: Floats) -> Floats:
        return self._buffer("decoder.qkv", 3 * values.shape[1])  # `_result` put them there

    def remember(self, x: Floats, side: Side, layer: int) -> None:
        # A pass that only adopts an encoder's result embeds nothing, yet must note the source's tokens.
        self._recording.vocabulary = self._recording.vocabulary or self._architecture.encoder.vocabulary
        keys_and_values = x[:, -2 * self._heads[side].width :]
        self._record(
            team.REMEMBER_OP, ATTENTION, **self._cache_layer(side, layer), **_source(keys_and_values)
        )

    def attend(self, x: Floats, side: Side, layer: int, cross: bool = False) -> Floats:
        stack, heads = self._architecture.stack(side), self._heads[side]
        mixed = self._buffer("attended" if cross else "mixed", heads.width)
        fields = self._cache_layer(side, layer) | {
            "cross": cross,
            "scale": stack.head_width**-0.5 if stack.scaled_attention else 1,
            "alignment_weight": 1 / (self._architecture.source_attentions * heads.groups * LANES),
        }
        if not cross and (bias := self._model.tensors.get(f"{side}.relative_bias")) is not None:
            fields |= {"bias": bias, "reach": len(bias) // 2}
        self._record(team.ATTEND_OP, ATTENTION, **fields, **_source(x), **_target(mixed))
        return mixed

    def _output_layer(self) -> Floats:
        states = self._buffer("states", padded(self._architecture.width))
        if self._model.margin is None:
            return self.linear(states, "output")
        return self.linear(self.linear(states, "selection.projection"), "selection.screen")

    @cached_property
    def _words(self) -> tuple[Floats, Arguments]:
        states = self._buffer("states", padded(self._architecture.width))
        scores = self._program(self._output_layer).result
        fields = {
            "scores": scores,
            "stride": _stride(scores),
            "columns": scores.shape[1],
            "vocabulary": self._architecture.decoder.vocabulary,
        }
        if self._model.margin is not None:
            table = self._model.matrices["selection.table"]
            fields |= {
                **{name: getattr(table, name) for name in ("bits", "gain", "shift", "scales", "bias")},
                "table": table.weights,
                "margin": self._model.margin,
                "tokens": self._tokens,
                "usual": self._model.tensors.get("selection.words", 0),
                "listed": aligned(table.scales.size, np.int8),
                "states": states,
                "states_stride": _stride(states),
                "width": states.shape[1],
                "state": aligned(states.shape[1], np.float32),
                **{
                    name: aligned(table.scales.size + 2 * BLOCK, np.float32)
                    for name in ("peaks", "blocks", "candidates", "exact")
                },
            }
        return states, Arguments(WORDS, **fields)

    def _program(self, forward: Callable[[], Floats]) -> _Program:
        if forward.__name__ not in self._programs:
            self._recording = self._programs[forward.__name__] = _Program()
            self._recording.result = forward()
        return self._programs[forward.__name__]

    def _record(self, kind: int, dtype: np.dtype, name: str = "", /, **fields: Array | float) -> None:
        self._recording.operations.append((kind, Arguments(dtype, **fields), name))

    def _norm(self, name: str, gain: Floats | int, shift: Floats | int) -> dict[str, Array | float]:
        """A norm, followed by a further gain and shift."""
        weight = self._model.tensors[f"{name}.weight"]
        bias = self._model.tensors.get(f"{name}.bias", np.zeros_like(weight))
        return {
            "norm": NORMS[self._architecture.norm],
            "true_width": self._architecture.width,
            "epsilon": self._architecture.norm_epsilon,
            "gain": weight * gain,
            "shift": bias * gain + shift,
        }

    def _cache_layer(self, side: Side, layer: int) -> dict[str, Array | float]:
        cache = {
            "cache": self._cache[layer],
            "cell_bytes": self._cache.shape[2],
            "bits": self._model.cache_bits,
        }
        return cache | self._heads[side]._asdict()

    def _result(self, name: str, width: int) -> Floats:
        """Where a linear layer writes."""
        side, role = name.partition(".")[0], name.rpartition(".")[2]
        if role == "value":
            return self._buffer(f"{side}.qkv", 3 * width)[:, 2 * width :]
        return self._buffer(f"{side}.qkv" if role == "qkv" else role, width)

    def _buffer(self, role: str, width: int) -> Floats:
        """All layers use the same one for a role. Its rows are spaced so as not to share cache sets."""
        if (role, width) not in self._buffers:
            rows = _SCORED_ROWS if role in ("screen", "output") else self._max_rows
            self._buffers[role, width] = reserved(rows, width + LANES)[:, :width]
        return self._buffers[role, width]

    def _make_scratch(self) -> Arguments:
        widest = max(padded(self._architecture.width), *(m.gain.size for m in self._model.matrices.values()))
        longest = self._architecture.max_length + 1
        sizes = {
            "row": widest,
            "steps": self._max_rows,
            "zeros": self._max_rows,
            "sums": TILE_ROWS * BLOCK,
            "panel": widest * BLOCK // 4,
            "indices": widest + BLOCK,
            "values": max(widest + BLOCK, 2 * longest * LANES),
        }
        small = {name: aligned(size, np.float32) for name, size in sizes.items()}
        return Arguments(SCRATCH, inputs=reserved(self._max_rows, widest + LANES), **small)


def _stride(x: Floats) -> int:
    return x.strides[0] // x.itemsize


def _source(x: Floats) -> dict[str, Array | float]:
    return {"source": x, "source_stride": _stride(x)}


def _target(x: Floats) -> dict[str, Array | float]:
    return {"target": x, "stride": _stride(x)}
