"""Runs one request's procedures against the dispatcher.

A procedure is a generator that yields the tasks it needs and is sent their results. It is resumed in the
dispatcher's callback, which costs far less than an asyncio task for each sentence would.
"""

import asyncio
import time
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, Self

from dragoman.batching.work import Request, Sentence, Task, TimeLimit
from dragoman.errors import TimedOutError
from dragoman.routing import Route
from dragoman.text.passage import Haste
from dragoman.workers.dispatcher import Dispatcher, too_late
from dragoman_engine.jobs import Result

_SLICE_SECONDS = 0.0005  # of preparing a long text, before other requests get the event loop
_LOOKAHEAD = 10_000  # sentences tokenised and unfinished, which bounds a huge text's memory


class Step(NamedTuple):
    tasks: Sequence[Task]
    fallback: Any = None  # the procedure's outcome if time runs out now; without one the request fails


type Procedure[T] = Generator[Step, list[Result], T]


class Terms(NamedTuple):
    urgent: bool
    deadline: float | None = None
    due: float | None = None  # of a request with a time limit of its own
    in_order: bool = False


@dataclass(slots=True, eq=False)
class _Run:
    procedure: Procedure[Any]
    finish: Callable[[Any], None]
    haste: Haste | None
    fallback: Any = None
    results: dict[int, Result] = field(default_factory=dict)
    awaited: int = 0


class Runner:
    def __init__(self, dispatcher: Dispatcher, route: Route, terms: Terms) -> None:
        self._dispatcher, self._route = dispatcher, route
        self._limit = None if terms.due is None else TimeLimit(terms.due)
        self._request = Request(terms.urgent, terms.deadline, self._fail, self._limit, terms.in_order)
        # Time can be shared out only once all sentences are known.
        self._held: list[Sentence] | None = [] if self._limit and not terms.urgent else None
        self._runs: set[_Run] = set()
        self._pause_at = time.monotonic() + _SLICE_SECONDS
        self._awaited = 0  # `_changed` is set when no more than this many runs are left
        self._changed = asyncio.Event()
        self._error: Exception | None = None
        self._alarm: asyncio.TimerHandle | None = None
        self._hurried = False
        self.on_change: Callable[[], None] | None = None  # called in `pause` and `wait`

    def __enter__(self) -> Self:
        self._dispatcher.open(self._request)
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if self._alarm:
            self._alarm.cancel()
        (self._dispatcher.cancel if error or self._alarm else self._dispatcher.finish)(self._request)

    def start[T](
        self, procedure: Procedure[T], finish: Callable[[T], None], haste: Haste | None = None
    ) -> None:
        self._runs.add(run := _Run(procedure, finish, haste))
        self._resume(run, None)

    @property
    def should_pause(self) -> bool:
        """A small request goes as a whole, to be spread evenly."""
        return not self._request.urgent and time.monotonic() > self._pause_at

    async def pause(self) -> None:
        await self._wait_for(_LOOKAHEAD if self._held is None else len(self._runs))
        await asyncio.sleep(0)
        self._pause_at = time.monotonic() + _SLICE_SECONDS

    async def wait(self) -> None:
        held, self._held = self._held, None
        for sentence in held or ():
            self._dispatcher.add(sentence)
        await self._wait_for(0)

    async def _wait_for(self, runs_left: int) -> None:
        self._dispatcher.dispatch()
        self._awaited = runs_left
        while not self._error:
            if self.on_change:
                self.on_change()
            if len(self._runs) <= runs_left:
                return
            self._changed.clear()
            await self._changed.wait()
        raise self._error

    def _resume(self, run: _Run, results: Any) -> None:
        try:
            tasks, run.fallback = run.procedure.send(results)
        except StopIteration as stop:
            return self._end(run, stop.value)
        optional, now = bool(self._limit and run.fallback), time.monotonic()
        if self._limit and optional:
            self._alarm = self._alarm or asyncio.get_running_loop().call_later(
                self._limit.due - now, self._hurry
            )
            if self._hurried:
                return self._fall_back(run)
        run.results, run.awaited = {}, len(tasks)
        for place, task in enumerate(tasks):
            sentence = Sentence(task, self._request, partial(self._receive, run, place, 0), now)
            if self._limit:
                sentence.expected_tokens, sentence.optional = self._route.expected_tokens(task), optional
                sentence.deliver = partial(self._receive, run, place, sentence.needed_tokens)
                self._limit.unfinished += sentence.needed_tokens
            (self._dispatcher.add if self._held is None else self._held.append)(sentence)

    def _receive(self, run: _Run, place: int, needed_tokens: float, result: Result) -> None:
        if run not in self._runs:
            return
        if self._limit:
            self._limit.unfinished -= needed_tokens
        if run.haste and result.narrowed_to:
            run.haste.beam_size = min(run.haste.beam_size, result.narrowed_to)
        if run.haste and result.skipped_passes:
            run.haste.skipped_passes = True
        run.results[place] = result
        # This runs inside the dispatcher, which serves other requests too and must not be thrown off.
        try:
            if result.outcome == "expired":
                self._fall_back(run)
            elif len(run.results) == run.awaited:
                self._resume(run, [run.results[i] for i in range(run.awaited)])
        except Exception as error:
            self._fail(error)

    def _hurry(self) -> None:
        self._hurried = True
        for run in [run for run in self._runs if run.fallback]:
            self._fall_back(run)

    def _fall_back(self, run: _Run) -> None:
        if not run.fallback:
            raise TimedOutError(too_late(self._request))
        if run.haste:
            run.haste.skipped_passes = True
        self._end(run, run.fallback)

    def _end(self, run: _Run, outcome: object) -> None:
        run.finish(outcome)
        self._runs.remove(run)
        if self.on_change or len(self._runs) <= self._awaited:
            self._changed.set()

    def _fail(self, error: Exception) -> None:
        self._error = self._error or error
        self._changed.set()
