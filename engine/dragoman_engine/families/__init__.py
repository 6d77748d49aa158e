"""Turns the checkpoint of any supported family into one architecture, weight layout and tokenizer."""

from pathlib import Path
from typing import Protocol

from dragoman_engine.architecture import Architecture, Weights
from dragoman_engine.checkpoints import Config, read_json, read_tensors
from dragoman_engine.errors import ModelError
from dragoman_engine.families import m2m100, marian, student, t5
from dragoman_engine.families.conversion import Conversion
from dragoman_engine.families.tokenizer import Tokenizer

__all__ = [
    "CONFIG_FILES",
    "Tokenizer",
    "read_architecture",
    "read_config",
    "read_tokenizer",
    "read_weights",
    "tokenizer_files",
]

CONFIG_FILES = ("config.json", "generation_config.json", "tokenizer_config.json")


class Family(Protocol):
    """What a family's module provides."""

    def architecture(self, config: Config) -> Architecture: ...
    def convert(self, config: Config, conversion: Conversion) -> None: ...
    def tokenizer_files(self, config: Config, folder: Path) -> tuple[str, ...]: ...
    def tokenizer(self, config: Config, folder: Path) -> Tokenizer: ...


FAMILIES: dict[str, Family] = {"t5": t5, "mt5": t5, "marian": marian, "m2m_100": m2m100}


def read_architecture(folder: Path) -> Architecture:
    family, config = _identify(folder)
    return family.architecture(config)


def read_weights(folder: Path) -> Weights:
    """The weights as float32, under the names that `architecture` lists."""
    family, config = _identify(folder)
    conversion = Conversion(folder, family.architecture(config), read_tensors(folder))
    family.convert(config, conversion)
    return conversion.weights


def read_tokenizer(folder: Path) -> Tokenizer:
    family, config = _identify(folder)
    return family.tokenizer(config, folder)


def tokenizer_files(folder: Path) -> tuple[str, ...]:
    """What the tokenizer may read besides CONFIG_FILES, which are all that the folder needs so far."""
    family, config = _identify(folder)
    return family.tokenizer_files(config, folder)


def read_config(folder: Path) -> Config:
    if (folder / student.TRAINING_STATE).exists() and not (folder / "config.json").exists():
        raise ModelError(f"{folder} is an unfinished student; repeat its dragoman distill command.")
    config = read_json(folder / "config.json")
    # Older checkpoints keep their generation settings in config.json.
    config.update(read_json(folder / "generation_config.json", optional=True))
    return config


def _identify(folder: Path) -> tuple[Family, Config]:
    config = read_config(folder)
    if config["model_type"] == student.MODEL_TYPE:
        return student.Student(_family_of(student.teacher_config(config))), config
    return _family_of(config), config


def _family_of(config: Config) -> Family:
    if config["model_type"] not in FAMILIES:
        raise ModelError(
            f"Models of type {config['model_type']!r} are not supported; "
            "use a Marian (OPUS-MT), M2M100, NLLB, T5, mT5 or MADLAD model."
        )
    return FAMILIES[config["model_type"]]
