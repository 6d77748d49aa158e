"""Quantises a checkpoint for the CPU kernels, checking the result against the model itself."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ... import families
from ...architecture import Architecture, Weights
from ...errors import ModelError
from ...jobs import Job
from ...sample_text import sample_jobs
from ...scheduler import Scheduler, cells_needed, rows_needed
from ...transformer import Transformer
from . import layout, precision, selection
from .backend import CpuBackend
from .calibration import Pair, Sample
from .packed import PackedModel

SENTENCES = 320  # half to fit on, half to check
CHECKED_SENTENCES = 40  # of those, for comparing precisions, which takes many passes


def prepare_weights(checkpoint: Path, folder: Path, bits: int) -> None:
    # Calibration reads tokens in the order in which the model writes them.
    architecture = replace(families.read_architecture(checkpoint), right_to_left=False)
    jobs = sample_jobs(families.read_tokenizer(checkpoint), architecture, SENTENCES)
    pack(architecture, families.read_weights(checkpoint), bits, jobs).save(folder)


def pack(architecture: Architecture, weights: Weights, bits: int, jobs: list[Job]) -> PackedModel:
    with tqdm(
        total=5, bar_format="Preparing the model, once: {bar:20} {n}/{total} [{elapsed}] {desc}"
    ) as bar:

        def begin(stage: str, steps: int = 1) -> None:
            bar.set_description_str(stage, refresh=False)
            bar.n += steps
            bar.refresh()

        begin("compiling kernels for this CPU", 0)
        _require_finite(weights)
        wide = precision.wide_model(architecture, weights)
        _translate(architecture, wide, jobs[:1])

        begin("translating sample text")
        pairs = _translate(architecture, wide, jobs)
        fit, held_out = pairs[0::2], pairs[1::2]

        begin("quantising")
        forms, states = precision.narrow_layers(architecture, weights, wide, bits, Sample(architecture, fit))

        begin("checking against floating point")
        check = Sample(architecture, held_out[:CHECKED_SENTENCES])
        model = precision.within_budget(architecture, wide, forms, precision.BUDGETS[bits], check)

        begin("fitting vocabulary selection")
        output = layout.matrix(architecture, weights, "output")
        unseen = Sample(architecture, held_out).states(model)
        usual = selection.usual_words(weights.get("output.demand"))
        model = selection.with_selection(architecture, model, *output, states, unseen, usual)
        begin("done")
    return model


def _require_finite(weights: Weights) -> None:
    for name, array in weights.items():
        if not np.isfinite([array.min(), array.max()]).all():
            raise ModelError(f"The model's {name} holds NaN or infinity; its checkpoint is damaged.")


def _translate(architecture: Architecture, model: PackedModel, jobs: list[Job]) -> list[Pair]:
    """On two threads, and with attention, which compiles all that the workers will need."""
    backend = CpuBackend(architecture, model, cells_needed(architecture), rows_needed(architecture), 2)
    backend.threads = 2
    scheduler = Scheduler(Transformer(architecture, backend))
    scheduler.submit(replace(job, align=True) for job in jobs)
    found = {result.id: result.hypotheses[0].tokens for result in scheduler.drain()}
    return [(job.source, [*job.start, *found[job.id]]) for job in jobs]
