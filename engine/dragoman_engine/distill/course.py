"""Teacher and student take turns, a round of sentences at a time, until the time is up."""

import hashlib
import random
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from tqdm import tqdm

from .. import families
from ..backends.torch.backend import as_tensors
from ..engine import load_backend, open_device
from ..errors import InvalidRequestError, ModelError
from ..families import student
from ..store import PreparedModel, find_checkpoint
from .folder import Folder
from .learner import Learner, batches
from .presets import Preset
from .teacher import Lesson, Source, Teacher, demand

BATCH_TOKENS = {"cpu": 1000, "cuda": 6000}
MOST_TOKENS = 128  # of a source; the service cuts longer sentences before a model sees them
# On a CPU, translating a sentence costs half as much as learning from it, so a later round uses it again.
_AGES = (0, 5)
_SAVE_EVERY = 120  # seconds
_SAMPLE = 128  # sentences on which the student's first weights are chosen
_GPU_SHARE = 0.3  # of its memory, for the teacher
_BAR = "{desc}: {percentage:3.0f}% {bar:20}{postfix}"


class Course(NamedTuple):
    teacher: PreparedModel
    source: str
    target: str
    sentences: Sequence[str]
    preset: Preset


class Record(NamedTuple):
    steps: int
    sentences: int  # that the teacher translated, counting repeats


def distill(
    course: Course,
    output: Path,
    seconds: float,
    threads: int = 1,
    gpu: int = 0,
    clock: Callable[[], float] = time.monotonic,
) -> Record:
    """Writes a student to `output`, or goes on with one that was interrupted there."""
    config = families.read_config(course.teacher.folder)
    if config["model_type"] == student.MODEL_TYPE:
        raise ModelError(f"{course.teacher.name} is a student. Distil from its teacher.")
    task = {
        "model": course.teacher.name,
        "pair": f"{course.source}-{course.target}",
        "text": hashlib.sha256("\n".join(course.sentences).encode()).hexdigest(),
        "preset": repr(course.preset),
    }
    folder = Folder(output, task)
    with folder.claimed():
        training = _Training(course, folder, threads, gpu, clock)
        training.run(seconds)
        learner = training.learner
        described = student.describe(
            config, learner.architecture, course.source, course.target, learner.depths
        )
        folder.finish(course.teacher.folder, described, learner.weights | {"output.demand": training.demand})
    return Record(learner.steps, training.position)


class _Training:
    def __init__(
        self, course: Course, folder: Folder, threads: int, gpu: int, clock: Callable[[], float]
    ) -> None:
        self._course, self._folder, self._clock = course, folder, clock
        model = course.teacher
        self._tokenizer, device = model.tokenizer(), open_device(model, gpu)
        start, place = self._tokenizer.start(course.target), device.place if device else torch.device("cpu")
        self._batch_tokens, self.position = BATCH_TOKENS[place.type], 0
        self._order = random.Random(0).sample(course.sentences, len(course.sentences))
        saved = folder.load(place)

        torch.set_num_threads(threads)
        backend = load_backend(model, threads, device, _GPU_SHARE)
        backend.threads = threads
        self._teacher = Teacher(model.architecture, backend, start, align=course.preset.iterations > 0)
        weights = as_tensors(families.read_weights(find_checkpoint(model.name)), place)
        self.demand = torch.zeros(model.architecture.decoder.vocabulary, device=place)
        self.learner = Learner(model.architecture, weights, course.preset, start, self._teach(_SAMPLE))
        if saved:
            self.learner.restore(saved["learner"])
            self.position, self.demand = saved["position"], saved["demand"]
        self._began = clock() - (saved["seconds"] if saved else 0)

    def run(self, seconds: float) -> None:
        saved_at, loss = self._spent(), None
        name = "Going on" if self.learner.steps else "Training"
        with tqdm(
            desc=name, total=seconds, initial=min(saved_at, seconds), bar_format=_BAR, mininterval=2
        ) as bar:
            try:
                for batch in self._batches():
                    if (spent := self._spent()) >= seconds:
                        break
                    latest = self.learner.learn(batch, spent / seconds)
                    loss = latest if loss is None else 0.95 * loss + 0.05 * latest
                    left = tqdm.format_interval(seconds - spent)
                    bar.set_postfix_str(
                        f"{left} left, {self.position:,} sentences, loss {loss:.3f}", refresh=False
                    )
                    bar.update(spent - bar.n)
                    if spent - saved_at >= _SAVE_EVERY:
                        saved_at = spent
                        self._save()
                bar.update(seconds - bar.n)
            finally:
                self._save()

    def _batches(self) -> Iterator[list[Lesson]]:
        rounds: deque[list[Lesson]] = deque(maxlen=max(_AGES) + 1)
        while True:
            rounds.appendleft(self._teach(self._batch_tokens))  # which is some dozens of batches
            lessons = [lesson for age in _AGES if age < len(rounds) for lesson in rounds[age]]
            yield from batches(lessons, self._batch_tokens, random.Random(self.position))

    def _teach(self, count: int) -> list[Lesson]:
        course, order = self._course, self._order
        places = range(self.position, self.position + min(count, len(order)))
        encoded = (
            self._tokenizer.encode(order[i % len(order)], course.source, course.target) for i in places
        )
        longest = min(MOST_TOKENS, course.teacher.architecture.max_length)
        sources: list[Source] = list(dict.fromkeys(tuple(ids) for ids in encoded if len(ids) <= longest))
        if not (lessons := self._teacher.teach(sources) if sources else []):
            raise InvalidRequestError(
                f"The teacher finished none of {len(places):,} sentences. "
                f"They must be in {course.source!r}, and have at most {longest} tokens each."
            )
        if places.stop <= len(order):  # a repeated sentence tells nothing of how rare its words are
            self.demand += demand(lessons, len(self.demand))
        self.position += len(places)
        return lessons

    def _spent(self) -> float:
        return self._clock() - self._began

    def _save(self) -> None:
        self._folder.keep(
            {
                "learner": self.learner.state(),
                "position": self.position,
                "demand": self.demand,
                "seconds": self._spent(),
            }
        )
