"""Lets sentences join and leave a running decode, one short step at a time."""

import math
import time
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .architecture import Architecture, Ints
from .drafting import Drafting, DraftingSearch
from .fusion import Fusion
from .jobs import Hypothesis, Job, Outcome, Progress, Result
from .limits import Limits, cpu_limits
from .pacing import Pacer, Timed
from .room import Entry, Room
from .search import parallel
from .search.beam import BeamSearch
from .search.blocks import BlockSearch
from .search.given import score_given
from .search.mirror import mirrored, mirrored_job
from .search.scorer import Query, Scores
from .transformer import Transformer
from .tree import PAGE, Tree

URGENT_LEAD = 0.08  # seconds for which urgent work may keep other work waiting
URGENT_TIME_RATIO = 4  # after that, it gets this much time for each unit that other work gets
_FREE, _BULK, _URGENT = range(3)

Model = Transformer[Any] | Fusion | Drafting


def cells_needed(architecture: Architecture) -> int:
    """The size of the cache on a CPU."""
    return cpu_limits(architecture).cells


def rows_needed(architecture: Architecture) -> int:
    """The most rows of a pass on a CPU."""
    return cpu_limits(architecture).pass_rows(architecture)


def limits_of(model: Model) -> Limits:
    return model.device.limits if model.device else cpu_limits(model.architecture)


def _search_for(model: Model, tree: Tree) -> BeamSearch:
    architecture = model.architecture
    if isinstance(model, Drafting):
        return DraftingSearch(model, tree)
    if isinstance(model, Transformer) and architecture.block > 1:
        return BlockSearch(model, tree, architecture)
    return BeamSearch(model, tree, architecture.end_token, architecture.banned_tokens)


def _where(chosen: NDArray[np.bool_]) -> Ints:
    return chosen.nonzero()[0].astype(np.int32)


class _Flight(NamedTuple):
    """A step that the device is still scoring. Dropping it changes nothing."""

    slots: Ints
    query: Query
    scores: Callable[[], Scores]


