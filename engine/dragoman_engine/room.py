"""Jobs wait here until the rows and the cache have room for all that they may come to need."""

import math
from bisect import insort
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from .architecture import Architecture, Stack
from .errors import InvalidRequestError
from .jobs import MAX_BEAM_SIZE, Job
from .limits import BULK_CACHE_SHARE, Limits
from .tree import pages_for

_PATIENCE = 2.0  # seconds after which a job without a time limit is no longer overtaken by those with one


@dataclass(slots=True, eq=False)
class Entry:
    job: Job
    turn: float  # earlier ones go first
    max_tokens: int
    pages: int
    tokens: int  # that its first step reads
    slot: int | None = None  # while it runs
    stays_greedy: bool = False  # its time limit left no more than that for the first word
    started_at: float = 0.0
    encoded_at: float = 0.0

    @classmethod
    def of(cls, job: Job, architecture: Architecture, now: float, least_width: int = 1) -> "Entry":
        """Each token of its translation takes a cell for each place in the beam, or `least_width` cells."""
        _check(job, architecture)
        usual = max(2 * len(job.source) + 20 + len(job.prefix), job.min_tokens + 1)
        max_tokens = min(job.max_tokens or usual, architecture.max_length - len(job.start))
        given, width = sum(map(len, job.given)), max(job.options.beam_size, least_width)
        pages = pages_for(len(job.source) + len(job.start) + (given or width * max_tokens))
        turn = now + _PATIENCE if job.due is None else job.due
        return cls(job, turn, max_tokens, pages, len(job.source) + given)


class Room:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self.urgent: deque[Entry] = deque()
        self.bulk: deque[Entry] = deque()
        self.rows = self.sentences = self._pages = 0  # reserved
        self.most_sentences = math.inf
        self._gathering = False  # bulk jobs wait for room for a full pass, and none has been freed since

    def add(self, entry: Entry) -> None:
        queue, self._gathering = self.urgent if entry.job.urgent else self.bulk, False
        if queue and entry.turn < queue[-1].turn:
            insort(queue, entry, key=lambda each: each.turn)
        else:
            queue.append(entry)

    def admit(self, queue: deque[Entry], most: float = math.inf) -> list[Entry]:
        """Take the jobs of one encoder pass, and reserve what they may need."""
        if not queue or (self._gathering and queue is self.bulk and most == math.inf):
            return []
        urgent, limits = queue is self.urgent, self._limits
        page_limit = pages_for(limits.cells) * (1 if urgent else BULK_CACHE_SHARE)
        row_limit = limits.rows if urgent else limits.bulk_rows
        places = min(self.most_sentences, limits.rows if urgent else limits.bulk_sentences) - self.sentences
        rows, pages, tokens, count = self.rows, self._pages, 0, 0
        for entry in queue:
            tokens, beam_size = tokens + entry.tokens, entry.job.options.beam_size
            if count >= most or (count and tokens > limits.encoder_rows):
                break
            if count >= places or rows + beam_size > row_limit or pages + entry.pages > page_limit:
                if count and not urgent and self.sentences:
                    self._gathering = True
                    return []  # a full pass streams the encoder's weights less often
                break
            rows, pages, count = rows + beam_size, pages + entry.pages, count + 1
        self.rows, self._pages, self.sentences = rows, pages, self.sentences + count
        return [queue.popleft() for _ in range(count)]

    def release(self, entry: Entry) -> None:
        self.rows -= entry.job.options.beam_size
        self._pages -= entry.pages
        self.sentences, self._gathering = self.sentences - 1, False


def _check(job: Job, architecture: Architecture) -> None:
    """The kernels trust their input, so nothing out of range may reach them."""
    longest, decoder = architecture.max_length, architecture.decoder
    _check_tokens("source", job.source, architecture.encoder, 1, longest)
    _check_tokens("start", job.start, decoder, 1, longest - 1)
    if job.prefix or job.choices or job.given or job.phrases:
        for tokens in job.prefix, *([choice.token] for choice in job.choices), *job.given, *job.phrases:
            if tokens:
                _check_tokens("target", tokens, decoder, 0, longest - len(job.start))
    if not 1 <= job.options.beam_size <= MAX_BEAM_SIZE or len(job.given) > MAX_BEAM_SIZE:
        raise InvalidRequestError(f"A job has 1 to {MAX_BEAM_SIZE} hypotheses in its beam, or given.")
    if job.options.groups < 1 or job.options.hypotheses < 1:
        raise InvalidRequestError("A job needs at least one group and one hypothesis.")
    if job.max_tokens is not None and job.max_tokens < 1:
        raise InvalidRequestError("A job's max_tokens must be at least 1.")


def _check_tokens(name: str, tokens: Sequence[int], stack: Stack, least: int, most: int) -> None:
    if not least <= len(tokens) <= most or min(tokens) < 0 or max(tokens) >= stack.vocabulary:
        raise InvalidRequestError(f"A job's {name} takes {least} to {most} ids below {stack.vocabulary}.")
