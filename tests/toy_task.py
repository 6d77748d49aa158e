"""A task that a tiny model learns within seconds."""

import numpy as np
import torch

from dragoman_engine.backends.torch.backend import TorchBackend, as_tensors
from dragoman_engine.families import read_architecture, read_weights
from dragoman_engine.jobs import Job, SearchOptions
from dragoman_engine.scheduler import Scheduler
from dragoman_engine.transformer import Transformer
from tests.models import encoded, translate
from tests.tiny_models import make_marian

START, END = 1, 0


def toy_pairs(count, seed):
    """The task: write the source's words backwards, each as another word."""
    random = np.random.default_rng(seed)
    sources = [random.choice(np.arange(2, 14), random.integers(2, 6), replace=False) for _ in range(count)]
    return [([*source.tolist(), END], (source[::-1] + 20).tolist()) for source in sources]


def toy_jobs():
    return [Job(i, source, [START], SearchOptions(1)) for i, (source, _) in enumerate(toy_pairs(300, seed=1))]


def train(folder):
    """Makes a checkpoint, and returns its architecture and weights that have learnt the task."""
    make_marian(folder, encoder_layers=2, scale_embedding=True)
    architecture, weights = read_architecture(folder), read_weights(folder)
    copies = {id(array): array.copy() for array in weights.values()}
    weights = {name: copies[id(array)] for name, array in weights.items()}
    tensors = as_tensors(weights)
    learned = {id(t): t.requires_grad_() for name, t in tensors.items() if not name.endswith("positions")}
    optimiser, steps = torch.optim.Adam(learned.values(), betas=(0.9, 0.98)), 500
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, total_steps=steps, cycle_momentum=False)
    for step in range(steps):
        pairs = toy_pairs(32, seed=100 + step)
        backend = TorchBackend(architecture, tensors, cells=32 * 16)
        backend.threads, model = 1, Transformer(architecture, backend)
        states = model.decode(*encoded(model, [(source, [START, *target]) for source, target in pairs]))
        wanted = torch.tensor([token for _, target in pairs for token in (*target, END)])
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(backend.logits(states), wanted).backward()
        torch.nn.utils.clip_grad_norm_(learned.values(), 1)
        optimiser.step()
        schedule.step()
    return architecture, weights


def accuracy(model, beam_size=4):
    sources, targets = zip(*toy_pairs(200, seed=2), strict=True)
    found = translate(Scheduler(model), sources, [START], beam_size=beam_size)
    return np.mean([hypothesis.tokens == target for hypothesis, target in zip(found, targets, strict=True)])
