"""The tokens of all running sentences, as one tree that the search and the model share.

A node is a token that follows its parent. Its number is also the cache cell that holds its keys and
values, so beams share their ancestors instead of copying them. Several tokens in one step are a chain
of new nodes, and rolling back is growing from an older one. Nodes are handed out in pages, which a
sentence keeps until it leaves.
"""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .architecture import Ints
from .jit import entry, inlined

Records = NDArray[Any]

PAGE = 16
NONE = -1
# `source` is the last node of the sentence's source. A node's path ends in `streak` consecutive numbers.
NODE = np.dtype([(name, np.int32) for name in ("token", "parent", "position", "source", "streak")])
# A row sees paths[own : own + own_length] of its own side, and likewise of the source.
ROW = np.dtype(
    [
        (name, np.int32)
        for name in ("token", "position", "cell", "own", "own_length", "source", "source_length")
    ]
)


class Rows(NamedTuple):
    """The input of one pass through a stack. A sentence's rows are neighbours."""

    table: Records  # of ROW
    paths: Ints  # runs of cells, each in order of position


class Tree:
    def __init__(self, capacity: int, slots: int) -> None:
        pages = pages_for(capacity)
        # Each page names the next in its stack: a slot's, or that of the free ones, whose top comes last.
        self.links = np.array([*range(1, pages), NONE, 0], np.int32)
        self.cursors = np.zeros(slots, np.int32)  # each slot's next node
        self.nodes = np.zeros(pages * PAGE, NODE)

    def add(
        self, slots: Iterable[int], sources: Sequence[Sequence[int]], targets: Sequence[Sequence[int]]
    ) -> tuple[Ints, Ints]:
        """Give each slot a source and the beginning of its target. Returns all their nodes, by side."""
        packed = *_packed(sources), *_packed(targets)
        return _add(self.nodes, self.links, self.cursors, np.fromiter(slots, np.int32), *packed)

    def extend(self, slot: int, parent: int, tokens: Sequence[int]) -> Ints:
        added = np.array(tokens, np.int32)
        _chain(self.nodes, self.links, self.cursors, slot, int(parent), added)
        return added

    def release(self, slots: Sequence[int]) -> None:
        _release(self.links, self.cursors, np.array(slots, np.int32))

    def held_pages(self) -> Ints:
        return _held_pages(self.links, self.cursors)

    def tokens(self, node: int) -> list[int]:
        """The tokens from the root up to and including a node."""
        path = np.empty(self.nodes[node]["position"] + 1, np.int32)
        _write_path(self.nodes, int(node), path, 0)
        return self.nodes["token"][path].tolist()

    def encoder_rows(self, nodes: Ints) -> Rows:
        """Rows that see their whole source."""
        return Rows(*_rows(self.nodes, nodes, False))

    def decoder_rows(self, nodes: Ints) -> Rows:
        """Rows that see themselves, their ancestors and their source."""
        return Rows(*_rows(self.nodes, nodes, True))

    def whole_rows(self, wholes: Sequence[Ints]) -> Rows:
        """Chains of nodes. Each but the first of a chain sees all of it, and so later tokens too."""
        rows, sizes = self.decoder_rows(np.concatenate(wholes)), [len(whole) for whole in wholes]
        ends = np.cumsum(sizes)
        seen_as = (ends - 1).repeat(sizes)
        seen_as[ends - sizes] = ends - sizes
        for name in "own", "own_length":
            rows.table[name] = rows.table[name][seen_as]
        return rows


