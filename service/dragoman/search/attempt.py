"""One try at a sentence: the model's task, the checks on its answer, and what to try next."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from dragoman.batching.work import Task
from dragoman.routing import Route
from dragoman.search.prefix import Prefix
from dragoman.text import checks, stand_ins, terms
from dragoman.text.fragment import Fragment, Item, Kept
from dragoman.text.prompt import Prompt
from dragoman.text.terms import Show
from dragoman_engine.jobs import (
    MAX_BEAM_SIZE,
    MAX_PHRASE_TOKENS,
    MAX_PHRASES,
    Hypothesis,
    Result,
    SearchOptions,
)

if TYPE_CHECKING:
    from dragoman.text.alignment import Alignment

_RUN_ON_WORDS = 40  # without punctuation; models drop clauses of longer stretches
_MOST_TAGS = 200  # placed in one sentence; the time grows with their square
_DIVISIBLE_WORDS = 8  # a longer sentence that derails the model seldom yields to a wider search
_MOST_GROWTH = 1.15  # of a translation that is made to take in terms, besides their own length
_PARTING_PENALTY = 1.0
_PUNCTUATION = re.compile(r"[,;:()–—]")


class Way(NamedTuple):
    show: Show  # what the model reads in the place of a glossary's term
    insistent: bool  # the search must write each stand-in and term


# In the order in which they are tried.
_WAYS = (Way(Show.STAND_IN, False), Way(Show.STAND_IN, True))
_WAYS_WITH_TERMS = (Way(Show.SOURCE, False), Way(Show.SOURCE, True), Way(Show.TARGET, False), *_WAYS)


class FreeTry(NamedTuple):
    """What a try that lacked terms tells the insistent one after it."""

    had: Sequence[Kept]  # terms that need no constraint, each of which would widen the beam
    room: float  # characters, which are enough for a translation with all terms


class Wishes(NamedTuple):
    options: SearchOptions
    min_ratio: float = 0.0  # of the translation's tokens to the source's
    max_ratio: float | None = None


@dataclass(frozen=True, slots=True)
class Candidate:
    """A translation that has passed the checks."""

    attempt: Attempt
    text: str  # as the model wrote it, with stand-ins
    translation: Fragment
    score: float  # what it is ranked by
    mean_score: float  # its log-probability per token

    @property
    def confidence(self) -> float:
        return math.exp(self.mean_score)


class Attempt:
    """A first try lets the model write freely. Each further one takes the next `Way`."""

    def __init__(
        self,
        sentence: Fragment,
        prompt: Prompt,
        wanted: Sequence[Kept],
        route: Route,
        wishes: Wishes,
        prefix: str,
        ways: Sequence[Way],
        free: FreeTry | None,
    ) -> None:
        self._sentence, self._prompt, self.route, self._wishes = sentence, prompt, route, wishes
        self._wanted = wanted  # the terms that the model has to write
        self._ways, self._free = ways, free
        self._lacking: Sequence[Kept] = ()  # in the last answer that was otherwise sound
        self._length = math.inf  # and its characters
        self._typed, self._derailed, self._lost_numbers = prefix, True, False
        self.shown, vocabulary, options = prompt.text, route.tokenizer.target_vocabulary, wishes.options
        self._prefix = Prefix(prefix, prompt.stand_ins, vocabulary) if prefix else None
        phrases: tuple[tuple[int, ...], ...] = ()
        if ways[0].insistent:
            self.shown += "." * prompt.open_ended  # it tells the model that nothing more is to come
            typed = self._prefix.shown if self._prefix else ""
            words = [stand_in.word for stand_in in prompt.stand_ins if stand_in.word not in typed]
            spared = free.had if free else ()
            words += (terms.phrase(kept) for kept in terms.missing(wanted, typed) if kept not in spared)
            encoded = (tuple(vocabulary.encode(word)) for word in words)
            phrases = tuple(phrase for phrase in encoded if len(phrase) <= MAX_PHRASE_TOKENS)[:MAX_PHRASES]
            beam_size = min(max(options.beam_size, 2) + sum(map(len, phrases)), MAX_BEAM_SIZE)
            # Constraints need the places of one whole beam.
            options = options._replace(beam_size=beam_size, groups=1, temperature=0.0, iterations=0)
        source, align = route.encode(self.shown), prompt.needs_alignment and not prefix
        self._size = len(source) - route.overhead
        bounds = (
            int(wishes.min_ratio * self._size),
            None if wishes.max_ratio is None else math.ceil(wishes.max_ratio * self._size) + 1,
        )
        self.task = Task(
            route.model, source, route.start, options, (vocabulary.unknown,), phrases, align, *bounds
        )
        if self._prefix:
            self.task = self.task._replace(
                prefix=tuple(self._prefix.tokens), choices=tuple(self._prefix.choices)
            )

    @classmethod
    def at(
        cls,
        sentence: Fragment,
        route: Route,
        wishes: Wishes,
        prefix: str = "",
        ways: Sequence[Way] = (),
        free: FreeTry | None = None,
    ) -> Attempt | None:
        """None if the sentence is too much for the model in one piece."""
        shown, wanted = terms.show(sentence, (ways or _WAYS_WITH_TERMS)[0].show, route.spelling)
        ways = ways or (_WAYS_WITH_TERMS if wanted else _WAYS)
        if (chosen := stand_ins.choose(shown)) is None:
            return None
        prompt = Prompt(shown, chosen, route.spelling)
        runs_on = prompt.text.count(" ") > _RUN_ON_WORDS and not _PUNCTUATION.search(prompt.text)
        if runs_on or (prompt.needs_alignment and len(prompt.tags) > _MOST_TAGS):
            return None
        attempt = cls(sentence, prompt, wanted, route, wishes, prefix, ways, free)
        fits = len(attempt.task.source) <= route.max_tokens
        return attempt if fits and len(route.start) + len(attempt.task.prefix) < route.max_length else None

    def read_all(self, result: Result) -> list[Candidate]:
        """The sound ones among a search's hypotheses, best first."""
        ended = result.hypotheses[result.outcome == "length_limit" :]
        if ended:
            self.route.lengths.note(self._size, len(ended[0].tokens))
        # The best is read last, because `retry` goes by what was wrong with it.
        return [candidate for candidate in map(self.read, reversed(ended)) if candidate][::-1]

    def read(self, hypothesis: Hypothesis) -> Candidate | None:
        """None if anything is wrong with it."""
        route, shown, source = self.route, self._prompt.text, self.task.source
        if not (text := route.tokenizer.decode(hypothesis.tokens)):
            return None
        self._lost_numbers = bool(checks.lost_numbers(shown, text, (route.source, route.target)))
        self._derailed = (
            checks.has_odd_length(shown, self._size, text, len(hypothesis.tokens))
            or checks.loops(source, hypothesis.tokens)
            or checks.stutters(shown, text)
        )
        if self._derailed or self._lost_numbers:
            return None
        if self._prefix:
            restored = self._prompt.restore(self._prefix.mark(text), route.target, None)
            restored = restored and self._prefix.restore(restored)
        else:
            restored = self._prompt.restore(text, route.target, self._alignment(text, hypothesis))
        if restored and self._wanted:
            self._lacking, self._length = terms.missing(self._wanted, restored.text), len(restored.text)
            if self._lacking or self._is_padded(restored.text):
                return None
        return restored and Candidate(self, text, restored, hypothesis.score, hypothesis.mean_score)

    def retry(self) -> Attempt | None:
        """What to try after no hypothesis was sound, or None if only smaller pieces can help."""
        way, *further = self._ways
        too_hard = self._derailed and not way.insistent and self.shown.count(" ") >= _DIVISIBLE_WORDS
        if (too_hard and not self._guessed) or not further:
            return None
        sentence = _with_numbers_kept(self._sentence) if self._lost_numbers else self._sentence
        again = partial(Attempt.at, sentence, self.route, self._wishes, self._typed)
        if self._free and any(kept in self._free.had for kept in self._lacking):
            return again(self._ways, self._free._replace(had=()))
        if way.insistent or not self._lacking:
            return again(further)
        lacking = list(map(terms.phrase, self._lacking))
        had = [kept for kept in self._wanted if terms.phrase(kept) not in lacking]
        return again(further, FreeTry(had, self._length * _MOST_GROWTH + sum(map(len, lacking))))

    @property
    def _guessed(self) -> bool:
        """Whether tokens were written without seeing each other. Word by word may then do better."""
        return self.route.guesses and self.task.options.iterations > 0

    def _is_padded(self, translation: str) -> bool:
        """Made to write a term, a model may add it to its own translation instead of using it there."""
        if not self._free:
            return False
        return len(translation) > self._free.room or terms.has_source(self._wanted, translation)

    def diverse_task(self, count: int) -> Task:
        """The same sentence, searched for at least so many translations that differ."""
        size = min(2 * count + 4, MAX_BEAM_SIZE)
        options = SearchOptions(size, hypotheses=size, groups=size, group_penalty=_PARTING_PENALTY)
        if self.task.phrases:
            options = SearchOptions(
                MAX_BEAM_SIZE, score_gap=math.inf, hypotheses=MAX_BEAM_SIZE, sibling_penalty=1
            )
        return self.task._replace(options=options)

    def _alignment(self, text: str, hypothesis: Hypothesis) -> Alignment | None:
        if hypothesis.attention is None:
            return None
        from dragoman.text.alignment import Alignment  # it loads NumPy

        source_tokens = self.route.tokenizer.source_vocabulary.spellings(self.task.source)
        target_tokens = self.route.tokenizer.target_vocabulary.spellings(hypothesis.tokens)
        return Alignment(self.shown, source_tokens, text, target_tokens, hypothesis.attention)


def _with_numbers_kept(sentence: Fragment) -> Fragment:
    """All of them, since a model that is made to write one may drop another for it."""
    items: list[Item] = []
    for item in sentence.items():
        if not isinstance(item, str):
            items.append(item)
            continue
        for i, piece in enumerate(checks.NUMBER.split(item)):
            reads_as = piece if len(piece) <= 7 and piece.isascii() else None
            items.append(Kept([piece], is_number=True, reads_as=reads_as) if i % 2 else piece)
    return Fragment.of(items)
