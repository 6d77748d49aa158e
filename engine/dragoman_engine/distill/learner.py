"""A student under training."""

import random
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

from ..architecture import Architecture
from .inheritance import inherit, is_learnt, layer_choices
from .loss import Loss
from .optimiser import Optimiser
from .presets import Preset
from .reading import Batch
from .teacher import Lesson

RATE = 0.005
_WARM_UP_STEPS = 10
_LEAST_DEPTH = 2  # with LayerDrop; training for one layer would cost the other depths too much
_WORD_BY_WORD_EVERY = 4  # steps; a parallel student needs that too, for constraints and second tries
_SAMPLE_BATCH_TOKENS = 150
_SORTED_BATCHES = 8  # whose sentences are dealt by length, so that attention pads little


class Learner:
    def __init__(
        self,
        teacher: Architecture,
        weights: dict[str, Tensor],
        preset: Preset,
        start: Sequence[int],
        sample: Sequence[Lesson],
        rate: float = RATE,
    ) -> None:
        """The `sample` shows which of the teacher's weights to begin with."""
        self.architecture = student = preset.student_of(teacher)
        self.steps, self._rate = 0, rate
        self._start, self._loss, self._place = start, Loss(teacher, weights), weights["output.weight"].device
        least = _LEAST_DEPTH if preset.layer_drop else len({layer.name for layer in student.decoder_layers()})

        def losses(shape: Architecture, watched: dict[str, Tensor]) -> Iterator[Tensor]:
            for batch in batches(sample, _SAMPLE_BATCH_TOKENS, random.Random(0)):
                yield self._loss.of_words(Batch(shape, watched, batch, start).word_by_word(), batch)

        choices = layer_choices(teacher, weights, losses, least)
        self.depths = choices[::-1] if preset.layer_drop else []
        self.weights = inherit(teacher, weights, student, choices[0 if preset.layer_drop else -1], losses)
        self._learnt = {name: w.requires_grad_() for name, w in self.weights.items() if is_learnt(name)}
        self._optimiser = Optimiser(self._learnt)

    def learn(self, lessons: Sequence[Lesson], done: float) -> float:
        """One step, when that share of the training is done. Returns the loss."""
        self.steps += 1
        with self._mixed_precision():
            loss = self._loss_on(lessons, random.Random(self.steps), done)
        loss.backward()
        self._optimiser.step(self._rate * min(1, self.steps / _WARM_UP_STEPS) * (1 - done))
        return loss.item()

    def state(self) -> dict[str, Any]:
        return {
            "steps": self.steps,
            "depths": self.depths,
            "weights": self._learnt,
            "optimiser": self._optimiser.state,
        }

    @torch.no_grad()
    def restore(self, state: dict[str, Any]) -> None:
        self.steps, self.depths, self._optimiser.state = state["steps"], state["depths"], state["optimiser"]
        for name, weight in self._learnt.items():
            weight.copy_(state["weights"][name])

    def _loss_on(self, lessons: Sequence[Lesson], chance: random.Random, done: float) -> Tensor:
        architecture = (
            self.architecture.with_layers(chance.choice(self.depths)) if self.depths else self.architecture
        )
        batch = Batch(architecture, self.weights, lessons, self._start)
        if architecture.right_to_left:  # the teacher's distributions are given the words to the left
            return self._loss.of_words(batch.word_by_word(), lessons)
        if architecture.iterations and self.steps % _WORD_BY_WORD_EVERY:
            reading, besides = batch.in_parallel(chance), self._loss.of_fertilities(batch.encoded, lessons)
        else:
            reading, besides = batch.in_blocks(chance, architecture.block), torch.zeros(())
        return self._loss.of_distributions(reading, lessons, state_weight=1 - done) + besides

    def _mixed_precision(self) -> torch.autocast:
        """Where the hardware has BF16. Emulated, it is several times slower than FP32."""
        if self._place.type == "cuda":
            native = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            native = any(map(torch.cpu.get_capabilities().get, ("avx512_bf16", "amx_bf16", "bf16")))
        return torch.autocast(self._place.type, torch.bfloat16, enabled=native)


def batches(lessons: Sequence[Lesson], tokens: int, chance: random.Random) -> list[list[Lesson]]:
    """Of about so many target tokens each, in random order."""
    pools = _runs(chance.sample(lessons, len(lessons)), tokens * _SORTED_BATCHES)
    found = [
        batch for pool in pools for batch in _runs(sorted(pool, key=lambda each: len(each.states)), tokens)
    ]
    return chance.sample(found, len(found))


def _runs(lessons: list[Lesson], tokens: int) -> Iterator[list[Lesson]]:
    """Even ones, since a small remainder would take as large a step as any."""
    total = sum(len(lesson.states) for lesson in lessons)
    count, first, seen, ended = max(1, round(total / tokens)), 0, 0, 0
    for last, lesson in enumerate(lessons, 1):
        seen += len(lesson.states)
        if seen * count // total > ended:
            yield lessons[first:last]
            first, ended = last, seen * count // total