def pages_for(nodes: int) -> int:
    return -(-nodes // PAGE)


def _packed(runs: Sequence[Sequence[int]]) -> tuple[Ints, Ints]:
    """All the runs' tokens, and where each run ends."""
    ends = np.cumsum([len(run) for run in runs])
    return np.fromiter(chain.from_iterable(runs), np.int32, ends[-1]), ends


@entry
def grow(nodes: Records, links: Ints, cursors: Ints, slot: int, parent: int, token: int) -> int:
    """Add one node and return it."""
    if cursors[slot] % PAGE == 0:
        page = links[-1]  # the latest that was freed, so that a light load touches little memory
        if page == NONE:
            raise MemoryError("The token tree is full.")
        links[-1], links[page], cursors[slot] = links[page], _top_page(cursors[slot]), page * PAGE
    index = cursors[slot]
    cursors[slot] += 1
    node = nodes[index]
    node.token, node.parent, node.position, node.streak = token, parent, 0, 1
    if parent != NONE:
        node.position, node.source = nodes[parent].position + 1, nodes[parent].source
        node.streak += nodes[parent].streak if parent == index - 1 else 0
    return index


@inlined
def _top_page(cursor: int) -> int:
    """NONE if the slot is empty."""
    return (cursor - 1) // PAGE


@entry
def _chain(nodes: Records, links: Ints, cursors: Ints, slot: int, parent: int, run: Ints) -> None:
    """Turns a run of tokens into their nodes."""
    for i in range(run.size):
        run[i] = parent = grow(nodes, links, cursors, slot, parent, run[i])


@entry
def _add(
    nodes: Records,
    links: Ints,
    cursors: Ints,
    slots: Ints,
    sources: Ints,
    source_ends: Ints,
    targets: Ints,
    target_ends: Ints,
) -> tuple[Ints, Ints]:
    for i, slot in enumerate(slots):
        source = sources[source_ends[i - 1] if i else 0 : source_ends[i]]
        for run in source, targets[target_ends[i - 1] if i else 0 : target_ends[i]]:
            _chain(nodes, links, cursors, slot, NONE, run)
            for node in run:
                nodes[node].source = source[-1]
    return sources, targets


@entry
def _release(links: Ints, cursors: Ints, slots: Ints) -> None:
    for slot in slots:
        page, cursors[slot] = _top_page(cursors[slot]), 0
        while page != NONE:
            below = links[page]
            links[page], links[-1], page = links[-1], page, below


@entry
def _held_pages(links: Ints, cursors: Ints) -> Ints:
    held, count = np.empty(links.size, np.int32), 0
    for cursor in cursors:
        page = _top_page(cursor)
        while page != NONE:
            held[count], count, page = page, count + 1, links[page]
    return held[:count]


@entry
def _write_path(nodes: Records, last: int, paths: Ints, start: int) -> int:
    """Write the nodes that lead to `last` at `start`, and return how many they are."""
    length = nodes[last].position + 1
    end = start + length
    while end > start:
        streak = nodes[last].streak
        if streak == 1:  # usual among beams
            paths[end - 1], end, last = last, end - 1, nodes[last].parent
            continue
        first, end = last + 1 - streak, end - streak
        for i in range(streak):
            paths[np.uint64(end + i)] = first + i  # unsigned, or the check for a negative index bars SIMD
        last = nodes[first].parent
    return length


@entry
def _rows(nodes: Records, chosen: Ints, causal: bool) -> tuple[Records, Ints]:
    own_total = source_total = 0
    for cell in chosen:
        own_total += nodes[cell].position + 1 if causal else 0
        source_total += nodes[nodes[cell].source].position + 1
    table, paths = np.empty(chosen.size, ROW), np.empty(own_total + source_total, np.int32)
    own, source, source_length, last_source = 0, own_total, 0, NONE
    for i, cell in enumerate(chosen):
        node, row = nodes[cell], table[i]
        if node.source != last_source:
            source, last_source = source + source_length, node.source
            source_length = _write_path(nodes, last_source, paths, source)
        row.token, row.position, row.cell = node.token, node.position, cell
        row.source, row.source_length = source, source_length
        if causal:
            row.own, row.own_length = own, _write_path(nodes, cell, paths, own)
            own += row.own_length
        else:
            row.own, row.own_length = source, source_length
    return table, paths[: source + source_length]
