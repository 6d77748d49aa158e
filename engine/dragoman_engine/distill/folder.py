"""The folder that holds a student, and until then the state of its training."""

import json
import pickle
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout
from safetensors.torch import save
from torch import Tensor

from .. import families
from ..errors import InvalidRequestError

_STATE, _PARTIAL, _LOCK = families.student.TRAINING_STATE, "training.partial", "training.lock"


class Folder:
    def __init__(self, path: Path, task: dict[str, str]) -> None:
        """`task` is all that must be the same for a training to go on."""
        self._path, self._task = path, task

    @contextmanager
    def claimed(self) -> Iterator[None]:
        path = self._path
        try:
            path.mkdir(parents=True, exist_ok=True)
            found = {file.name for file in path.iterdir()} - {_PARTIAL, _LOCK}
            if found and _STATE not in found:
                raise InvalidRequestError(f"{path} is not empty, and holds no training to go on with.")
            with FileLock(path / _LOCK, blocking=False):
                yield
            (path / _LOCK).unlink(missing_ok=True)
        except Timeout:
            raise InvalidRequestError(f"Another process is training in {path}.") from None
        except OSError as error:
            raise InvalidRequestError(f"Cannot write the student to {path}: {error.strerror}.") from error

    def load(self, place: torch.device) -> dict[str, Any] | None:
        if not (file := self._path / _STATE).exists():
            return None
        try:
            state = torch.load(file, place, weights_only=True)
        except (OSError, RuntimeError, EOFError, pickle.UnpicklingError) as error:
            raise InvalidRequestError(f"{file} is damaged. Delete it to start again.") from error
        if changed := [name for name, value in self._task.items() if state["task"].get(name) != value]:
            raise InvalidRequestError(
                f"The training in {self._path} began with another {' and '.join(changed)}. "
                "Repeat its command, or name another folder."
            )
        return state

    def keep(self, state: dict[str, Any]) -> None:
        with (self._path / _PARTIAL).open("wb") as file:
            torch.save(state | {"task": self._task}, file)
        (self._path / _PARTIAL).replace(self._path / _STATE)

    def finish(self, teacher: Path, config: dict[str, Any], weights: dict[str, Tensor]) -> None:
        for name in ("tokenizer_config.json", *families.tokenizer_files(teacher)):
            if (teacher / name).is_file():
                shutil.copyfile(teacher / name, self._path / name)
        tensors = {name: weight.detach() for name, weight in weights.items()}
        for name, earlier in (
            ("output.weight", "decoder.embedding"),
            ("decoder.embedding", "encoder.embedding"),
        ):
            if weights[name] is weights[earlier]:
                del tensors[name]
        # Copies, as safetensors refuses the two stacks' table of positions if they share it.
        stored = {name: tensor.to("cpu", copy=True).contiguous() for name, tensor in tensors.items()}
        (self._path / "model.safetensors").write_bytes(save(stored))
        (self._path / "config.json").write_text(json.dumps(config, indent=2) + "\n")
        (self._path / _STATE).unlink(missing_ok=True)
