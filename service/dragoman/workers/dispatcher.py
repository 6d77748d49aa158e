"""Carries out the batcher's plans: sends sentences to workers and hands their results back.

Everything here runs on one event loop, in plain callbacks.
"""

import asyncio
import itertools
import time
from collections import deque
from dataclasses import dataclass

from dragoman.batching.batcher import Batcher
from dragoman.batching.cache import Cache
from dragoman.batching.work import Request, Sentence, Task
from dragoman.errors import TimedOutError, UnavailableError, WorkerError
from dragoman.metrics import Metrics
from dragoman.workers.cores import share_cores
from dragoman.workers.messages import Order, Report
from dragoman.workers.worker import Worker
from dragoman_engine.jobs import Result

# One crash is most likely not the sentence's fault. After two it runs alone, to find out.
_CRASHES_TO_SUSPECT = 2

_NO_WORKER = "No worker can be started. The log on standard error says why."
TIMED_OUT = "The translation did not finish within the request timeout. Send less text at a time."
OVER_LIMIT = "Even the fastest search does not fit in time_limit_ms. Allow more time, or send less text."


def too_late(request: Request) -> str:
    return OVER_LIMIT if request.limit else TIMED_OUT


@dataclass(slots=True)
class _Flight:
    """One job on a worker, and the identical sentences that wait for it."""

    task: Task
    urgent: bool
    worker: Worker
    sentences: list[Sentence]


