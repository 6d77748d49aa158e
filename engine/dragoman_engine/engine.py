"""A prepared model, loaded onto its back end and ready for jobs."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from .backends import Backend
from .drafting import Drafting
from .fusion import Fusion
from .jobs import Job, SearchOptions
from .limits import Limits
from .pacing import Pacer
from .scheduler import Scheduler, cells_needed, limits_of, rows_needed
from .store import FusedModel, PreparedModel
from .transformer import Transformer

if TYPE_CHECKING:
    from .backends.torch.gpu.device import Device


class Memory(NamedTuple):
    weights: int
    cache: int  # bytes of keys and values in use
    gpu: int  # bytes that the whole process holds there


class Engine(Scheduler):
    def __init__(
        self, prepared: PreparedModel | FusedModel, max_threads: int = 1, gpu: int = 0, gpu_share: float = 1.0
    ) -> None:
        """A model prepared for CUDA goes to that `gpu`, and takes at most that share of its free memory."""
        members = prepared.members if isinstance(prepared, FusedModel) else [prepared]
        self._device = open_device(members[0], gpu)
        self._backends = [
            load_backend(member, max_threads, self._device, gpu_share / (len(members) - loaded))
            for loaded, member in enumerate(members)
        ]
        self._weight_bytes = sum(backend.weight_bytes() for backend in self._backends)
        models = [Transformer(m.architecture, b) for m, b in zip(members, self._backends, strict=True)]
        if isinstance(prepared, FusedModel):
            joined = Drafting(*models) if prepared.drafted else Fusion(models, prepared.weights)
            super().__init__(joined, limits=Limits.shared([*map(limits_of, models)]))
        else:
            super().__init__(models[0])
        self._pacers: dict[int, Pacer] = {}  # steps cost less on more threads
        self._warm_up(max_threads)

    @property
    def threads(self) -> int:
        """How many cores the next steps may use."""
        return self._backends[0].threads

    @threads.setter
    def threads(self, count: int) -> None:
        self.pacer = self._pacers.get(count, self.pacer)
        for backend in self._backends:
            backend.threads = count

    def memory(self) -> Memory:
        held = self._device.held_bytes() if self._device else 0
        cell_bytes = sum(backend.cell_bytes() for backend in self._backends)
        return Memory(self._weight_bytes, self.cells_in_use * cell_bytes, held)

    def _warm_up(self, max_threads: int) -> None:
        """Load the kernels, touch the weights and time a few steps, ahead of the first request."""
        self.threads = max_threads
        self.submit([Job(0, [0, 0], [0], SearchOptions(2, iterations=0), max_tokens=2, align=True)])
        self.drain()
        for threads in range(max_threads, 0, -1):
            self._pacers[threads] = Pacer(self._limits.bulk_sentences)
            self.threads = threads
            self.submit([Job(0, [0] * 8, [0], SearchOptions(1, iterations=0), max_tokens=3, min_tokens=3)])
            self.drain()


def open_device(prepared: PreparedModel, gpu: int) -> "Device | None":
    """Only the GPU back end has one. It also serves the 16-bit precisions on a CPU."""
    if prepared.options.device == "cpu" and prepared.options.precision not in ("float16", "bfloat16"):
        return None
    from .backends.torch.gpu.device import Cuda, Device

    return Cuda(gpu) if prepared.options.device == "cuda" else Device()


def load_backend(
    prepared: PreparedModel, max_threads: int, device: "Device | None", share: float
) -> Backend[Any]:
    architecture, cells = prepared.architecture, cells_needed(prepared.architecture)
    if device:
        from .backends.torch.gpu.loading import load

        precision, selection = prepared.options.precision, prepared.options.vocabulary_selection
        return load(architecture, prepared.float_weights(), device, precision, selection, share)

    if prepared.options.precision == "float32":
        from .backends.torch.backend import TorchBackend, as_tensors

        return TorchBackend(architecture, as_tensors(prepared.float_weights()), cells)

    from .backends.cpu.backend import CpuBackend
    from .backends.cpu.packed import PackedModel

    model = PackedModel.load(prepared.folder)
    if not prepared.options.vocabulary_selection:
        model = replace(model, margin=None)
    return CpuBackend(architecture, model, cells, rows_needed(architecture), max_threads)
