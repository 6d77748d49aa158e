"""Non-autoregressive search: all the words of a translation at once, and then again the least confident.

The encoder predicts each source token's fertility. Their sum is the length, and where a word is not yet known
the decoder reads a source token, copied as often as its fertility says. As ever, a row predicts the token
after its own, but here it sees the whole translation.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ..architecture import Architecture, Floats, Ints
from ..jobs import Hypothesis, Job
from ..tree import Tree
from .scorer import Query, Scores

_SURE = math.log(0.5)
_MOST_READINGS = 32  # lengths times iterations, since other work waits for all of them
_LENGTH_ERROR = 0.08  # of the predicted length, as a standard deviation


class Writer(Protocol):
    architecture: Architecture

    def score_wholes(self, tree: Tree, wholes: Sequence[Ints], query: Query) -> Scores: ...


class Sentence(NamedTuple):
    job: Job
    start: int  # its last start node
    max_tokens: int
    fertilities: Floats


class Written(NamedTuple):
    hypotheses: list[Hypothesis]  # none if the translation would be too long
    hurried: bool  # a time limit took some iterations away


def applies(job: Job) -> bool:
    """Other jobs are searched word by word, which these models have learnt too."""
    return bool(job.options.iterations and job.is_free and job.options.groups == 1)


def copies(source: Sequence[int], fertilities: Floats, length: int, vocabulary: int) -> Ints:
    """Source tokens in proportion to their fertilities. For another vocabulary, a fixed token for each."""
    ends = np.cumsum(np.maximum(fertilities, 1e-3))
    places = np.searchsorted(ends, (np.arange(length) + 0.5) * ends[-1] / max(length, 1))
    return np.array(source, np.int32)[places] % vocabulary


@dataclass
class _Candidate:
    """A translation of one length."""

    slot: int
    job: Job
    prior: float  # the log-probability of its length, up to a constant
    nodes: Ints  # the last start node, and one for each token
    copied: Ints
    tokens: Ints
    scores: Floats
    unknown: NDArray[np.bool_]
    attention: Floats | None = None

    def note(self, answer: Scores, first: int, forbidden: Sequence[int]) -> None:
        rows = np.arange(first, first + self.tokens.size)
        best = np.isin(answer.words[rows], forbidden).argmin(1)
        self.tokens[self.unknown] = answer.words[rows, best][self.unknown]
        self.scores[self.unknown] = answer.log_probabilities[rows, best][self.unknown]
        if self.job.align and answer.attention is not None:
            self.attention = answer.attention[rows, : len(self.job.source)]

    def doubt(self, share: float) -> None:
        self.unknown[:] = False
        self.unknown[np.argsort(self.scores, kind="stable")[: max(1, int(share * self.tokens.size))]] = True

    def hypothesis(self) -> Hypothesis:
        """Neighbours that decide apart often write the same word. It stays twice if both are sure of it."""
        sure = np.minimum(self.scores[1:], self.scores[:-1]) > _SURE
        kept = np.append(True, (self.tokens[1:] != self.tokens[:-1]) | sure)
        total = float(self.scores.sum())
        attention = None if self.attention is None else self.attention[kept].astype(np.float16)
        return Hypothesis(
            self.tokens[kept].tolist(), (total + self.prior) / self.tokens.size, attention, total
        )


def write(
    model: Writer, tree: Tree, sentences: Mapping[int, Sentence], most_rows: int, clock: Callable[[], float]
) -> dict[int, Written]:
    """By slot. Each place in a job's beam is a length to try."""
    architecture = model.architecture
    candidates = [
        each for slot in sentences for each in _candidates(architecture, tree, slot, sentences[slot])
    ]
    wanted = {
        slot: min(job.options.iterations, architecture.iterations, _MOST_READINGS // job.options.beam_size)
        for slot, (job, *_) in sentences.items()
    }
    planned, done, began = dict(wanted), 0, clock()
    while active := [each for each in candidates if done < planned[each.slot]]:
        for group in _passes(active, most_rows):
            _predict(model, tree, group)
        done, now = done + 1, clock()
        for slot, sentence in sentences.items():
            if sentence.job.due is not None and done < planned[slot]:
                affordable = (sentence.job.due - now) * done / max(now - began, 1e-9)
                planned[slot] = int(min(planned[slot], done + max(affordable, 0)))
        for candidate in active:
            candidate.doubt(1 - done / planned[candidate.slot])

    found: dict[int, list[Hypothesis]] = {slot: [] for slot in sentences}
    for candidate in candidates:
        found[candidate.slot].append(candidate.hypothesis())
    return {
        slot: Written(
            sorted(own, key=lambda each: -each.score)[: sentences[slot].job.options.hypotheses],
            planned[slot] < wanted[slot],
        )
        for slot, own in found.items()
    }


def _candidates(
    architecture: Architecture, tree: Tree, slot: int, sentence: Sentence
) -> Iterator[_Candidate]:
    job, fertilities = sentence.job, sentence.fertilities
    likeliest = max(float(fertilities.sum()), job.min_tokens, 1)
    allowed = range(max(job.min_tokens, 1), sentence.max_tokens if likeliest < sentence.max_tokens else 0)
    for length in sorted(allowed, key=lambda each: abs(each - likeliest))[: job.options.beam_size]:
        copied = copies(job.source, fertilities, length, architecture.decoder.vocabulary)
        nodes = np.append(np.int32(sentence.start), tree.extend(slot, sentence.start, copied.tolist()))
        prior = -0.5 * ((length / likeliest - 1) / _LENGTH_ERROR) ** 2
        yield _Candidate(
            slot,
            job,
            prior,
            nodes,
            copied,
            copied.copy(),
            np.zeros(length, np.float32),
            np.ones(length, bool),
        )


def _passes(candidates: list[_Candidate], most_rows: int) -> Iterator[list[_Candidate]]:
    first = rows = 0
    for index, candidate in enumerate(candidates):
        if rows and rows + candidate.nodes.size > most_rows:
            yield candidates[first:index]
            first, rows = index, 0
        rows += candidate.nodes.size
    yield candidates[first:]


def _predict(model: Writer, tree: Tree, candidates: list[_Candidate]) -> None:
    architecture = model.architecture
    forbidden = [
        [architecture.end_token, *architecture.banned_tokens, *each.job.banned] for each in candidates
    ]
    for each in candidates:
        tree.nodes["token"][each.nodes[1:]] = np.where(each.unknown, each.copied, each.tokens)
    wholes = [each.nodes for each in candidates]
    top = np.full(sum(map(len, wholes)), max(map(len, forbidden)) + 1, np.int32)
    answer = model.score_wholes(tree, wholes, Query(top, None, any(c.job.align for c in candidates)))
    first = 0
    for each, words in zip(candidates, forbidden, strict=True):
        each.note(answer, first, words)
        first += each.nodes.size
