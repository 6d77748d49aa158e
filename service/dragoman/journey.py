"""Takes a request's passages along their ways: to the target directly, through English, or nowhere."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from dragoman.answers import Piece, haste_of
from dragoman.assignment import Assignment, OnPiece, OnProgress
from dragoman.formats.document import joined
from dragoman.glossaries import Glossaries, Glossary
from dragoman.languages import carried_terms
from dragoman.languages.directory import Way
from dragoman.metrics import Metrics
from dragoman.progress import Progress, characters_in
from dragoman.residence import Residence
from dragoman.routing import Router
from dragoman.runner import Runner, Terms
from dragoman.schema import Options
from dragoman.search.options import Search
from dragoman.search.recipe import Recipe
from dragoman.text.masking import Masker
from dragoman.text.passage import Passage, TranslatedPassage
from dragoman.workers.dispatcher import Dispatcher


@dataclass(frozen=True, slots=True)
class Services:
    router: Router
    residence: Residence
    dispatcher: Dispatcher
    glossaries: Glossaries
    metrics: Metrics


@dataclass(slots=True)
class Journey:
    services: Services
    request: Options
    terms: Terms
    on_progress: OnProgress | None = None
    on_piece: OnPiece | None = None

    async def translate(self, passages: Sequence[Passage], ways: Sequence[Way]) -> list[TranslatedPassage]:
        """Takes a way for each passage."""
        if ways and ways.count(ways[0]) == len(ways):
            return await self._follow(ways[0], passages, 0)
        done: dict[int, TranslatedPassage] = {}

        async def travel(places: list[int]) -> None:
            translated = await self._follow(ways[places[0]], [passages[i] for i in places], places[0])
            done.update(zip(places, translated, strict=True))

        def source(place: int) -> str:
            return ways[place].source

        places = range(len(passages))
        if self.on_piece:  # a stream keeps its order
            for _, run in groupby(places, source):
                await travel(list(run))
        else:
            groups = groupby(sorted(places, key=source), source)
            tasks = [asyncio.create_task(travel(list(group))) for _, group in groups]
            try:
                await asyncio.gather(*tasks)
            finally:
                for task in tasks:
                    task.cancel()
        return [done[place] for place in places]

    async def _follow(self, way: Way, passages: Sequence[Passage], first: int) -> list[TranslatedPassage]:
        """`first` is the place in the request of a stream's first passage here."""
        if not way.legs:
            return self._stay(way, passages, first)
        numbers = self.services.router.models_for(way, self.request.search)
        await self.services.residence.hold(numbers)
        try:
            if way.via:
                return await self._pivot(way, way.via, passages, first)
            request = self.request if self.request.source else self._leg(way.source, way.target)
            return await self._run(request, passages, self.terms, self.on_progress, self._relay(way, first))
        finally:
            self.services.residence.release(numbers)

    def _stay(self, way: Way, passages: Sequence[Passage], first: int) -> list[TranslatedPassage]:
        if self.on_progress:
            self.on_progress(characters_in(passages))
        if self.on_piece:
            for index, passage in enumerate(passages, first):
                if text := "".join(map(str, passage)):
                    self.on_piece(Piece(index, text, [], None, way.source))
        return [TranslatedPassage(list(passage), way.source, []) for passage in passages]

    async def _pivot(
        self, way: Way, via: str, passages: Sequence[Passage], first: int
    ) -> list[TranslatedPassage]:
        """What the request says about the result, such as a prefix or alternatives, is for the last leg."""
        request, terms = self.request, self.terms
        effort = {"beam_size", "iterations", "confirm_blocks"}
        plain = request.search and Search(**request.search.model_dump(include=effort, exclude_unset=True))
        there = self._leg(way.source, via, search=plain, alternatives=0, glossary=None)
        onward = self._leg(via, way.target, glossary=None)
        halfway = terms._replace(due=terms.due and (time.monotonic() + terms.due) / 2)
        size = characters_in(passages)
        if request.glossary:
            glossary = await self._glossary(request.glossary, way.source, way.target)
            spelling = self.services.router.find(way.source, via, request.model).spelling
            masker = Masker(spelling.with_glossary(glossary), way.target, request.text_options)
            passages = await asyncio.to_thread(
                lambda: [carried_terms.pack(each, masker) for each in passages]
            )
        with Progress(self.on_progress, size // 2, passages) as advance:
            english = await self._run(there, passages, halfway, advance, None)
        middle = [joined(each.parts) for each in english]
        with Progress(self.on_progress, size - size // 2, middle) as advance:
            relay = self._relay(way, first, english)
            final = await self._run(onward, middle, terms, advance, relay)
        return [carried_terms.unpack(_after(*legs)) for legs in zip(english, final, strict=True)]

    async def _glossary(self, given: str | dict[str, str], source: str, target: str) -> Glossary:
        return await self.services.glossaries.of(self.request.owner).resolve(given, source, target)

    def _leg(self, source: str, target: str, **changes: object) -> Options:
        changes = {name: value for name, value in changes.items() if hasattr(self.request, name)}
        return self.request.model_copy(update={"source": source, "target": target, **changes})

    async def _run(
        self,
        request: Options,
        passages: Sequence[Passage],
        terms: Terms,
        on_progress: OnProgress | None,
        on_piece: OnPiece | None,
    ) -> list[TranslatedPassage]:
        services = self.services
        recipe = Recipe(services.router, request, services.metrics.constrained.inc)
        route = recipe.route
        if request.glossary:
            recipe.glossary = await self._glossary(request.glossary, route.source, route.target)
        runner = Runner(services.dispatcher, route, terms)
        return await Assignment(runner, recipe, services.metrics, on_progress, on_piece).translate(passages)

    def _relay(self, way: Way, first: int, english: Sequence[TranslatedPassage] = ()) -> OnPiece | None:
        """Gives pieces their place in the request, and each text's first what its first leg failed on."""
        if not (on_piece := self.on_piece):
            return None
        failed = {index: each.untranslated for index, each in enumerate(english)}

        def relay(piece: Piece) -> None:
            untranslated = [*failed.pop(piece.index, ()), *piece.untranslated]
            on_piece(
                Piece(first + piece.index, piece.text, untranslated, piece.time_limit, way.source, way.via)
            )

        return relay


def _after(english: TranslatedPassage, final: TranslatedPassage) -> TranslatedPassage:
    untranslated = [*english.untranslated, *final.untranslated]
    return replace(final, source=english.source, untranslated=untranslated, haste=haste_of([english, final]))
