"""A model as the CPU kernels take it, and its file, which all workers map and so share."""

import json
import mmap
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from .quantise import Matrix
from .records import Array
from .simd import LINE

_DATA, _INDEX = "packed.bin", "packed.json"


@dataclass(frozen=True)
class PackedModel:
    matrices: dict[str, Matrix]
    tensors: dict[str, Array]
    cache_bits: int
    margin: float | None = None  # of vocabulary selection, where the model allows it
    report: dict[str, object] = field(default_factory=dict)  # what preparation measured

    def arrays(self) -> list[Array]:
        """Each array once, though tied ones have several names."""
        parts = [array for matrix in self.matrices.values() for array in matrix]
        return list({id(array): array for array in [*parts, *self.tensors.values()]}.values())

    def save(self, folder: Path) -> None:
        places = {}
        with (folder / _DATA).open("wb") as file:
            for array in self.arrays():
                file.write(bytes(-file.tell() % LINE))
                places[id(array)] = [array.shape, array.dtype.name, file.tell()]
                file.write(np.ascontiguousarray(array).data)
        index = vars(self) | {
            "matrices": {name: [places[id(a)] for a in matrix] for name, matrix in self.matrices.items()},
            "tensors": {name: places[id(array)] for name, array in self.tensors.items()},
        }
        (folder / _INDEX).write_text(json.dumps(index))

    @classmethod
    def load(cls, folder: Path) -> "PackedModel":
        index = json.loads((folder / _INDEX).read_text())
        with (folder / _DATA).open("rb") as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        views: dict[tuple[int, ...], Array] = {}

        def view(shape: list[int], dtype: str, offset: int) -> Array:
            return views.setdefault((offset, *shape), np.ndarray(shape, dtype, data, offset))

        index["matrices"] = {n: Matrix(*(view(*place) for place in m)) for n, m in index["matrices"].items()}
        index["tensors"] = {name: view(*place) for name, place in index["tensors"].items()}
        return cls(**index)
