"""What `dragoman distill` writes: its teacher's tokenizer and encoder, and a decoder of its own.

config.json holds the teacher's config and what differs from it. model.safetensors holds float32 tensors
under the names that `architecture` lists, so it needs no conversion.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dragoman_engine.architecture import Architecture, Side
from dragoman_engine.checkpoints import Config, read_json
from dragoman_engine.checkpoints.config import unreadable
from dragoman_engine.errors import ModelError
from dragoman_engine.families.conversion import SIDES, Conversion
from dragoman_engine.families.tokenizer import Tokenizer

if TYPE_CHECKING:
    from dragoman_engine.families import Family

MODEL_TYPE = "dragoman_student"
TRAINING_STATE = "training.pt"  # in its folder until it is finished
FORMAT = 1  # every later release must open each earlier one
_WIDEST_BLOCK = 4  # its square must not exceed the widest beam, for which the cache is sized
_SIZES = ("layers", "heads", "hidden_width")
_OPTIONS = ("decoder_weights", "average_attention", "attention_span", "right_to_left", "block", "iterations")

Shapes = Iterator[tuple[str, tuple[int, ...]]]


def describe(
    teacher: Config, architecture: Architecture, source: str, target: str, depths: Sequence[Sequence[int]]
) -> dict[str, Any]:
    """The config. `depths` are the choices of decoder layers that the student can also be served with."""
    return {
        "model_type": MODEL_TYPE,
        "format": FORMAT,
        "source": source,
        "target": target,
        **{name: getattr(architecture.decoder, name) for name in _SIZES},
        **{name: getattr(architecture, name) for name in _OPTIONS},
        "depths": depths,
        "teacher": teacher,
    }


def teacher_config(config: Config) -> Config:
    if config["format"] != FORMAT:
        raise ModelError(f"{config.path.parent} is a student of format {config['format']}; upgrade Dragoman.")
    if not isinstance(config["teacher"], dict):
        raise unreadable(config.path, "its teacher is not a JSON object")
    return Config(config.path, config["teacher"])


def at_depth(folder: Path, depth: int) -> str:
    """The text of the config with which a student runs only so many of its decoder layers."""
    config = read_json(folder / "config.json")
    choices = {len(kept): kept for kept in config.get("depths", ()) if config["model_type"] == MODEL_TYPE}
    if not choices:
        raise ModelError(f"{folder} has one depth; only a student of the layer-drop preset has several.")
    if depth not in choices:
        raise ModelError(f"{folder} runs with {', '.join(map(str, choices))} decoder layers, not {depth}.")
    return json.dumps(config | {"layers": depth, "decoder_weights": choices[depth]})


class Student:
    def __init__(self, teacher: "Family") -> None:
        self._teacher = teacher

    def architecture(self, config: Config) -> Architecture:
        teacher = self._teacher.architecture(teacher_config(config))
        options = {name: config.get(name, getattr(teacher, name)) for name in _OPTIONS}
        owners = options["decoder_weights"]
        counts = [*(config[name] for name in _SIZES), options["attention_span"], options["block"]]
        if not (
            all(isinstance(count, int) and 0 < count <= 1 << 16 for count in counts)
            and isinstance(owners, list | tuple)
            and isinstance(options["iterations"], int)
            and options["block"] <= _WIDEST_BLOCK
            and len(owners) in (0, config["layers"])
        ):
            raise unreadable(config.path, "its sizes do not make a decoder")
        options["decoder_weights"] = tuple(owners)
        decoder = replace(teacher.decoder, **{name: config[name] for name in _SIZES})
        return replace(teacher, decoder=decoder, **options)

    def convert(self, config: Config, conversion: Conversion) -> None:
        architecture, tensors, weights = conversion.architecture, conversion.tensors, conversion.weights
        tables = {"encoder.embedding": "encoder", "decoder.embedding": "decoder", "output.weight": "decoder"}
        for name, side in tables.items():  # one that is left out is the one before it
            shape = getattr(architecture, side).vocabulary, architecture.width
            tied = next(reversed(weights.values()), None)
            if name not in tensors and tied is not None and tied.shape == shape:
                weights[name] = tied
            else:
                weights[name] = conversion.take(name, *shape)
        for name in tensors.keys() & {"output.bias", "output.demand"}:
            weights[name] = conversion.take(name, architecture.decoder.vocabulary)
        for side in SIDES:
            if (name := f"{side}.relative_bias") in tensors:
                odd = len(tensors[name]) | 1
                weights[name] = conversion.take(name, odd, architecture.stack(side).heads)
            else:
                name = f"{side}.positions"
                weights[name] = conversion.take(name, architecture.max_length, architecture.width)
        for name, size in dict(layer_shapes(architecture)).items():
            weights[f"{name}.weight"] = conversion.take(f"{name}.weight", *size)
            if f"{name}.bias" in tensors:
                weights[f"{name}.bias"] = conversion.take(f"{name}.bias", size[0])

    def tokenizer_files(self, config: Config, folder: Path) -> tuple[str, ...]:
        return self._teacher.tokenizer_files(teacher_config(config), folder)

    def tokenizer(self, config: Config, folder: Path) -> Tokenizer:
        """A student has learnt one of its teacher's pairs, and would garble the others."""
        tokenizer = self._teacher.tokenizer(teacher_config(config), folder)
        pair = config["source"], config["target"]
        tokenizer.sources, tokenizer.targets = frozenset(pair[:1]), frozenset(pair[1:])
        tokenizer.pairs = frozenset([pair])
        return tokenizer


def layer_shapes(architecture: Architecture) -> Shapes:
    """Each norm and linear layer that the two stacks use, with the shape of its weight."""
    for number in range(architecture.encoder.layers):
        yield from _blocks(architecture, "encoder", f"encoder.{number}", True, None)
    for layer in architecture.decoder_layers():
        yield from _blocks(architecture, "decoder", layer.name, layer.matches, layer.source is not None)
    if architecture.iterations:
        yield "decoder.fertility", (1, architecture.width)
    if architecture.pre_norm:
        yield from ((f"{side}.norm", (architecture.width,)) for side in SIDES)


def _blocks(architecture: Architecture, side: Side, name: str, matches: bool, attends: bool | None) -> Shapes:
    stack, width = architecture.stack(side), architecture.width
    inner = stack.heads * stack.head_width
    shapes: dict[str, tuple[int, ...]] = {
        "self.norm": (width,),
        "self.qkv" if matches else "self.value": (3 * inner if matches else inner, width),
        "self.output": (width, inner),
        "feed.norm": (width,),
        "feed.up": (stack.hidden_width * (1 + architecture.gated), width),
        "feed.down": (width, stack.hidden_width),
    }
    if side == "decoder":
        shapes["cross.output"] = width, inner
        if attends or not architecture.pre_norm:
            shapes["cross.norm"] = (width,)
        if attends:
            shapes |= {"cross.query": (inner, width), "cross.kv": (2 * inner, width)}
    return ((f"{name}.{part}", shape) for part, shape in shapes.items())
