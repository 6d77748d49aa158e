"""A model's float weights in the order and padding that the kernels expect."""

import math
from typing import NamedTuple

import numpy as np

from ...architecture import Architecture, Floats, Stack, Weights
from .records import Array
from .simd import BLOCK, LANES


class Heads(NamedTuple):
    """How a stack's heads are interleaved; `attention` says why."""

    period: int
    groups: int
    group_width: int

    @classmethod
    def of(cls, stack: Stack) -> "Heads":
        period = math.gcd(stack.heads, LANES)
        return cls(period, stack.heads // period, padded(period * stack.head_width))

    @property
    def width(self) -> int:
        return self.groups * self.group_width

    def head_of_lanes(self, lanes_in_group: int) -> Array:
        return (
            np.arange(self.groups)[:, None] * self.period + np.arange(lanes_in_group) % self.period
        ).ravel()


def padded(size: int) -> int:
    return -(-size // BLOCK) * BLOCK


def pad(array: Floats) -> Floats:
    """Zeros up to whole blocks along the last axis."""
    return _take(array, _plain_order(array.shape[-1]), -1)


def matrix_names(weights: Weights) -> list[str]:
    return [
        name.removesuffix(".weight")
        for name, w in weights.items()
        if name.endswith(".weight") and w.ndim == 2
    ]


def matrix(architecture: Architecture, weights: Weights, name: str) -> tuple[Floats, Floats]:
    """A linear layer's weight [outputs, inputs] and bias."""
    weight = weights[f"{name}.weight"]
    bias = weights.get(f"{name}.bias", np.zeros(len(weight), np.float32))
    outputs, inputs = _plain_order(weight.shape[0]), _plain_order(weight.shape[1])
    if name == "output":
        # The softmax ignores what all words share, and without it the weights quantise better.
        centred = np.zeros((outputs.size, inputs.size), np.float32)
        np.subtract(weight, weight.mean(0), out=centred[: weight.shape[0], : weight.shape[1]])
        centred *= np.float32(architecture.output_scale)
        return centred, np.where(outputs < 0, np.float32(-np.inf), bias[outputs])

    stack = architecture.encoder if name.startswith("encoder") else architecture.decoder
    role = name.rpartition(".")[2]
    if role == "output":
        inputs = _head_order(stack)
    elif role not in ("down", "fertility"):
        one = _plain_order(stack.hidden_width) if role == "up" else _head_order(stack)
        size = one.max() + 1
        outputs = np.concatenate(
            [np.where(one < 0, -1, one + start) for start in range(0, len(weight), size)]
        )
    return _take(_take(weight, outputs, 0), inputs, 1), _take(bias, outputs, 0)


def small_tensors(architecture: Architecture, weights: Weights) -> dict[str, Floats]:
    """Norms and position tables, which stay floats."""
    tensors = {name: pad(w) for name, w in weights.items() if ".norm." in name or name.endswith(".positions")}
    for side in ("encoder", "decoder"):
        if (name := f"{side}.relative_bias") in weights:
            tensors[name] = _take(weights[name], Heads.of(architecture.stack(side)).head_of_lanes(LANES), 1)
    return tensors


def _plain_order(size: int) -> Array:
    return np.concatenate([np.arange(size), np.full(padded(size) - size, -1)])


def _head_order(stack: Stack) -> Array:
    heads = Heads.of(stack)
    dimension = np.tile(np.arange(heads.group_width) // heads.period, heads.groups)
    index = heads.head_of_lanes(heads.group_width) * stack.head_width + dimension
    return np.where(dimension < stack.head_width, index, -1)


def _take(array: Floats, order: Array, axis: int) -> Floats:
    """The entries in `order`, with zeros for -1."""
    taken = np.take(array, order, axis)
    np.moveaxis(taken, axis, 0)[order < 0] = 0
    return taken
