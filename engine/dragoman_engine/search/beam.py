"""Beam search over many sentences at once, each with its own options. Greedy search is a beam of one."""

import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..architecture import Ints
from ..jobs import Hypothesis, Job
from ..tree import PAGE, Tree
from . import attention
from .candidates import frontier
from .results import best_ended
from .scorer import Query, Scorer, Scores
from .state import RESET_BYTES, SENTENCE, blank_sentence
from .steps import advance

_NO_WORDS, _NO_SCORES = np.zeros((0, 0), np.int32), np.zeros((0, 0), np.float32)


class BeamSearch:
    cells_per_token = 1  # the most that it takes, unless its beam is wider

    def __init__(self, scorer: Scorer, tree: Tree, end_token: int, banned_tokens: Sequence[int] = ()) -> None:
        self._scorer, self._tree, self._end_token, self._banned = scorer, tree, end_token, banned_tokens
        self._sentences = np.zeros(tree.cursors.size, SENTENCE)
        self._bytes = self._sentences.view(np.uint8).reshape(tree.cursors.size, -1)
        self._totals = np.zeros(tree.nodes.size, np.float32)  # ended hypotheses' log-probabilities, by node
        self._attended = np.zeros((tree.nodes.size, 0), np.float32)  # widens when a job needs it

    def begin(self, slots: Ints, starts: Ints, jobs: Sequence[Job], max_tokens: Sequence[int]) -> None:
        """Search on from each job's last start node. The scorer has read those before it."""
        sentences = self._sentences
        blanks = b"".join([blank_sentence(job.options, (*self._banned, *job.banned)) for job in jobs])
        self._bytes[slots, :RESET_BYTES] = np.frombuffer(blanks, np.uint8).reshape(-1, RESET_BYTES)
        sentences["start_length"][slots] = self._tree.nodes["position"][starts] + 1
        sentences["live_nodes"][slots, 0], sentences["max_tokens"][slots] = starts, max_tokens
        sentences["min_tokens"][slots] = [job.min_tokens for job in jobs]
        for slot, job in zip(slots.tolist(), jobs, strict=True):
            if job.phrases or job.prefix or job.choices:
                _constrain(sentences[slot], job)
            if job.options.temperature:  # or all sentences would be nudged towards the same words
                sentences["seed"][slot] ^= zlib.crc32(np.array(job.source, "<i4").tobytes()) >> 1
            if job.align or job.options.coverage_penalty:
                sentences["attends"][slot], sentences["source_length"][slot] = True, len(job.source)
                self._make_room(len(job.source))

    def step(self, slots: Ints) -> tuple[int, list[int]]:
        """Extend these sentences by a token. Returns how many rows that took, and the slots now done."""
        nodes, query = self.plan(slots)
        return nodes.size, self.advance(slots, query, self._scorer.score(self._tree, nodes, query))

    def plan(self, slots: Ints) -> tuple[Ints, Query]:
        """The first half of a step: what to ask the scorer."""
        nodes, top, named, attends = frontier(self._sentences, self._tree.nodes, slots, self._end_token)
        return nodes, Query(top, named if named.size else None, attends)

    def advance(self, slots: Ints, query: Query, scores: Scores) -> list[int]:
        """The second half. Other slots may take steps in between."""
        tree = self._tree
        if scores.attention is not None:
            attention.accumulate(self._sentences, slots, tree.nodes, scores.attention, self._attended)
        named = (_NO_WORDS, _NO_SCORES) if query.named is None else (query.named, scores.named)
        scored = query.top, scores.words, scores.log_probabilities, *named
        kept = tree.nodes, tree.links, tree.cursors, self._attended, self._totals
        return advance(self._sentences, slots, *scored, self._end_token, *kept).tolist()

    def narrow(self, slots: Sequence[int], widths: Sequence[int]) -> None:
        """Sets how much of its beam each sentence may use from the next step on."""
        self._sentences["width"][slots] = widths

    def narrowest(self, slot: int) -> int:
        return int(self._sentences[slot]["narrowest"])

    def lengths(self, slots: Sequence[int]) -> list[int]:
        """How many tokens each sentence has so far."""
        nodes, starts = self._sentences["live_nodes"][slots, 0], self._sentences["start_length"][slots]
        return (self._tree.nodes["position"][nodes] + 1 - starts).tolist()

    def hypotheses(self, slots: Sequence[int], jobs: Sequence[Job]) -> list[tuple[list[Hypothesis], bool]]:
        """For each sentence, the best that ended, and whether the very best was cut off. No other is."""
        nodes, found = self._tree.nodes, list[list[Hypothesis]]([] for _ in jobs)
        cut_off, ended, packed = best_ended(self._sentences, np.array(slots, np.int32), nodes, self._totals)
        tokens = packed.tolist()
        for index, node, first, length, score, total in ended.tolist():
            found[index].append(hypothesis := Hypothesis(tokens[first : first + length], score, None, total))
            if jobs[index].align:
                rows = attention.of_tokens(nodes, node, length, len(jobs[index].source), self._attended)
                hypothesis.attention = rows.astype(np.float16)
        return list(zip(found, cut_off.tolist(), strict=True))

    def _make_room(self, source_length: int) -> None:
        old = self._attended
        if source_length > old.shape[1]:
            self._attended = np.zeros((len(old), max(128, 2 ** (source_length - 1).bit_length())), np.float32)
            held = self._tree.held_pages()[:, None] * PAGE + np.arange(PAGE)  # the rest stays untouched
            self._attended[held, : old.shape[1]] = old[held]


def _constrain(sentence: Any, job: Job) -> None:
    sentence["phrases"] = len(job.phrases)
    for i, phrase in enumerate(job.phrases):
        sentence["phrase_lengths"][i], sentence["phrase_words"][i, : len(phrase)] = len(phrase), phrase
    if forced := [*job.prefix, *(choice.token for choice in job.choices)]:
        sentence["prefix"], sentence["choices"] = len(job.prefix), len(job.choices)
        sentence["forced_words"][: len(forced)] = forced
        sentence["choice_states"][: len(job.choices)] = [choice.state for choice in job.choices]
        sentence["choice_next_states"][: len(job.choices)] = [choice.next_state for choice in job.choices]
