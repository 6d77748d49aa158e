"""Builds the engine's parts from a checkpoint folder or from weights, without the model cache."""

import numpy as np

from dragoman_engine.backends.cpu.backend import CpuBackend
from dragoman_engine.jobs import Job, SearchOptions
from dragoman_engine.scheduler import cells_needed, rows_needed
from dragoman_engine.search.scorer import Query
from dragoman_engine.transformer import Transformer
from dragoman_engine.tree import Tree


def on_torch(architecture, weights):
    from dragoman_engine.backends.torch.backend import TorchBackend, as_tensors

    return Transformer(
        architecture, TorchBackend(architecture, as_tensors(weights), cells_needed(architecture))
    )


def on_cpu(architecture, packed, threads=1):
    backend = CpuBackend(architecture, packed, cells_needed(architecture), rows_needed(architecture), threads)
    backend.threads = threads
    return Transformer(architecture, backend)


def encoded(model, pairs):
    """A tree with these (source, target) pairs whose sources the model has read, and the target nodes."""
    tree = Tree(sum(len(source) + len(target) + 48 for source, target in pairs), len(pairs))
    sources, targets = tree.add(range(len(pairs)), *zip(*pairs, strict=True))
    model.encode(tree, sources)
    return tree, targets


def translate(scheduler, sources, start=(0,), max_tokens=None, **options):
    """The best hypothesis of each source."""
    scheduler.submit(
        Job(i, ids, start, SearchOptions(**options), max_tokens) for i, ids in enumerate(sources)
    )
    return [result.hypotheses[0] for result in sorted(scheduler.drain(), key=lambda result: result.id)]


def everything(model, tree, nodes):
    """The top words, every word's score and the attention."""
    words = np.tile(np.arange(model.architecture.decoder.vocabulary, dtype=np.int32), (nodes.size, 1))
    return model.score(tree, nodes, Query(np.full(nodes.size, 5, np.int32), words, attention=True))


def assert_close(found, expected, tolerance):
    np.testing.assert_allclose(found.named, expected.named, atol=tolerance)
    np.testing.assert_allclose(found.log_probabilities, expected.log_probabilities, atol=tolerance)
    np.testing.assert_allclose(np.take_along_axis(found.named, found.words, 1), found.log_probabilities)
    np.testing.assert_allclose(found.attention, expected.attention, atol=tolerance)
    np.testing.assert_allclose(found.attention.sum(1), 1, atol=1e-4)


def one_by_one(scheduler, jobs):
    """Their results, and how many steps they took."""
    results, steps = [], 0
    for job in jobs:
        scheduler.submit([job])
        while scheduler.busy:
            results, steps = results + scheduler.step().results, steps + 1
    assert scheduler.cells_in_use == 0
    return results, steps
