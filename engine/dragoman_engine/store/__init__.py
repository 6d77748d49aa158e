"""Prepares each model once, into a cache that can always be rebuilt."""

import importlib.util
import logging
import shutil
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, get_args

from filelock import FileLock, Timeout

from dragoman_engine import families
from dragoman_engine.architecture import Architecture, Weights, fused
from dragoman_engine.checkpoints import download_files, download_weights
from dragoman_engine.errors import ModelError
from dragoman_engine.families import student
from dragoman_engine.paths import cache_root, local_folder, split_depth
from dragoman_engine.store import checksums, child, float_weights
from dragoman_engine.store.entry import Entry, stem_of

__all__ = [
    "FusedModel",
    "ModelOptions",
    "Precision",
    "PreparedModel",
    "find_checkpoint",
    "prepare",
    "prepared_copies",
]

Precision = Literal["auto", "int4", "int8", "float16", "bfloat16", "float32"]


@dataclass(frozen=True)
class ModelOptions:
    precision: Precision = "auto"  # int8 on a CPU; on a GPU it depends on the card
    vocabulary_selection: bool = True
    device: Literal["cpu", "cuda"] = "cpu"

    @property
    def stored_precision(self) -> str:
        """Torch converts float32 weights as it loads them, so one prepared model serves all its forms."""
        return self.precision if self.device == "cpu" and self.precision.startswith("int") else "float32"


@dataclass(frozen=True)
class PreparedModel:
    """A folder with all that is needed to run a model. Cheap to send to another process."""

    name: str
    folder: Path
    options: ModelOptions  # for a CPU, its precision is never "auto"
    architecture: Architecture

    @property
    def size(self) -> int:
        """The bytes of its files."""
        return sum(file.stat().st_size for file in self.folder.iterdir())

    def tokenizer(self) -> families.Tokenizer:
        """Loads the tokenizer anew; keep it."""
        return families.read_tokenizer(self.folder)

    def float_weights(self) -> Weights:
        """The weights of a model that torch runs, mapped so that processes share them."""
        return float_weights.map_from(self.folder)


@dataclass(frozen=True)
class FusedModel:
    """Models that run as one: the weighted mean of their predictions, or a model and its drafter."""

    name: str
    members: tuple[PreparedModel, ...]
    weights: tuple[float, ...]
    drafted: bool = False

    @property
    def architecture(self) -> Architecture:
        return fused([member.architecture for member in self.members])

    @property
    def size(self) -> int:
        return sum(member.size for member in self.members)

    def tokenizer(self) -> families.Tokenizer:
        """The first member's, for the languages of all. It raises unless they use the same tokens."""
        tokenizers = [member.tokenizer() for member in self.members]
        first, *others = map(_conventions, self.members, tokenizers)
        if any(other != first for other in others):
            raise ModelError(
                f"The members of {self.name} differ in vocabulary or direction, so they cannot run as one. "
                "Use selection or recombination."
            )
        joint = tokenizers[0]
        for name in ("sources", "targets", "pairs"):
            if named := [codes for each in tokenizers if (codes := getattr(each, name))]:
                if not (common := frozenset.intersection(*named)):
                    raise ModelError(f"The members of {self.name} have no languages in common.")
                setattr(joint, name, common)
        return joint


def _conventions(model: PreparedModel, tokenizer: families.Tokenizer) -> object:
    encoder, decoder = model.architecture.encoder, model.architecture.decoder
    return (
        (model.architecture.end_token, model.architecture.right_to_left),
        tokenizer.source_vocabulary.spellings(range(encoder.vocabulary)),
        tokenizer.target_vocabulary.spellings(range(decoder.vocabulary)),
    )


def prepare(name: str, options: ModelOptions = ModelOptions(), cache: Path | None = None) -> PreparedModel:
    """Makes a Hugging Face model or a folder ready to run. Only the first call does any work."""
    options = _resolve(options)
    try:
        depth = split_depth(name)[1]
        form = options.stored_precision + ("" if depth is None else f"-depth{depth}")
        entry = Entry.of(name, local_folder(name), form, _models(cache))
        if not checksums.is_intact(entry.folder):
            if entry.folder.is_dir():
                logging.getLogger(__name__).warning("%s is damaged, so it is prepared again.", entry.folder)
            _build_once(name, options.stored_precision, entry)
    except OSError as error:
        raise ModelError(
            f"Cannot prepare {name} ({error}); check permissions and free space, or set DRAGOMAN_CACHE_DIR."
        ) from error
    return PreparedModel(name, entry.folder, options, families.read_architecture(entry.folder))


def prepared_copies(name: str, cache: Path | None = None) -> list[Path]:
    """The folders that a model has been prepared into, at any precision."""
    found = _models(cache).glob(f"{stem_of(name, local_folder(name))}-*")
    return sorted(folder for folder in found if ".partial-" not in folder.name)


def _models(cache: Path | None) -> Path:
    return (cache or cache_root()).absolute() / "models"


def find_checkpoint(name: str) -> Path:
    """The folder with a model's original files, downloaded if need be."""
    if folder := local_folder(name):
        return folder
    # The config comes first, so that an unsupported model is refused before its weights are fetched.
    folder = download_files(name, families.CONFIG_FILES)
    if not (folder / "config.json").is_file():
        raise ModelError(f"{name} has no config.json; use a model saved by transformers.")
    download_files(name, families.tokenizer_files(folder), revision=folder.name)
    download_weights(name, revision=folder.name)
    return folder


def _resolve(options: ModelOptions) -> ModelOptions:
    if options.precision not in get_args(Precision):
        raise ModelError(
            f"There is no precision {options.precision!r}; use {', '.join(get_args(Precision))}."
        )
    if options.device == "cuda":
        if options.precision == "int4":
            raise ModelError("int4 runs only on the CPU; use --device cpu, or int8.")
        return options
    if "float" in options.precision and importlib.util.find_spec("torch") is None:
        raise ModelError(f"{options.precision} needs torch; install dragoman[torch], or use int8.")
    return replace(options, precision="int8") if options.precision == "auto" else options


def _build_once(name: str, precision: str, entry: Entry) -> None:
    checkpoint = find_checkpoint(name)
    families.read_tokenizer(checkpoint)  # A fault here should not wait for the slow part.
    entry.folder.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(entry.lock_file)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        print(f"Waiting for another process to prepare {name}", file=sys.stderr)
        lock.acquire()
    try:
        if not checksums.is_intact(entry.folder):
            _build(checkpoint, precision, split_depth(name)[1], entry)
    finally:
        lock.release()


def _build(checkpoint: Path, precision: str, depth: int | None, entry: Entry) -> None:
    entry.remove_leftovers()
    with TemporaryDirectory(prefix=entry.scratch_prefix, dir=entry.folder.parent) as scratch:
        if depth is not None:
            config = student.at_depth(checkpoint, depth)
            checkpoint = shutil.copytree(
                checkpoint, Path(scratch, "checkpoint"), copy_function=shutil.copyfile
            )
            (checkpoint / "config.json").write_text(config)
        # A temporary directory is private to its owner; one made inside it has the usual permissions.
        folder = Path(scratch, "model")
        folder.mkdir()
        for file in (*families.CONFIG_FILES, *families.tokenizer_files(checkpoint)):
            if (checkpoint / file).is_file():
                shutil.copyfile(checkpoint / file, folder / file)
        child.write_weights(checkpoint, folder, precision)
        checksums.seal(folder)
        folder.rename(entry.folder)