class Scheduler:
    def __init__(
        self,
        model: Model,
        clock: Callable[[], float] = time.monotonic,
        limits: Limits | None = None,
    ) -> None:
        self.model, self._clock = model, clock
        self._limits = limits = limits or limits_of(model)
        self._out_of_memory = model.device.out_of_memory if model.device else ()
        self._tree = Tree(limits.cells, limits.rows)
        self._search = _search_for(model, self._tree)
        self._writer = model if isinstance(model, Transformer) and model.architecture.iterations else None
        # Overlapped halves bypass the search's own step.
        self._overlap_from = limits.overlap_from if type(self._search) is BeamSearch else math.inf
        self.pacer = Pacer(limits.bulk_sentences)
        self._room = Room(limits)
        self._running: dict[int, Entry] = {}  # by slot
        self._ranks = np.full(limits.rows, _FREE, np.int8)  # a step picks its slots without a Python loop
        self._timed: dict[Entry, float] = {}  # running or waiting, with when each is due
        self._free_slots = list(range(limits.rows))
        self._urgent_running = 0
        self._next_deadline, self._urgent_lead = math.inf, 0.0
        self._flight: _Flight | None = None

    @property
    def busy(self) -> bool:
        return bool(self._running or self._room.urgent or self._room.bulk)

    @property
    def cells_in_use(self) -> int:
        return self._tree.held_pages().size * PAGE

    def submit(self, jobs: Iterable[Job]) -> None:
        now, architecture = self._clock(), self.model.architecture
        jobs = map(mirrored_job, jobs) if architecture.right_to_left else jobs
        entries = [Entry.of(job, architecture, now, self._search.cells_per_token) for job in jobs]
        if not self.busy:
            self._room.most_sentences = math.inf
        for entry in entries:
            self._enqueue(entry)

    def cancel(self, ids: Iterable[int]) -> None:
        cancelled = set(ids)
        self._remove(lambda entry: entry.job.id in cancelled)

    def step(self) -> Progress:
        """One pass through the encoder or the decoder."""
        now, room = self._clock(), self._room
        if now >= self._next_deadline:
            return self._expire(lambda entry: entry.job.deadline is not None and entry.job.deadline <= now)
        may_lead, pressed = self._urgent_lead < URGENT_LEAD, None
        if self._timed:
            timed = self._describe_timed(now)
            if hopeless := {entry for entry, job in timed.items() if self.pacer.hopeless(job)}:
                return self._expire(hopeless.__contains__)
            pressed = self._pace(timed, may_lead)

        try:
            if pressed and (progress := self._step_among(pressed)):
                leads = len(pressed) < len(self._running) + len(room.urgent) + len(room.bulk)
            else:
                has_bulk = bool(room.bulk) or len(self._running) > self._urgent_running
                leads = may_lead and has_bulk and bool(room.urgent or self._urgent_running)
                if admitted := room.admit(room.urgent) or (not leads and room.admit(room.bulk)):
                    progress = self._encode(admitted)
                else:
                    least = _URGENT if leads and self._urgent_running else _BULK
                    progress = self._decode(_where(self._ranks >= least))
        except self._out_of_memory:
            if len(self._running) <= 1:
                raise
            self._start_again_with_half()
            return Progress()

        elapsed = self._clock() - now
        if progress.decoded_rows:
            self.pacer.note_step(progress.decoded_rows, elapsed)
        self._urgent_lead = max(0, self._urgent_lead + elapsed * (1 if leads else -URGENT_TIME_RATIO))
        return progress

    def drain(self) -> list[Result]:
        """Step until all work is done."""
        results = []
        while self.busy:
            results += self.step().results
        return results

    def _describe_timed(self, now: float) -> dict[Entry, Timed]:
        """The jobs with a time limit, earliest first. Urgent ones run first, so they are planned alone."""
        entries = [entry for entry in self._timed if entry.job.urgent] or list(self._timed)
        entries.sort(key=self._timed.__getitem__)
        slots = [entry.slot for entry in entries if entry.slot is not None]
        lengths: dict[int | None, int] = dict(zip(slots, self._search.lengths(slots), strict=True))
        return {
            entry: Timed(
                self._timed[entry] - now,
                (entry.job.deadline or math.inf) - now,
                entry.job.options.beam_size,
                1 if entry.job.given or self._is_parallel(entry.job) else entry.job.expected_tokens,
                lengths.get(entry.slot, 0),
                entry.tokens if entry.slot is None else 0,
            )
            for entry in entries
        }

    def _pace(self, timed: dict[Entry, Timed], may_lead: bool) -> list[Entry]:
        """Narrows the beams that there is no time for. Returns those jobs, if all others are to wait."""
        urgent = next(iter(timed)).job.urgent
        others_wait = may_lead and (urgent or not (self._room.urgent or self._urgent_running))
        other_rows = self._room.rows - sum(job.beam_size for job in timed.values() if not job.unread)
        is_pressed, width = self.pacer.plan(list(timed.values()), other_rows, others_wait)
        pressed = [entry for entry, flag in zip(timed, is_pressed, strict=True) if flag]
        widths = {}
        for (entry, job), is_narrowed in zip(timed.items(), is_pressed, strict=True):
            # Widening only the end of a sentence gains little, and takes time that others need.
            entry.stays_greedy |= is_narrowed and width == 1 and not (job.unread or job.tokens)
            if entry.slot is not None:
                allowed = 1 if entry.stays_greedy else width if is_narrowed else job.beam_size
                # One place alone would go to writing all required phrases at once.
                widths[entry.slot] = min(job.beam_size, max(allowed, 2 if entry.job.phrases else 1))
        self._search.narrow(list(widths), list(widths.values()))
        return pressed if others_wait else []

    def _step_among(self, pressed: list[Entry]) -> Progress | None:
        """None if they all wait for room that other jobs hold."""
        queue = self._room.urgent if pressed[0].job.urgent else self._room.bulk
        waiting = [entry for entry in pressed if entry.slot is None]
        if waiting and (admitted := self._room.admit(queue, most=queue.index(waiting[-1]) + 1)):
            return self._encode(admitted)
        slots = [entry.slot for entry in pressed if entry.slot is not None]
        return self._decode(np.array(slots, np.int32)) if slots else None

    def _encode(self, entries: list[Entry]) -> Progress:
        now, jobs = self._clock(), [entry.job for entry in entries]
        slots = [self._free_slots.pop() for _ in entries]
        for slot, entry in zip(slots, entries, strict=True):
            self._running[slot], entry.slot, entry.started_at = entry, slot, now
            self._urgent_running += entry.job.urgent
        self._ranks[slots] = [_URGENT if job.urgent else _BULK for job in jobs]
        sources, starts = self._tree.add(slots, [job.source for job in jobs], [job.start for job in jobs])
        encoded = self.model.encode(self._tree, sources)
        at_once = [i for i, job in enumerate(jobs) if self._is_parallel(job)] if self._writer else []
        # The next pass would overwrite them.
        fertilities = Transformer.fertilities(encoded) if at_once else np.empty(0, np.float32)
        end_token, rows = self.model.architecture.end_token, self._limits.rows
        ends = np.cumsum([len(job.start) for job in jobs]) - 1
        self._search.begin(np.array(slots), starts[ends], jobs, [entry.max_tokens for entry in entries])
        for first in range(0, starts.size - ends.size, rows):
            self.model.decode(self._tree, np.delete(starts, ends)[first : first + rows])
        encoded_at = self._clock()
        self.pacer.encoder.note(sources.size, encoded_at - now)
        for entry in entries:
            entry.encoded_at = encoded_at

        # These jobs need no further step.
        given = {slots[i]: (job, int(starts[ends[i]])) for i, job in enumerate(jobs) if job.given}
        if not (given or at_once):
            return Progress()
        scored = score_given(self.model, self._tree, given, end_token, rows) if given else {}
        written = {slot: parallel.Written(hypotheses, False) for slot, hypotheses in scored.items()}
        if self._writer and at_once:
            own = np.split(fertilities, np.cumsum([len(job.source) for job in jobs]))
            sentences = {
                slots[i]: parallel.Sentence(jobs[i], int(starts[ends[i]]), entries[i].max_tokens, own[i])
                for i in at_once
            }
            written |= parallel.write(self._writer, self._tree, sentences, rows, self._clock)
        results = []
        for entry, (hypotheses, hurried) in zip(self._release(list(written)), written.values(), strict=True):
            results.append(self._result(entry, "finished" if hypotheses else "length_limit", hypotheses))
            results[-1].skipped_passes = hurried
        return Progress(results)

    def _is_parallel(self, job: Job) -> bool:
        return self._writer is not None and parallel.applies(job)

    def _decode(self, slots: Ints) -> Progress:
        if not slots.size:
            return Progress()
        landing = self._flight
        split = self._room.rows >= self._overlap_from and slots.size == len(self._running) > 1
        if not (split or landing):
            return self._report(*self._search.step(slots))

        # Two halves take turns, so that the device always has the next one to score.
        self._flight, waiting = None, self._ranks > _FREE
        if landing:
            waiting[landing.slots] = False
        if split and waiting.any():
            self._flight = self._launch(_where(waiting)[: (slots.size + 1) // 2])
        if not landing:
            return Progress()
        done = self._search.advance(landing.slots, landing.query, landing.scores())
        return self._report(landing.query.top.size, done)

    def _launch(self, slots: Ints) -> _Flight:
        assert isinstance(self.model, Transformer)
        nodes, query = self._search.plan(slots)
        return _Flight(slots, query, self.model.start_scoring(self._tree, nodes, query))

    def _report(self, rows: int, done: list[int]) -> Progress:
        if not done:
            return Progress([], rows)
        found, results = self._search.hypotheses(done, [self._running[slot].job for slot in done]), []
        for slot, entry, (hypotheses, cut_off) in zip(done, self._release(done), found, strict=True):
            job, result = (
                entry.job,
                self._result(entry, "length_limit" if cut_off else "finished", hypotheses),
            )
            if job.due is not None and (narrowest := self._search.narrowest(slot)) < job.options.beam_size:
                result.narrowed_to = narrowest
            results.append(result)
        return Progress(results, rows)

    def _start_again_with_half(self) -> None:
        self._room.most_sentences, self._flight = len(self._running) // 2, None
        for entry in self._release(list(self._running)):
            self._enqueue(entry)

    def _enqueue(self, entry: Entry) -> None:
        self._room.add(entry)
        if entry.job.due is not None:
            self._timed[entry] = entry.job.due
        if entry.job.deadline is not None:
            self._next_deadline = min(self._next_deadline, entry.job.deadline)

    def _expire(self, is_late: Callable[[Entry], bool]) -> Progress:
        expired = self._remove(is_late)
        left = (*self._room.urgent, *self._room.bulk, *self._running.values())
        deadlines = (entry.job.deadline for entry in left if entry.job.deadline is not None)
        self._next_deadline = min(deadlines, default=math.inf)
        return Progress([self._result(entry, "expired", []) for entry in expired])

    def _remove(self, unwanted: Callable[[Entry], bool]) -> list[Entry]:
        removed = self._release([slot for slot, entry in self._running.items() if unwanted(entry)])
        if self._flight and not self._running.keys() >= set(self._flight.slots.tolist()):
            self._flight = None
        now = self._clock()
        for queue in self._room.urgent, self._room.bulk:
            for _ in range(len(queue)):
                if unwanted(entry := queue.popleft()):
                    entry.started_at = entry.encoded_at = now
                    self._timed.pop(entry, None)
                    removed.append(entry)
                else:
                    queue.append(entry)
        return removed

    def _release(self, slots: list[int]) -> list[Entry]:
        self._tree.release(slots)
        self._free_slots += slots
        self._ranks[slots] = _FREE
        entries = [self._running.pop(slot) for slot in slots]
        for entry in entries:
            self._room.release(entry)
            self._timed.pop(entry, None)
            self._urgent_running -= entry.job.urgent
            entry.slot = None
        return entries

    def _result(self, entry: Entry, outcome: Outcome, hypotheses: list[Hypothesis]) -> Result:
        encoding, decoding = entry.encoded_at - entry.started_at, self._clock() - entry.encoded_at
        if self.model.architecture.right_to_left:
            hypotheses = list(map(mirrored, hypotheses))
        return Result(entry.job.id, outcome, hypotheses, entry.started_at, encoding, decoding)