class Dispatcher:
    def __init__(self, batcher: Batcher, cache: Cache, cores: int, metrics: Metrics) -> None:
        self.workers: list[Worker] = []  # the ready ones, most recently used first
        self._batcher = batcher
        self._cache = cache
        self._cores = cores
        self.metrics = metrics
        self._job_ids = itertools.count()
        self._flights: dict[int, _Flight] = {}
        # Urgency is in the key because an urgent sentence must not wait for a bulk twin.
        self._joinable: dict[tuple[Task, bool], _Flight] = {}
        self._suspects: deque[Sentence] = deque()
        self._quarantine: Worker | None = None  # takes suspects, one at a time, and nothing else
        self._orders: dict[Worker, Order] = {}  # not sent yet
        self._requests: set[Request] = set()
        self._row_seconds: dict[int, float] = {}  # by model: the least that a hypothesis's step takes
        self._refusal: str | None = None
        self._timer: asyncio.TimerHandle | None = None
        metrics.queued.set_function(lambda: len(batcher) + len(self._suspects))
        metrics.running.set_function(lambda: len(self._flights))
        metrics.cached.set_function(lambda: len(cache))
        metrics.workers.set_function(lambda: len(self.workers))

    def open(self, request: Request) -> None:
        if self._refusal:
            raise UnavailableError(self._refusal)
        self._requests.add(request)

    def add(self, sentence: Sentence) -> None:
        """Queues a sentence until the next `dispatch`, unless the cache can answer at once."""
        if not self._answer_from_cache(sentence):
            self._batcher.add(sentence)

    def finish(self, request: Request) -> None:
        self._requests.discard(request)

    def cancel(self, request: Request) -> None:
        """Stops the request's work, except what other requests are waiting for too."""
        self.finish(request)
        self._batcher.drop(request)
        self._suspects = deque(suspect for suspect in self._suspects if suspect.request is not request)
        for job_id, flight in list(self._flights.items()):
            flight.sentences = [sentence for sentence in flight.sentences if sentence.request is not request]
            if not flight.sentences:
                self._land(job_id)
                self._order_for(flight.worker).cancelled.append(job_id)
        self.dispatch()

    def refuse(self, reason: str) -> None:
        """Fails every open request, and new ones until a worker becomes ready."""
        self._refusal = reason
        self.workers.clear()
        for request in list(self._requests):
            request.fail(UnavailableError(reason))

    def dispatch(self, not_before: float = 0.0) -> None:
        now = max(time.monotonic(), not_before)
        if self._suspects or self._quarantine:
            self._try_suspect()
        takers = [worker for worker in self.workers if worker is not self._quarantine]
        # A sentence that needs no job of its own leaves room, so the plan is made again.
        while self._batcher and self._follow_plan(takers, now):
            pass
        self._send_orders()
        if self._batcher and not self._timer and (closing := self._batcher.next_window(now)):
            self._timer = asyncio.get_running_loop().call_later(closing - now, self._close_window, closing)

    def worker_ready(self, worker: Worker) -> None:
        self._refusal = None
        self.workers.append(worker)
        self.dispatch()

    def worker_reported(self, worker: Worker, report: Report) -> None:
        if report.decoded_rows:
            self.metrics.decoded_rows.observe(report.decoded_rows)
        if report.least_row_seconds:
            self._row_seconds[report.model] = report.least_row_seconds
        for result in report.results:
            if result.id in self._flights:  # or else it was cancelled on its way here
                self._deliver(self._land(result.id), result)
        if not worker.busy and worker in self.workers:
            self.workers.remove(worker)
            self.workers.insert(0, worker)  # its core's caches hold the weights
        self.dispatch()

    def worker_died(self, worker: Worker) -> None:
        self.metrics.worker_deaths.inc()
        if worker in self.workers:
            self.workers.remove(worker)
        if worker is self._quarantine:
            self._quarantine = None
        for job_id in [job_id for job_id, flight in self._flights.items() if flight.worker is worker]:
            for sentence in self._land(job_id).sentences:
                self._retry(sentence)
        self.dispatch()

    def replacement_failed(self) -> None:
        if not self.workers:
            self.refuse(_NO_WORKER)

    def _close_window(self, closing: float) -> None:
        self._timer = None
        self.dispatch(not_before=closing)  # timers may fire a little early

    def _follow_plan(self, takers: list[Worker], now: float) -> bool:
        """Returns whether any planned sentence was spared its computation."""
        spared = False
        batches = self._batcher.plan([worker.load for worker in takers], now)
        for worker, batch in zip(takers, batches, strict=True):
            for sentence in batch:
                # Twins meet only now, so each keeps its own request's turn while it waits.
                if self._cache.capacity and (self._answer_from_cache(sentence) or self._join(sentence)):
                    spared = True
                else:
                    self._launch(sentence, worker)
        return spared

    def _answer_from_cache(self, sentence: Sentence) -> bool:
        result = self._cache.get(sentence.task)
        if result is not None:
            self.metrics.from_cache.inc()
            sentence.deliver(result)
        return result is not None

    def _join(self, sentence: Sentence) -> bool:
        """A time limit may narrow a search, and must not wait for one that it cannot narrow."""
        request = sentence.request
        flight = None if request.limit else self._joinable.get((sentence.task, request.urgent))
        if flight:
            self.metrics.from_twin.inc()
            flight.sentences.append(sentence)
        return flight is not None

    def _launch(self, sentence: Sentence, worker: Worker) -> None:
        task, request = sentence.task, sentence.request
        job = task.as_job(next(self._job_ids), request)
        if request.limit and request.deadline:
            now = time.monotonic()
            job.due, job.expected_tokens = request.limit.due_if_sent(now), sentence.expected_tokens
            least = request.limit.unsent * self._row_seconds.get(task.model, 0) / len(self.workers)
            if now + least > request.deadline:
                request.fail(TimedOutError(too_late(request)))
        self._flights[job.id] = flight = _Flight(task, request.urgent, worker, [sentence])
        if self._cache.capacity and not request.limit:
            self._joinable[task, request.urgent] = flight
        worker.load.add(task.cost, request.urgent)
        self._order_for(worker).jobs.append((task.model, job))

    def _land(self, job_id: int) -> _Flight:
        flight = self._flights.pop(job_id)
        if self._joinable and self._joinable.get((flight.task, flight.urgent)) is flight:
            del self._joinable[flight.task, flight.urgent]
        flight.worker.load.add(-flight.task.cost, flight.urgent)
        return flight

    def _deliver(self, flight: _Flight, result: Result) -> None:
        if result.outcome != "expired":
            self.metrics.record(result, len(flight.task.source), flight.sentences[0].queued_at)
            if not (result.narrowed_to or result.skipped_passes):
                self._cache.put(flight.task, result)
        for sentence in flight.sentences:
            request = sentence.request
            has_time = not request.limit and (request.deadline is None or request.deadline > time.monotonic())
            if result.outcome == "expired" and has_time:  # it had joined a twin with less
                self._batcher.add(sentence)
            else:
                sentence.deliver(result)

    def _retry(self, sentence: Sentence) -> None:
        sentence.crashes += 1
        if sentence.crashes < _CRASHES_TO_SUSPECT:
            self._batcher.add(sentence)
        elif sentence.crashes == _CRASHES_TO_SUSPECT:
            self._suspects.append(sentence)
        else:
            reason = "A sentence of this text stops every worker that takes it. Please report this as a bug."
            sentence.request.fail(WorkerError(reason))

    def _try_suspect(self) -> None:
        worker = self._quarantine = self._quarantine or next(reversed(self.workers), None)
        if worker and not worker.busy:
            if self._suspects:
                self._launch(self._suspects.popleft(), worker)
            else:
                self._quarantine = None

    def _order_for(self, worker: Worker) -> Order:
        if worker not in self._orders:
            self._orders[worker] = Order(worker.threads, [], [])
        return self._orders[worker]

    def _send_orders(self) -> None:
        """Sends the new jobs and cancellations, and with them lends out the idle cores."""
        busy = [worker for worker in self.workers if worker.busy]
        for worker, threads in zip(busy, share_cores(self._cores, len(busy)), strict=True):
            if worker.threads != threads:
                worker.threads = threads
                self._order_for(worker)
        # Latest first: a borrower hears that its loan has ended before the lender starts to work.
        while self._orders:
            worker, order = self._orders.popitem()
            worker.send(Order(worker.threads, order.jobs, order.cancelled))
            if order.jobs:
                self.metrics.batch_sentences.observe(len(order.jobs))
