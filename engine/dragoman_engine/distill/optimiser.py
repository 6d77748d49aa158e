"""Adam, with a rate that is relative to the usual size of each weight's row and column.

A trained model's weights differ by orders of magnitude, even within one matrix, so no one rate suits them.
"""

from typing import Any

import torch
from torch import Tensor

_BETAS = 0.9, 0.99
_SIZE_OF_ZEROS = 0.02


class Optimiser:
    def __init__(self, parameters: dict[str, Tensor]) -> None:
        self._parameters = parameters
        self.state: dict[str, dict[str, Any]] = {
            name: {
                "steps": 0,
                "sizes": _sizes(weight.detach()),
                "mean": torch.zeros_like(weight),
                "square": torch.zeros_like(weight),
            }
            for name, weight in parameters.items()
        }

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for name, weight in self._parameters.items():
            if (gradient := weight.grad) is None:  # its layer was dropped
                continue
            state, weight.grad = self.state[name], None
            state["steps"] = steps = state["steps"] + 1
            mean = state["mean"].lerp_(gradient, 1 - _BETAS[0])
            square = state["square"].lerp_(gradient.square_(), 1 - _BETAS[1])
            spread = torch.sqrt(square, out=gradient).add_(1e-12).div_(state["sizes"])
            weight.addcdiv_(
                mean, spread, value=-rate * (1 - _BETAS[1] ** steps) ** 0.5 / (1 - _BETAS[0] ** steps)
            )


def _sizes(weight: Tensor) -> Tensor:
    squares = weight.square()
    if not squares.any():
        return weight.new_tensor(_SIZE_OF_ZEROS)
    rows = squares.mean(-1, keepdim=True) + 1e-4 * squares.mean()
    return (rows * ((squares / rows).mean(0) + 0.01)).sqrt()
