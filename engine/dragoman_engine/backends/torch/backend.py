"""Each operation in plain torch. Passes are differentiable where the weights require gradients."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...architecture import Architecture, Side, Weights
from ...search.scorer import Query, Scores
from ...tree import Rows
from .visibility import Visibility

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": functional.relu,
    "gelu": functional.gelu,
    "gelu_tanh": partial(functional.gelu, approximate="tanh"),
    "silu": functional.silu,
}


def as_tensors(weights: Weights, place: torch.device | str = "cpu") -> dict[str, Tensor]:
    """Tensors with the arrays' ties. On the CPU they share their memory too."""
    tensors = {id(array): torch.from_numpy(array).to(place) for array in weights.values()}
    return {name: tensors[id(array)] for name, array in weights.items()}


def with_values(qkv: Tensor | None, values: Tensor) -> Tensor:
    matched = 2 * values.shape[1]
    return functional.pad(values, (matched, 0)) if qkv is None else torch.cat([qkv[:, :matched], values], 1)


class TorchBackend:
    with_values = staticmethod(with_values)

    def __init__(self, architecture: Architecture, weights: dict[str, Tensor], cells: int) -> None:
        self.threads = torch.get_num_threads()
        self._architecture, self._weights = architecture, weights
        inner = max(stack.heads * stack.head_width for stack in (architecture.encoder, architecture.decoder))
        self._place = place = weights["output.weight"].device
        self._cache = [
            torch.empty(cells, 2 * inner, device=place) for _ in range(architecture.decoder.layers)
        ]
        self._positions = torch.zeros(cells, dtype=torch.long, device=place)

    def run(self, forward: Callable[[], Tensor], rows: Rows, attention: bool = False) -> Tensor:
        if self.threads != torch.get_num_threads():
            torch.set_num_threads(self.threads)
        self._rows = {
            name: torch.from_numpy(rows.table[name].astype(np.int64)).to(self._place)
            for name in ("token", "position", "cell")
        }
        self._positions[self._rows["cell"]] = self._rows["position"]
        self._own, self._source = (Visibility(rows, path, self._place) for path in ("own", "source"))
        self._alignments: list[Tensor] | None = [] if attention else None
        return forward()

    def embed(self, side: Side) -> Tensor:
        x = self._weights[f"{side}.embedding"][self._rows["token"]] * self._architecture.embedding_scale
        positions = self._weights.get(f"{side}.positions")
        return x if positions is None else x + positions[self._rows["position"]]

    def norm(self, x: Tensor, name: str) -> Tensor:
        weight, epsilon = self._weights[f"{name}.weight"], self._architecture.norm_epsilon
        if self._architecture.norm == "rms":
            return functional.rms_norm(x, weight.shape, weight, epsilon)
        return functional.layer_norm(x, weight.shape, weight, self._weights.get(f"{name}.bias"), epsilon)

    def linear(
        self,
        x: Tensor,
        name: str,
        norm: str | None = None,
        activate: bool = False,
        residual: Tensor | None = None,
    ) -> Tensor:
        if norm:
            x = self.norm(x, norm)
        if activate and self._architecture.gated:
            gate, x = x.chunk(2, -1)
            x = ACTIVATIONS[self._architecture.activation](gate) * x
        elif activate:
            x = ACTIVATIONS[self._architecture.activation](x)
        y = functional.linear(x, self._weights[f"{name}.weight"], self._weights.get(f"{name}.bias"))
        return y if residual is None else residual + y

    def remember(self, x: Tensor, side: Side, layer: int) -> None:
        stack = self._architecture.stack(side)
        width = 2 * stack.heads * stack.head_width
        self._cache[layer][self._rows["cell"], :width] = x[:, -width:].float()

    def attend(self, x: Tensor, side: Side, layer: int, cross: bool = False) -> Tensor:
        stack, seen = self._architecture.stack(side), self._source if cross else self._own
        inner, by_head = stack.heads * stack.head_width, (stack.heads, stack.head_width)
        queries = x[seen.rows, :inner].unflatten(-1, by_head)
        keys, values = self._cache[layer][seen.cells, : 2 * inner].unflatten(-1, (2, *by_head)).unbind(-3)
        scores = torch.einsum("sqhd,skhd->sqkh", queries, keys)
        if stack.scaled_attention:
            scores = scores * stack.head_width**-0.5
        if not cross and (bias := self._weights.get(f"{side}.relative_bias")) is not None:
            distance = self._positions[seen.cells][:, None, :] - self._rows["position"][seen.rows][:, :, None]
            scores = scores + bias[(distance + len(bias) // 2).clamp(0, len(bias) - 1)]
        shares = scores.masked_fill(~seen.mask[..., None], -torch.inf).softmax(2)
        if cross and self._alignments is not None:
            self._alignments.append(shares[seen.real].mean(-1))
        return torch.einsum("sqkh,skhd->sqhd", shares, values)[seen.real].flatten(1)

    def logits(self, states: Tensor) -> Tensor:
        return self.linear(states * self._architecture.output_scale, "output")

    @torch.no_grad()
    def score_words(self, states: Tensor, rows: Rows, query: Query) -> Scores:
        scores = self.logits(states).log_softmax(-1)
        missing = max(0, int(query.top.max()) - scores.shape[1])
        best = functional.pad(scores, (0, missing), value=-torch.inf).topk(int(query.top.max()))
        named = (
            None if query.named is None else scores.gather(1, torch.from_numpy(query.named).long()).numpy()
        )
        attention = torch.stack(self._alignments).mean(0).numpy() if self._alignments else None
        return Scores(best.indices.int().numpy(), best.values.numpy(), named, attention)

    def weight_bytes(self) -> int:
        return sum(tensor.nbytes for tensor in set(self._weights.values()))

    def cell_bytes(self) -> int:
        return sum(layer[0].nbytes for layer in self._cache)
