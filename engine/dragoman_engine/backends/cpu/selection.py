"""Vocabulary selection: a low-rank screen that finds the few words worth an exact score.

The screen is the best approximation of the output layer on the model's own decoder states. The margin
below its best score, within which words are scored exactly, is what it needs on states that it was not
fitted to. Where that leaves too many words to save time, there is no selection.

A student's screen leaves out the words that its teacher only ever copied from the source, since the source's
words are scored anyway.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...architecture import Architecture, Floats, Ints
from . import quantise
from .calibration import apply
from .layout import padded
from .packed import PackedModel
from .quantise import Matrix
from .records import Array, chunks

RANKS = (64, 128, 192, 256, 384)
OPTIMISM = 3  # standard deviations of its own error that the screen adds to each word
SAFETY = 1.2  # the margin, relative to the largest that the held-out states needed
LEAST_MARGIN = 6.0  # keeps the softmax's normaliser and a beam's alternatives
RESCORING_COST = 12  # of one multiplication with a table row from memory, relative to one in the screen
WORTHWHILE = 0.8  # the most that selection may cost, relative to the whole layer
LEAST_DEMAND = 0.01  # for a usual word: the sum of its probabilities in all that the teacher translated
MOST_RARITIES = 0.003  # of tokens whose word came up only once, which foretells the share of new words


def usual_words(demand: Floats | None) -> Ints | None:
    """Whole blocks of the most wanted words. None unless the teacher's text was long enough to tell."""
    if demand is None or np.count_nonzero(demand.round() == 1) >= MOST_RARITIES * demand.sum():
        return None
    count = padded(int(np.count_nonzero(demand >= LEAST_DEMAND)))
    return (
        np.sort(np.argsort(-demand, kind="stable")[:count]).astype(np.int32) if count < demand.size else None
    )


def with_selection(
    architecture: Architecture,
    model: PackedModel,
    weight: Floats,
    bias: Floats,
    fit: Floats,
    held_out: Floats,
    usual: Ints | None = None,
) -> PackedModel:
    """`weight` and `bias` are the output layer's; `fit` and `held_out` are decoder states."""
    whole = weight, bias
    if usual is not None:
        weight, bias = weight[usual], bias[usual]
    best_words = np.concatenate(
        [(held_out[chunk] @ weight.T + bias).argmax(1) for chunk in chunks(len(held_out), len(weight))]
    )
    chosen, least_cost = model, WORTHWHILE * whole[0].size
    for projection, screen in _screens(architecture, weight, bias, fit):
        if (rank := screen.gain.size) * len(weight) >= least_cost:
            break
        margin, words = _try(architecture, screen, apply(architecture, projection, held_out), best_words)
        cost = rank * len(weight) + RESCORING_COST * words * weight.shape[1]
        if cost < least_cost:
            layers = {"selection.projection": projection, "selection.screen": screen}
            report = model.report | {
                "selection": {"rank": rank, "words_screened": len(weight), "words_rescored": round(words)}
            }
            chosen = replace(model, matrices=model.matrices | layers, margin=margin, report=report)
            least_cost = cost
    if chosen is model:
        return model
    table = quantise.rows(*whole, model.matrices["output"].bits, fit)
    tensors = model.tensors | ({} if usual is None else {"selection.words": usual})
    return replace(chosen, matrices=chosen.matrices | {"selection.table": table}, tensors=tensors)


def _try(
    architecture: Architecture, screen: Matrix, inputs: Floats, best_words: Array
) -> tuple[float, float]:
    """The margin that a screen needs to keep the best words, and the mean number of words within it."""

    def shortfalls(chunk: slice) -> Floats:
        rough = apply(architecture, screen, inputs[chunk])
        return np.subtract(rough.max(1, keepdims=True), rough, out=rough)

    parts = chunks(len(inputs), screen.bias.size)
    needed = max(np.take_along_axis(shortfalls(chunk), best_words[chunk, None], 1).max() for chunk in parts)
    margin = max(SAFETY * float(needed), LEAST_MARGIN)
    return margin, float(np.mean([(shortfalls(chunk) < margin).sum(1).mean() for chunk in parts[::3]]))


def _screens(
    architecture: Architecture, weight: Floats, bias: Floats, states: Floats
) -> Iterator[tuple[Matrix, Matrix]]:
    """A projection of the state and a screen over it for each rank, lowest first."""
    mean = states.mean(0)
    variances, axes = np.linalg.eigh(np.cov(states, rowvar=False))
    # Directions that the sample hardly visits may matter on other text.
    spread = np.sqrt(
        np.maximum(variances, 0) + 0.02 * np.median(variances[variances > 1e-9 * variances.max()])
    )
    whiten = axes * spread
    basis = np.linalg.eigh(whiten.T @ (weight.T @ weight) @ whiten)[1][:, ::-1]
    project = ((axes / spread) @ basis).T.astype(np.float32)
    expand = weight @ (whiten @ basis).astype(np.float32)
    for rank in (rank for rank in RANKS if rank < weight.shape[1]):
        projection = quantise.dense(project[:rank], -project[:rank] @ mean, 8, states)
        projected = apply(architecture, projection, states)
        error = np.sqrt(np.einsum("ij,ij->i", expand[:, rank:], expand[:, rank:]))
        hopeful_bias = bias + weight @ mean + OPTIMISM * error
        yield projection, quantise.dense(expand[:, :rank], hopeful_bias, 8, projected)
