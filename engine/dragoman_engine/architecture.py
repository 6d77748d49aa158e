"""What a model computes, in options named for the mathematics, and the names of its weights.

Every family is converted to these weights. Matrices are out x in, and each `.bias` is optional.

    encoder.embedding, decoder.embedding    [vocabulary, width]; tied tensors are one array
    output.weight, output.bias              [target vocabulary, width]
    output.demand                           optional: how often each word was wanted, if not in the source
    STACK.positions                         [max_length, width], added to the scaled embedding; or
    STACK.relative_bias                     [2 * reach + 1, heads], row clip(key - query) + reach
    STACK.N.self.{norm,qkv,output}          queries, keys and values stacked in that order
    decoder.N.self.value                    in place of `qkv`, in a layer that does not match words itself
    decoder.N.cross.{norm,query,kv,output}  only `output` where an earlier layer's attention is reused
    STACK.N.feed.{norm,up,down}             a gated `up` stacks the activated half on the linear one
    decoder.fertility                       with `iterations`: [1, width], on the encoder's result
    STACK.norm                              with `pre_norm` only
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Ints = NDArray[np.int32]
Weights = dict[str, Floats]
Activation = Literal["relu", "gelu", "gelu_tanh", "silu"]
Side = Literal["encoder", "decoder"]


@dataclass(frozen=True)
class Stack:
    layers: int
    heads: int
    head_width: int
    hidden_width: int
    vocabulary: int
    scaled_attention: bool  # scores are divided by sqrt(head_width)


class DecoderLayer(NamedTuple):
    number: int  # of its cache layer
    name: str  # that its weights begin with
    matches: bool  # its self-attention has queries and keys of its own
    source: int | None  # the cache layer in which it attends to the source, unless it reuses a result


@dataclass(frozen=True)
class Architecture:
    width: int
    encoder: Stack
    decoder: Stack
    norm: Literal["rms", "layer"]
    norm_epsilon: float
    pre_norm: bool  # before each sublayer and after the stack, or else after each residual sum
    activation: Activation
    gated: bool
    embedding_scale: float
    output_scale: float  # multiplies the decoder's state before the output layer
    max_length: int  # of a source or a translation, in tokens
    end_token: int
    banned_tokens: tuple[int, ...] = ()
    # The options of students.
    decoder_weights: tuple[int, ...] = ()  # the N of each decoder layer, unless it is the layer's number
    average_attention: bool = False  # the decoder weights earlier words by their distance alone
    attention_span: int = 1  # decoder layers in a row that share the attention of the first
    right_to_left: bool = False
    block: int = 1  # tokens that it can predict in one step
    iterations: int = 0  # the most passes in which it can write all tokens at once

    def stack(self, side: Side) -> Stack:
        return self.encoder if side == "encoder" else self.decoder

    def with_layers(self, kept: tuple[int, ...]) -> "Architecture":
        """The same model with only these of its decoder's layers."""
        return replace(self, decoder=replace(self.decoder, layers=len(kept)), decoder_weights=kept)

    def decoder_layers(self) -> list[DecoderLayer]:
        owners, layers = self.decoder_weights or range(self.decoder.layers), []
        for number, owner in enumerate(owners):
            leads = number % self.attention_span == 0
            source = owners.index(owner) if leads else None  # the same weights make the same keys
            layers.append(
                DecoderLayer(number, f"decoder.{owner}", leads and not self.average_attention, source)
            )
        return layers

    @property
    def source_attentions(self) -> int:
        """How many times a decoder pass attends to the source."""
        return -(-self.decoder.layers // self.attention_span)


def fused(members: Sequence[Architecture]) -> Architecture:
    """The limits that hold for models whose predictions are fused."""
    banned = sorted({token for member in members for token in member.banned_tokens})
    longest = min(member.max_length for member in members)
    return replace(members[0], max_length=longest, banned_tokens=tuple(banned), block=1, iterations=0)
