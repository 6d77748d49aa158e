"""From the output layer's scores to the likeliest words and their log-probabilities."""

import numpy as np

from ...architecture import Floats, Ints
from ...jit import entry, inlined, kernel
from ...search.state import insert_sorted
from ...tree import Records
from .records import layout
from .simd import (
    BLOCK,
    LINE,
    Pointer,
    Record,
    at,
    exp,
    filled,
    floats,
    fma,
    int8s,
    int16s,
    int32s,
    lanes_above,
    largest,
    list_above,
    load,
    lowest_bit,
    maximum,
    prefetch,
    store,
    total,
)

# With a `table`, the `scores` are rough, and the words within `margin` of the best are scored again from
# `states`: (state * gain + shift) @ table[word] * scales[word] + bias[word]. `tokens` is each cell's token,
# and `rescored` counts the words scored again. `usual`, unless it is 0, has the word of each rough score.
WORDS = layout(
    *("scores", "stride", "columns", "vocabulary", "states", "states_stride", "width", "tokens", "rescored"),
    *("table", "bits", "gain", "shift", "scales", "bias", "state", "peaks", "blocks", "candidates", "exact"),
    *("usual", "listed"),
    reals=("margin",),
)
_LOOKAHEAD = 8  # table rows fetched ahead


@entry
def pick(
    arguments: Records,
    rows: Records,
    paths: Ints,
    first: int,
    count: int,
    top: Ints,
    named: Ints,
    words: Ints,
    log_probabilities: Floats,
    named_scores: Floats,
) -> None:
    """Fill in the last three arrays for `count` rows from `first` on."""
    op = arguments[0]
    for i in range(first, first + count):
        row = scores = at(floats(op.scores), (i - first) * op.stride)
        size, wanted = op.columns, max(top[i], 1)
        if op.table:
            size = _select(op, row, min(wanted, op.vocabulary))
            size = _add_source(op, paths[rows[i].source : rows[i].source + rows[i].source_length], size)
            scores = _rescore(op, at(floats(op.states), (i - first) * op.states_stride), size)
            op.rescored += size

        found = _best(scores, size, wanted, words[i], log_probabilities[i])
        normaliser = _log_sum(scores, size, log_probabilities[i, 0])
        for k in range(found):
            log_probabilities[i, k] -= normaliser
            if op.table:
                words[i, k] = int32s(op.candidates)[words[i, k]]
        for k in range(found, words.shape[1]):
            words[i, k], log_probabilities[i, k] = 0, -np.inf
        # Named words are not candidates, or how a batch pads their lists would move the normaliser.
        for k, word in enumerate(named[i]):
            named_scores[i, k] = -np.inf
            if found and 0 <= word < op.vocabulary:
                named_scores[i, k] = (_exact(op, word) if op.table else row[word]) - normaliser


@kernel
def _find_peaks(op: Record, rough: Pointer) -> np.float32:
    """Note the best score of each block, and return the best of all."""
    peaks, blocks, best = floats(op.peaks), op.columns // BLOCK, filled(-np.inf, BLOCK)
    for block in range(blocks):
        peaks[block] = largest(load(rough, block * BLOCK))
    store(peaks, blocks, best)
    for block in range(0, blocks, BLOCK):
        best = maximum(load(peaks, block), best)
    return largest(best)


@kernel
def _select(op: Record, rough: Pointer, least: int) -> int:
    """List the words near the best, widening the margin until they are enough. Returns how many."""
    blocks, candidates, margin = int32s(op.blocks), int32s(op.candidates), op.margin
    best = _find_peaks(op, rough)
    while True:
        count = 0
        for k in range(list_above(floats(op.peaks), 0, op.columns // BLOCK, best - margin, blocks)):
            start = blocks[k] * BLOCK
            count += list_above(rough, start, start + BLOCK, best - margin, at(candidates, count))
        if count >= least or margin > 1e6:  # scores that are not numbers never get enough
            return count
        margin += np.float32(0.25) * margin


@kernel
def _add_source(op: Record, cells: Ints, count: int) -> int:
    """Copied names are what an approximation misses most, so the source's words always take part."""
    candidates, listed = int32s(op.candidates), int8s(op.listed)
    for k in range(count):
        if op.usual:
            candidates[k] = int32s(op.usual)[candidates[k]]
        listed[candidates[k]] = 1
    for cell in cells:
        word = int32s(op.tokens)[cell]
        if word < op.vocabulary and not listed[word]:
            listed[word], candidates[count] = 1, word
            count += 1
    for k in range(count):
        listed[candidates[k]] = 0
    return count


@kernel
def _rescore(op: Record, state: Pointer, count: int) -> Pointer:
    """The candidates' exact scores, padded to whole blocks."""
    candidates, exact = int32s(op.candidates), floats(op.exact)
    for j in range(0, op.width, BLOCK):
        store(floats(op.state), j, fma(load(state, j), load(floats(op.gain), j), load(floats(op.shift), j)))
    row_bytes = op.width * op.bits // 8
    for k in range(-_LOOKAHEAD, count):
        if k + _LOOKAHEAD < count:
            for offset in range(0, row_bytes, LINE):
                prefetch(int8s(op.table), candidates[k + _LOOKAHEAD] * row_bytes + offset)
        if k >= 0:
            exact[k] = _exact(op, candidates[k])
    store(exact, count, filled(-np.inf, BLOCK))
    return exact


@inlined
def _exact(op: Record, word: int) -> np.float32:
    """A word's score for the state that `_rescore` saw last."""
    x, row = floats(op.state), op.table + word * (op.width * op.bits // 8)
    product = _dot(x, int8s(row), op.width) if op.bits == 8 else _dot(x, int16s(row), op.width)
    return product * floats(op.scales)[word] + floats(op.bias)[word]


@inlined
def _dot(left: Pointer, right: Pointer, width: int) -> np.float32:
    products = filled(0, BLOCK)
    for j in range(0, width, BLOCK):
        products = fma(load(left, j), load(right, j), products)
    return total(products)


@kernel
def _best(scores: Pointer, size: int, most: int, indices: Ints, values: Floats) -> int:
    found, floor = 0, np.float32(-np.inf)
    for block in range(0, size, BLOCK):
        above = lanes_above(load(scores, block), floor)
        while above:
            j = block + lowest_bit(above)
            above &= above - 1
            if scores[j] > floor:
                found = insert_sorted(indices, values, found, most, j, scores[j])
                floor = values[most - 1] if found == most else floor
    return found


@inlined
def _log_sum(scores: Pointer, size: int, best: np.float32) -> np.float32:
    mass = filled(0, BLOCK)
    for j in range(0, size, BLOCK):
        mass = mass + exp(load(scores, j) - best)
    return best + np.log(total(mass))
