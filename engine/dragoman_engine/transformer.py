"""The one encoder-decoder Transformer, for every family and every back end."""

from collections.abc import Callable, Sequence
from functools import partial, update_wrapper
from typing import Any, Protocol, runtime_checkable

import numpy as np

from .architecture import Architecture, Floats, Ints, Side
from .backends import Backend
from .limits import Limits
from .search.scorer import Query, Scores
from .tree import Rows, Tree


@runtime_checkable
class Accelerated(Protocol):
    """What a back end adds when it has a device that works while the host goes on."""

    limits: Limits
    out_of_memory: type[Exception]  # after which a smaller batch may succeed

    def start_scoring(self, rows: Rows, query: Query) -> Callable[[], Scores]:
        """Begin `score_words`. The function waits for the scores; other passes may run before it."""


class Transformer[Tensor]:
    def __init__(self, architecture: Architecture, backend: Backend[Tensor]) -> None:
        self.architecture, self.backend = architecture, backend
        self.device = backend if isinstance(backend, Accelerated) else None

    def encode(self, tree: Tree, nodes: Ints) -> Tensor:
        """Read whole sources, leaving in their cells the keys and values that the decoder attends to.

        Returns the encoder's result, or what `fertilities` takes if the model predicts those.
        """
        return self.backend.run(self._encoder, tree.encoder_rows(nodes))

    def adopt(self, tree: Tree, nodes: Ints, encoded: Tensor) -> Tensor:
        """In place of `encode`, from what the same encoder returned. On the CPU, always the same model's."""
        forward = update_wrapper(partial(self._remember_source, encoded), self._remember_source)
        return self.backend.run(forward, tree.encoder_rows(nodes))

    def decode(self, tree: Tree, nodes: Ints) -> Tensor:
        """Read target tokens, and return the states that the output layer takes."""
        return self.backend.run(self._decoder, tree.decoder_rows(nodes))

    def decode_wholes(self, tree: Tree, wholes: Sequence[Ints]) -> Tensor:
        """Like `decode`, for whole translations whose tokens all see each other."""
        return self.backend.run(self._decoder, tree.whole_rows(wholes))

    def score_wholes(self, tree: Tree, wholes: Sequence[Ints], query: Query) -> Scores:
        return self._read(tree.whole_rows(wholes), query.attention)(query)

    @staticmethod
    def fertilities(encoded: Any) -> Floats:
        """How many tokens each of the source's will become."""
        return np.array(encoded[:, 0].tolist(), np.float32)

    def score(self, tree: Tree, nodes: Ints, query: Query) -> Scores:
        return self.read(tree, nodes, query.attention)(query)

    def read(self, tree: Tree, nodes: Ints, attention: bool) -> Callable[[Query], Scores]:
        """The first part of `score`. The function answers any number of queries, until the next pass."""
        return self._read(tree.decoder_rows(nodes), attention)

    def start_scoring(self, tree: Tree, nodes: Ints, query: Query) -> Callable[[], Scores]:
        """Like `score`, without waiting for the device."""
        assert self.device
        rows = tree.decoder_rows(nodes)
        self.backend.run(self._decoder, rows, query.attention)
        return self.device.start_scoring(rows, query)

    def _read(self, rows: Rows, attention: bool) -> Callable[[Query], Scores]:
        return partial(self.backend.score_words, self.backend.run(self._decoder, rows, attention), rows)

    def _encoder(self) -> Tensor:
        ops = self.backend
        x = ops.embed("encoder")
        for layer in range(self.architecture.encoder.layers):
            block = f"encoder.{layer}.self"
            # These keys are needed only for a moment, so they borrow the first cache layer.
            x = self._self_attention(x, self._enter(x, block, f"{block}.qkv"), "encoder", block, 0)
            x = self._feed_forward(x, f"encoder.{layer}.feed")
        return self._remember_source(x)

    def _remember_source(self, x: Tensor) -> Tensor:
        for layer in self.architecture.decoder_layers():
            if layer.source == layer.number:
                keys_and_values = self._enter(x, "encoder", f"{layer.name}.cross.kv")
                self.backend.remember(keys_and_values, "decoder", layer.number)
        return self._enter(x, "encoder", "decoder.fertility") if self.architecture.iterations else x

    def _decoder(self) -> Tensor:
        ops, qkv = self.backend, None
        x = ops.embed("decoder")
        for layer in self.architecture.decoder_layers():
            block = f"{layer.name}.self"
            if layer.matches:
                qkv = self._enter(x, block, f"{block}.qkv")
            else:
                qkv = ops.with_values(qkv, self._enter(x, block, f"{block}.value"))
            x = self._self_attention(x, qkv, "decoder", block, layer.number)

            block = f"{layer.name}.cross"
            if layer.source is not None:
                attended = ops.attend(self._enter(x, block, f"{block}.query"), "decoder", layer.source, True)
            x = self._leave(x, block, attended, f"{block}.output")
            x = self._feed_forward(x, f"{layer.name}.feed")
        return ops.norm(x, "decoder.norm") if self.architecture.pre_norm else x

    def _self_attention(self, x: Tensor, qkv: Tensor, side: Side, block: str, layer: int) -> Tensor:
        self.backend.remember(qkv, side, layer)
        return self._leave(x, block, self.backend.attend(qkv, side, layer), f"{block}.output")

    def _feed_forward(self, x: Tensor, block: str) -> Tensor:
        return self._leave(x, block, self._enter(x, block, f"{block}.up"), f"{block}.down", activate=True)

    def _enter(self, x: Tensor, block: str, name: str) -> Tensor:
        """From the residual stream into a block."""
        return self.backend.linear(x, name, norm=f"{block}.norm" if self.architecture.pre_norm else None)

    def _leave(self, x: Tensor, block: str, inner: Tensor, name: str, activate: bool = False) -> Tensor:
        """From a block back into the residual stream."""
        x = self.backend.linear(inner, name, activate=activate, residual=x)
        return x if self.architecture.pre_norm else self.backend.norm(x, f"{block}.norm")
