"""Which models take a text from one language to another. None of them has to be loaded to know."""

import reprlib
from collections.abc import Iterable, Sequence
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from dragoman.ensembles import EnsembleSetting
from dragoman.errors import InvalidRequestError
from dragoman.languages import catalogue
from dragoman.languages.codes import ANY, ENGLISH, served_as
from dragoman_engine.paths import local_folder


class Offer(NamedTuple):
    name: str
    numbers: tuple[int, ...]  # by which the workers know the model, or an ensemble's members
    sources: frozenset[str]
    targets: frozenset[str]
    pairs: frozenset[tuple[str, str]] = frozenset()  # unless every source goes with every target
    ensemble: EnsembleSetting | None = None

    @property
    def label(self) -> str:
        """Clients need not learn the server's folders."""
        return Path(self.name).name if local_folder(self.name) else self.name

    def serves(self, source: str, target: str) -> bool:
        if self.pairs:
            return (source, target) in self.pairs
        return bool(self.sources & {source, ANY} and self.targets & {target, ANY})


class Way(NamedTuple):
    source: str
    target: str
    legs: tuple[Offer, ...]  # none if the text is in the target language already, and two for a pivot

    @property
    def via(self) -> str | None:
        return ENGLISH if len(self.legs) > 1 else None


class Choice(NamedTuple):
    """The languages that a text for some target may be in."""

    target: str
    sources: frozenset[str]  # with the target, if that is a source for others
    usual: str  # for a text that gives nothing away


class Directory:
    """The first model that names a pair serves it, or else the first that takes any language.

    Without either, two models that meet in English do.
    """

    def __init__(self, offers: Sequence[Offer]) -> None:
        self._offers = sorted(offers, key=lambda offer: (ANY in offer.targets, ANY in offer.sources))
        by_label = {offer.label: offer for offer in reversed(self._offers)}
        self.by_name = by_label | {offer.name: offer for offer in offers}
        self.names = list(dict.fromkeys(offer.label for offer in self._offers))
        self.way = lru_cache(maxsize=1024)(self._way)
        self.choice = lru_cache(maxsize=1024)(self._choice)
        self.languages = cache(self._languages)

    def _languages(self) -> dict[str, list[str]]:
        """The targets of each source language."""
        direct: dict[str, set[str]] = {}
        for offer in self._offers:
            for source in offer.sources:
                direct.setdefault(source, set()).update(t for t in offer.targets if offer.serves(source, t))
        onward = direct.get(ENGLISH, set()) | direct.get(ANY, set())
        reached = {
            source: (targets | onward if ENGLISH in targets else targets) - ({source} - {ANY})
            for source, targets in sorted(direct.items())
        }
        return {source: sorted(targets) for source, targets in reached.items() if targets}

    @cached_property
    def any_language(self) -> Choice:
        """For telling a text's language, with no translation in view."""
        known = {code for source, targets in self.languages().items() for code in (source, *targets)} - {ANY}
        return Choice("", frozenset(known), ENGLISH)

    def _choice(self, target: str, name: str | None = None) -> Choice:
        offered = self._offered(name)
        targets = {code for offer in offered for code in offer.targets}
        target = served_as(target, targets)
        if not targets & {target, ANY}:
            raise InvalidRequestError(
                f"{_nobody(name)} to {target!r}. Choose a target from {_listed(targets)}, "
                f"or {_advice(ENGLISH if target != ENGLISH else 'de', target)}."
            )
        known = _sources(offered)
        sources = [code for code in sorted(known - {target}) if _legs(offered, code, target)]
        usual = ENGLISH if target != ENGLISH and {ENGLISH, ANY} & {*sources} else [*sources, target][0]
        return Choice(target, frozenset(sources) | known & {target}, target if usual == ANY else usual)

    def _way(self, source: str, target: str, name: str | None = None) -> Way:
        offered = self._offered(name)
        known = _sources(offered)
        if (same := served_as(source, known)) in known and same == served_as(target, known):
            return Way(same, same, ())
        choice = self.choice(target, name)
        target = choice.target
        if served_as(source, {target}) == target:
            return Way(target, target, ())
        source = served_as(source, known, any_script=True)
        if source != target and (legs := _legs(offered, source, target)):
            return Way(source, target, legs)
        raise InvalidRequestError(
            f"{_nobody(name)} from {source!r} to {target!r}. {self.instead(source, choice)}"
        )

    def direct_way(self, source: str | None, target: str, name: str | None = None) -> Way:
        """For work that takes one model, and has no text to tell the source by."""
        if source is None:
            choice = self.choice(target, name)
            if ANY in (sources := choice.sources - {choice.target}):
                raise InvalidRequestError("Name the source language, such as en.")
            if len(sources) != 1:
                raise InvalidRequestError(f"Name the source language: one of {_listed(sources)}.")
            [source] = sources
        way = self.way(source, target, name)
        if not way.legs:
            raise InvalidRequestError(
                f"The source and the target are both {way.target!r}. Change one of them."
            )
        if way.via:
            raise InvalidRequestError(
                f"This needs one model from {way.source!r} to {way.target!r}, and the pair goes through "
                "English. Start Dragoman with a --model for it."
            )
        return way

    @staticmethod
    def instead(source: str, choice: Choice) -> str:
        """What to do about a source that is not served."""
        sources = _listed(choice.sources - {choice.target})
        return f"Choose a source from {sources}, or {_advice(source, choice.target)}."

    def _offered(self, name: str | None) -> list[Offer]:
        if name is not None and name not in self.by_name:
            raise InvalidRequestError(
                f"No model named {reprlib.repr(name)} is served. Choose from {', '.join(self.names)}."
            )
        return self._offers if name is None else [self.by_name[name]]


def _legs(offered: Sequence[Offer], source: str, target: str) -> tuple[Offer, ...]:
    def first(source: str, target: str) -> Offer | None:
        return next((offer for offer in offered if offer.serves(source, target)), None)

    if direct := first(source, target):
        return (direct,)
    there, onward = first(source, ENGLISH), first(ENGLISH, target)
    return (there, onward) if there and onward else ()


def _sources(offered: Iterable[Offer]) -> set[str]:
    return {code for offer in offered for code in offer.sources}


def _nobody(name: str | None) -> str:
    return "No served model translates" if name is None else f"{name} does not translate"


def _advice(source: str, target: str) -> str:
    if catalogue.entries_for(source, target):
        return f"start Dragoman with --pair {source}-{target}"
    return "start Dragoman with a --model for it"


def _listed(codes: Iterable[str]) -> str:
    return ", ".join(sorted(codes))
