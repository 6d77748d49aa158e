"""The shapes of decoder that a student can have. Light enough for the command line to import."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from ..jobs import MAX_ITERATIONS

if TYPE_CHECKING:
    from ..architecture import Architecture


@dataclass(frozen=True)
class Preset:
    """Sizes are shares of the teacher's. The encoder is always the teacher's own."""

    summary: str
    layers: float = 0.5
    hidden_width: float = 1.0
    heads: float = 1.0
    repeats: int = 1  # layers in a row that have the same weights
    attention_span: int = 1
    average_attention: bool = False
    right_to_left: bool = False
    layer_drop: bool = False
    block: int = 1
    iterations: int = 0

    def student_of(self, teacher: "Architecture") -> "Architecture":
        sizes: dict[str, Any] = {
            name: max(1, round(getattr(self, name) * getattr(teacher.decoder, name)))
            for name in ("layers", "hidden_width", "heads")
        }
        owners = tuple(number // self.repeats for number in range(sizes["layers"]))
        return replace(
            teacher,
            decoder=replace(teacher.decoder, **sizes),
            decoder_weights=owners if self.repeats > 1 else (),
            attention_span=self.attention_span,
            average_attention=self.average_attention,
            right_to_left=self.right_to_left,
            block=self.block,
            iterations=self.iterations,
        )


DEFAULT_PRESET = "shallow"
PRESETS = {
    "shallow": Preset("half of the decoder's layers"),
    "narrow": Preset("shallow, with a quarter of each feed-forward layer", hidden_width=0.25),
    "pruned-heads": Preset("shallow, with half of the attention heads", heads=0.5),
    "average-attention": Preset("shallow, with averages in place of self-attention", average_attention=True),
    "shared-attention": Preset("all layers, of which each pair attends once", layers=1, attention_span=2),
    "shared-layers": Preset("all layers, of which each pair has one set of weights", layers=1, repeats=2),
    "layer-drop": Preset("all layers, of which any number can be served", layers=1, layer_drop=True),
    "right-to-left": Preset("shallow, writing backwards, to judge other models", right_to_left=True),
    "semi-autoregressive": Preset("shallow, writing two tokens in a step", block=2),
    "one-pass": Preset("shallow, writing all tokens at once", iterations=1),
    "mask-predict": Preset(
        "shallow, writing all tokens at once and then revising", iterations=MAX_ITERATIONS
    ),
}
