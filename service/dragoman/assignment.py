"""One request's way from passages to sentences, and back to passages."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from dragoman.answers import Piece
from dragoman.errors import InvalidRequestError
from dragoman.metrics import Metrics
from dragoman.runner import Runner
from dragoman.search.attempt import Candidate
from dragoman.search.recipe import Found, Recipe
from dragoman.text.draft import Draft, Slot
from dragoman.text.fragment import Fragment
from dragoman.text.masking import Masker
from dragoman.text.passage import Haste, Passage, TranslatedPassage
from dragoman.text.segmenter import halve, segment

OnProgress = Callable[[int], object]  # gets the number of source characters just finished
OnPiece = Callable[[Piece], object]

_LONG_PASSAGE = 20_000  # characters, beyond which masking one would hold up the event loop


@dataclass(slots=True)
class _Text:
    drafts: list[Draft]  # of the texts inside the passage, and last its own
    haste: Haste | None
    found: list[tuple[Slot, Found]] = field(default_factory=list)  # if more than the best is wanted
    begun: int = 0  # sentences


class Assignment:
    def __init__(
        self,
        runner: Runner,
        recipe: Recipe,
        metrics: Metrics,
        on_progress: OnProgress | None = None,
        on_piece: OnPiece | None = None,
    ) -> None:
        self._runner, self._recipe, self._route, self._metrics = runner, recipe, recipe.route, metrics
        self._masker = Masker(self._route.spelling, self._route.target, recipe.request.text_options)
        self._on_progress = on_progress
        self._texts: list[_Text] = []
        self._submitted = self._streamed = 0  # whole texts
        if on_piece:
            runner.on_change = partial(self._stream, on_piece)

    async def translate(self, passages: Sequence[Passage]) -> list[TranslatedPassage]:
        with self._runner:
            for passage in passages:
                await self._submit(passage)
                self._submitted += 1
            await self._runner.wait()
        return [self._finish(text) for text in self._texts]

    async def _submit(self, passage: Passage) -> None:
        if sum(len(part) if isinstance(part, str) else 10 for part in passage) > _LONG_PASSAGE:
            masked = await asyncio.to_thread(self._masker.mask, passage)
        else:
            masked = self._masker.mask(passage)
        haste = Haste(self._recipe.beam_size) if self._recipe.request.time_limit_ms else None
        self._texts.append(text := _Text([draft for _, draft in masked], haste))
        for whole, draft in masked:
            for piece in (
                whole.split(map(len, segment(whole.text, self._route.source))) if whole.text else [whole]
            ):
                self._add(piece, draft, text)
                if self._runner.should_pause:
                    await self._runner.pause()

    def _add(self, piece: Fragment, draft: Draft, text: _Text) -> None:
        if prefix := self._recipe.search.prefix or "":
            prefix = prefix if text.begun else prefix.removeprefix("".join(map(str, draft.parts())))
        if not (slot := draft.add(piece)):
            return self._advance(piece)
        if prefix and (text.begun or len(text.drafts) > 1):
            raise InvalidRequestError("A prefix needs a text of one sentence. Send that sentence alone.")
        text.begun += 1
        self._runner.start(
            self._recipe.translate(piece, prefix), partial(self._settle, slot, text), text.haste
        )

    def _settle(self, slot: Slot, text: _Text, found: Found | None) -> None:
        """A sentence that failed is translated in halves. A single word has none, and stays untranslated."""
        if found:
            slot.translation = found.ranked[0].translation
            if self._recipe.wants_variants:
                text.found.append((slot, found))
            self._advance(slot.source)
        elif not self._recipe.search.prefix and (halves := halve(slot.source.text)):
            self._metrics.halved.inc()
            slot.parts = Draft(self._route.target)
            for piece in slot.source.split(map(len, halves)):
                self._add(piece, slot.parts, text)
        else:
            self._advance(slot.source)
        slot.settled = True

    def _advance(self, finished: Fragment) -> None:
        if self._on_progress:
            self._on_progress(finished.size)

    def _stream(self, on_piece: OnPiece) -> None:
        """Hands over what is ready, in order."""
        for index in range(self._streamed, len(self._texts)):
            text = self._texts[index]
            *inner, own = text.drafts
            if not all(draft.is_done() for draft in inner):
                return
            for ready in own.take_ready(is_whole=index < self._submitted):
                if words := "".join(map(str, ready.parts())):
                    failed = [piece for draft in (*inner, ready) for piece in draft.untranslated()]
                    on_piece(Piece(index, words, failed, text.haste and replace(text.haste)))
                    inner, text.drafts = [], [own]
            if index >= self._submitted or not own.is_done():
                return
            self._streamed += 1

    def _finish(self, text: _Text) -> TranslatedPassage:
        own, untranslated = (
            text.drafts[-1],
            [piece for draft in text.drafts for piece in draft.untranslated()],
        )
        translated = TranslatedPassage(own.parts(), self._route.source, untranslated, text.haste)
        if not self._recipe.wants_variants:
            return translated

        def variant(candidates: list[Candidate]) -> TranslatedPassage:
            for (slot, _), candidate in zip(text.found, candidates, strict=True):
                slot.translation = candidate.translation
            return replace(
                translated, parts=own.parts(), scores=[candidate.score for candidate in candidates]
            )

        # Variant k has each sentence's k-th. One with fewer gives its translation, or its last hypothesis.
        alternatives = [
            variant([(found.alternatives[k:] or found.ranked)[0] for _, found in text.found])
            for k in range(self._recipe.alternatives)
        ]
        n_best = [
            variant([(found.ranked[k:] or found.ranked[-1:])[0] for _, found in text.found])
            for k in range(self._recipe.search.n_best)
        ]
        return replace(translated, alternatives=alternatives, n_best=n_best)
