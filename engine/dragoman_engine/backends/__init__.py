"""The few coarse operations that the Transformer is written over."""

from collections.abc import Callable
from typing import Protocol

from ..architecture import Side
from ..search.scorer import Query, Scores
from ..tree import Rows


class Backend[Tensor](Protocol):
    """Holds a model's weights, which operations refer to by name, and its cache of keys and values.

    A tensor has one row per token of the pass. An operation may overwrite a tensor that it replaces:
    the input of `norm`, or a `residual`.
    """

    threads: int  # how many cores a pass may use

    def run(self, forward: Callable[[], Tensor], rows: Rows, attention: bool = False) -> Tensor:
        """One pass. `forward` always calls the same operations, so they may be recorded and replayed."""

    def embed(self, side: Side) -> Tensor: ...

    def norm(self, x: Tensor, name: str) -> Tensor: ...

    def linear(
        self,
        x: Tensor,
        name: str,
        norm: str | None = None,
        activate: bool = False,
        residual: Tensor | None = None,
    ) -> Tensor:
        """residual + weight @ f(x) + bias, where f is the named norm or the model's activation."""

    def with_values(self, qkv: Tensor | None, values: Tensor) -> Tensor:
        """The latest queries and keys, or zeros if there are none, followed by these values."""

    def remember(self, x: Tensor, side: Side, layer: int) -> None:
        """Store the keys and values that end each row in that row's cell of a cache layer."""

    def attend(self, x: Tensor, side: Side, layer: int, cross: bool = False) -> Tensor:
        """Attend, with the queries that begin each row, to the cells of its own path or of its source."""

    def score_words(self, states: Tensor, rows: Rows, query: Query) -> Scores:
        """The output layer, on the result of the latest pass."""

    def weight_bytes(self) -> int: ...

    def cell_bytes(self) -> int:
        """The cache memory of one token."""
