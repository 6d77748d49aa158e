"""A student beside its teacher, served as a user would serve them."""

import statistics
import time
from collections.abc import Sequence
from typing import Any

from dragoman.search.consensus import grams, similarity
from dragoman.settings import Settings
from dragoman.translator import Translator

_SINGLE_SENTENCES = 50
_ROUNDS = 2  # in bulk; the faster counts


def compare(settings: Settings, teacher: str, student: str, sentences: Sequence[str], **request: Any) -> str:
    """A table of speed and agreement. They take turns, so that a change in load touches both."""
    alone: dict[str, list[float]] = {teacher: [], student: []}
    together: dict[str, list[float]] = {teacher: [], student: []}
    outputs: dict[str, list[str]] = {}
    with Translator(settings.model_copy(update={"model": [teacher, student]}), cache_size=0) as translator:
        work = [
            *(([each], alone) for each in sentences[:_SINGLE_SENTENCES]),
            *[(sentences, together)] * _ROUNDS,
        ]
        for texts, seconds in work:
            for model in teacher, student:
                start = time.perf_counter()
                found = translator.translate(texts, model=model, **request)
                seconds[model].append(time.perf_counter() - start)
                outputs[model] = [each.text for each in found]

    slow, fast = (1000 * statistics.median(seconds) for seconds in alone.values())
    few, many = (len(sentences) / min(seconds) for seconds in together.values())
    pairs = list(zip(outputs[student], outputs[teacher], strict=True))
    same = statistics.mean(own == taught for own, taught in pairs)
    alike = statistics.mean(similarity(grams(own), grams(taught)) for own, taught in pairs)
    return (
        f"\nOn {len(sentences):,} sentences that it has not seen, with a beam of {request['beam_size']}:\n\n"
        f"{'':26}{'Teacher':>9}{'Student':>9}{'Gain':>8}\n"
        f"{'One sentence, ms':26}{slow:9.1f}{fast:9.1f}{slow / fast:7.2f}x\n"
        f"{'In bulk, sentences/s':26}{few:9.1f}{many:9.1f}{many / few:7.2f}x\n\n"
        f"{same:.0%} of its translations are the teacher's, "
        f"and the two share {alike:.0%} of their character n-grams."
    )
