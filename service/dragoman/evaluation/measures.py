"""Translates a corpus under several settings, and measures each."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.significance import PairedTest
from tqdm import tqdm

from dragoman.errors import InvalidRequestError
from dragoman.translator import Translator

Keywords = dict[str, Any]

_BEAM_SIZES = (1, 2, 3, 4, 6, 8, 12, 16)
_MARGIN = 1e-4  # of a score per token, below which two count as equal


@dataclass
class Row:
    setting: str
    bleu: float
    chrf: float
    bleu_p: float | None  # of the difference from the first setting
    chrf_p: float | None
    length_ratio: float  # of characters, to the references'
    lines_per_second: float
    p50_ms: float | None
    p95_ms: float | None
    search_errors: float | None  # shares of the lines
    model_errors: float | None


class Evaluation:
    def __init__(
        self,
        translator: Translator,
        sources: list[str],
        references: list[str],
        source: str | None,
        target: str,
    ) -> None:
        self._translator, self._sources, self._references = translator, sources, references
        self._pair: Keywords = {"source": source, "target": target}
        unspaced = {"zh": "zh", "ja": "char", "th": "char"}.get(target[:2].lower())
        self._metrics = {
            "bleu": BLEU(tokenize=unspaced, references=[references]),
            "chrf": CHRF(references=[references]),
        }
        self._confidences: dict[tuple[str | None, str, str], float | None] = {}

    def compare(self, settings: Mapping[str, Keywords], latency_lines: int, errors: bool) -> list[Row]:
        for keywords in settings.values():  # a mistake should not wait for its turn
            self._translator.translate(self._sources[0], **self._pair, **keywords)
        runs = {label: self._translate(label, keywords) for label, keywords in settings.items()}
        latencies = self._latencies(settings, latency_lines)
        outputs = {label: translations for label, (translations, _) in runs.items()}
        tests: Any = PairedTest(list(outputs.items()), self._metrics, None, "bs")()[1]
        _, bleus, chrfs = tests.values()
        baseline, *others = outputs.values()
        for output, bleu, chrf in zip(others, bleus[1:], chrfs[1:], strict=True):
            if output == baseline:  # sacrebleu would give its smallest value
                bleu.p_value = chrf.p_value = 1.0
        characters = sum(map(len, self._references)) or 1
        return [
            Row(
                label,
                bleu.score,
                chrf.score,
                bleu.p_value,
                chrf.p_value,
                sum(map(len, outputs[label])) / characters,
                len(self._sources) / runs[label][1],
                *latencies[label],
                *(
                    self._errors(outputs[label], list(outputs.values()), keywords.get("model"))
                    if errors
                    else (None, None)
                ),
            )
            for (label, keywords), bleu, chrf in zip(settings.items(), bleus, chrfs, strict=True)
        ]

    def by_beam_size(self, keywords: Keywords) -> dict[int, dict[str, float]]:
        """Each metric's score."""
        least, scores = max(keywords.get("groups", 1), keywords.get("n_best", 1)), {}
        for size in (size for size in _BEAM_SIZES if size >= least):
            output, _ = self._translate(f"beam {size}", keywords | {"beam_size": size})
            scores[size] = {name: m.corpus_score(output, None).score for name, m in self._metrics.items()}
        return scores

    def _translate(self, label: str, keywords: Keywords) -> tuple[list[str], float]:
        with tqdm(
            desc=label, total=sum(map(len, self._sources)), unit_scale=True, leave=False, disable=None
        ) as bar:
            start = time.perf_counter()
            found = self._translator.translate(
                self._sources, on_progress=bar.update, **self._pair, **keywords
            )
            return [each.text for each in found], time.perf_counter() - start

    def _latencies(
        self, settings: Mapping[str, Keywords], lines: int
    ) -> dict[str, tuple[float | None, float | None]]:
        """The settings take turns on each line, so that a change in the machine's load touches all."""
        times: dict[str, list[float]] = {label: [] for label in settings}
        for line in self._sources[:: max(1, len(self._sources) // max(lines, 1))][: max(lines, 0)]:
            for label, keywords in settings.items():
                start = time.perf_counter()
                self._translator.translate(line, **self._pair, **keywords)
                times[label].append(1000 * (time.perf_counter() - start))
        return {
            label: (float(np.median(own)), float(np.percentile(own, 95))) if own else (None, None)
            for label, own in times.items()
        }

    def _errors(
        self, output: list[str], all_outputs: list[list[str]], model: str | None
    ) -> tuple[float | None, float | None]:
        """A search error: the model prefers the reference, or another setting's translation, to this one.

        A model error: it prefers this one to all of those, although it is not the reference.
        """
        own, *rivals = (self._rate(texts, model) for texts in (output, self._references, *all_outputs))
        lines = [i for i, confidence in enumerate(own) if confidence is not None]
        if not lines:
            return None, None
        missed = {i for i in lines if max(rival[i] or 0 for rival in rivals) > (own[i] or 0) + _MARGIN}
        wrong = {i for i in lines if output[i] != self._references[i]}
        return len(missed & wrong) / len(lines), len(wrong - missed) / len(lines)

    def _rate(self, translations: Sequence[str], model: str | None) -> list[float | None]:
        keys = [(model, *pair) for pair in zip(self._sources, translations, strict=True)]
        self._score([key for key in dict.fromkeys(keys) if key not in self._confidences], model)
        return [self._confidences[key] for key in keys]

    def _score(self, keys: list[tuple[str | None, str, str]], model: str | None) -> None:
        """Lines that are too long get no score, nor do any under an ensemble that has none."""
        with suppress(InvalidRequestError):
            scores = self._translator.score(
                [k[1] for k in keys], [k[2] for k in keys], model=model, **self._pair
            )
            self._confidences.update(zip(keys, (score.confidence for score in scores), strict=True))
            return
        if len(keys) < 2:
            self._confidences |= dict.fromkeys(keys)
        else:
            self._score(keys[: len(keys) // 2], model)
            self._score(keys[len(keys) // 2 :], model)
