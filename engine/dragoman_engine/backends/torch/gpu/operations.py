"""The Transformer's operations on a padded table of rows. None of them reads a value back to the host."""

from types import ModuleType

import torch
from torch import Tensor
from torch.nn import functional

from ....architecture import Architecture, Side
from ..backend import with_values
from .arguments import Heads, Paths
from .weights import INT8_PEAK, DeviceWeights

_FLOAT_PEAK = 2.0**14  # an activated row is stretched to this, which leaves FP16 some room above it


class Operations:
    # What the pass under way works on.
    rows: dict[str, Tensor]  # by the fields of a row
    paths: Tensor
    alignment: Tensor | None

    with_values = staticmethod(with_values)

    def __init__(
        self, architecture: Architecture, weights: DeviceWeights, cache: Tensor, kernels: ModuleType
    ) -> None:
        self.architecture, self.weights, self.cache, self.kernels = architecture, weights, cache, kernels

    def embed(self, side: Side) -> Tensor:
        tables = self.weights.tables
        x = tables[f"{side}.embedding"].index_select(0, self.rows["token"]).float()
        x = x * self.architecture.embedding_scale
        positions = tables.get(f"{side}.positions")
        return x if positions is None else x + positions.index_select(0, self.rows["position"])

    def norm(self, x: Tensor, name: str) -> Tensor:
        return self.kernels.prepare(x, torch.float32, self.weights.norms[name])[0]

    def linear(
        self,
        x: Tensor,
        name: str,
        norm: str | None = None,
        activate: bool = False,
        residual: Tensor | None = None,
    ) -> Tensor:
        weight, scales, bias = self.weights.matrices[name]
        integer, row_scales = weight.dtype == torch.int8, None
        if norm or activate or x.dtype != weight.dtype:
            x, row_scales = self.kernels.prepare(
                x,
                weight.dtype,
                self.weights.norms[norm] if norm else None,
                self.architecture.activation if activate else None,
                self.architecture.gated,
                INT8_PEAK if integer else _FLOAT_PEAK if activate else None,
            )
        if scales is None:
            return functional.linear(x, weight, bias)
        # Rows times transposed rows is the one layout that cuBLAS multiplies in INT8 on every card.
        product = torch._int_mm(x, weight.T) if integer else x @ weight.T
        dtype = self.weights.dtype if residual is None else torch.float32
        return self.kernels.finish(product, dtype, row_scales, scales, bias, residual)

    def remember(self, x: Tensor, side: Side, layer: int) -> None:
        stack = self.architecture.stack(side)
        width = 2 * stack.heads * stack.head_width
        self.cache[layer, :, :width].index_copy_(0, self.rows["cell"], x[:, -width:])

    def attend(self, x: Tensor, side: Side, layer: int, cross: bool = False) -> Tensor:
        stack, path = self.architecture.stack(side), "source" if cross else "own"
        return self.kernels.attend(
            x,
            self.cache[layer],
            Paths(self.paths, self.rows[path], self.rows[f"{path}_length"]),
            Heads(stack.heads, stack.head_width, stack.head_width**-0.5 if stack.scaled_attention else 1.0),
            None if cross else self.weights.tables.get(f"{side}.relative_bias"),
            self.rows["position"],
            self.alignment if cross else None,
        )
