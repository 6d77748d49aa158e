"""How far a student's predictions are from its teacher's.

The two share their output layer. Scoring all of its words would cost as much as the student's decoder does,
so a batch scores those that the teacher found likely anywhere in it, and a sample that stands for the rest.
"""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..architecture import Architecture
from .reading import Reading
from .teacher import Lesson

SAMPLED_WORDS = 512


class Loss:
    def __init__(self, architecture: Architecture, weights: dict[str, Tensor]) -> None:
        self._table, self._scale = weights["output.weight"], architecture.output_scale
        self._bias = weights.get("output.bias", self._table.new_zeros(len(self._table)))
        # |x @ metric|^2 is the variance among the words' scores that a change of state by x causes.
        variances, axes = torch.linalg.eigh(torch.cov(self._table.T))
        self._metric = axes * variances.clamp(min=0).sqrt() * self._scale

    def of_words(self, reading: Reading, lessons: Sequence[Lesson]) -> Tensor:
        """Cross-entropy with the teacher's tokens alone, in nats for each."""
        table, bias, places = self._shortlist(lessons, reading.labels)
        return functional.cross_entropy(functional.linear(reading.states, table, bias).float(), places)

    def of_distributions(self, reading: Reading, lessons: Sequence[Lesson], state_weight: float) -> Tensor:
        """Kullback-Leibler divergence, and the distance between the states, which tells of rare words."""
        table, bias, _ = self._shortlist(lessons, reading.labels)
        states, taught = reading.states, torch.cat([lesson.states for lesson in lessons])[reading.places]
        own, wanted = (functional.linear(x, table, bias).float().log_softmax(1) for x in (states, taught))
        divergence = functional.kl_div(own, wanted, reduction="batchmean", log_target=True)
        return divergence + state_weight * ((states - taught) @ self._metric).float().square().sum(1).mean()

    @staticmethod
    def of_fertilities(predicted: Tensor, lessons: Sequence[Lesson]) -> Tensor:
        """Against how many of the teacher's tokens attend most to each source token."""
        counts = []
        for lesson in lessons:
            assert lesson.attention is not None
            attention = lesson.attention.astype(np.float32)
            # Less the mean, or the few source tokens that all attend to would get them all.
            aligned = (attention - attention.sum(0) / max(len(attention), 2)).argmax(1)
            counts.append(np.bincount(aligned, minlength=len(lesson.source)))
        predicted = predicted[:, 0].float()
        return functional.mse_loss(predicted, predicted.new_tensor(np.concatenate(counts)))

    def _shortlist(self, lessons: Sequence[Lesson], labels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Its part of the output layer, and the labels' places in it."""
        likely = torch.cat([labels, *(lesson.likely.flatten() for lesson in lessons)])
        words, places = likely.unique(return_inverse=True)
        chance = torch.Generator().manual_seed(int(labels.sum()))  # models are compared on the same words
        others = torch.randperm(len(self._table), generator=chance).to(words.device)
        others = others[~torch.isin(others, words)]
        sample = others[:SAMPLED_WORDS]
        stands_for = math.log(max(1, len(others) / SAMPLED_WORDS))
        bias = torch.cat([self._bias[words], self._bias[sample] + stands_for])
        return self._table[torch.cat([words, sample])] * self._scale, bias, places[: len(labels)]
