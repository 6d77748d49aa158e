"""The models that the settings ask for, each under the number by which the workers know it."""

import asyncio
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import TYPE_CHECKING, Literal

from dragoman.languages import catalogue
from dragoman.languages.directory import Offer
from dragoman.settings import Settings

if TYPE_CHECKING:
    from dragoman_engine.families import Tokenizer
    from dragoman_engine.store import PreparedModel


class Library:
    """Making one takes as long as downloading and preparing its models does."""

    def __init__(self, settings: Settings, device: Literal["cpu", "cuda"]) -> None:
        from dragoman_engine.store import FusedModel, ModelOptions  # slow to import

        self._options = ModelOptions(settings.precision, settings.vocabulary_selection, device)
        self._cache = settings.cache_dir
        ensembles = {ensemble.name: ensemble for ensemble in settings.ensembles}
        fused = [each for each in ensembles.values() if each.runs_as_one]
        apart = [name for each in ensembles.values() if each not in fused for name in each.members]
        single = [name for name in dict.fromkeys([*settings.model, *apart]) if name not in ensembles]
        self.named: list[PreparedModel | FusedModel] = [
            *map(self._prepare, single),
            *(
                FusedModel(e.name, tuple(map(self._prepare, e.members)), e.weights, e.method == "drafting")
                for e in fused
            ),
        ]
        self.prepared = dict(enumerate(self.named))
        self.names = [model.name for model in self.named]
        self._entries: dict[int, list[catalogue.Entry]] = {}
        for entry in settings.catalogue_entries:
            if entry.model not in self.names:
                self.names.append(entry.model)
            if (number := self.names.index(entry.model)) >= len(self.named):
                self._entries.setdefault(number, []).append(entry)
        if not settings.download_on_demand:
            for number in self._entries:
                self.fetch(number)

    @property
    def listed(self) -> list[Offer]:
        """Of the catalogue's models, whose languages are known without their files."""
        return [_offer(number, entries) for number, entries in self._entries.items()]

    def fetch(self, number: int) -> None:
        self.prepared[number] = self._prepare(self.names[number])

    def tokenizer(self, number: int) -> Tokenizer:
        from dragoman_engine.families.marian import MarianTokenizer

        tokenizer = self.prepared[number].tokenizer()
        if number in self._entries and isinstance(tokenizer, MarianTokenizer):
            tokenizer.declare({(each.source, each.target): each.tag for each in self._entries[number]})
        return tokenizer

    def _prepare(self, name: str) -> PreparedModel:
        from dragoman_engine.store import prepare

        return prepare(name, self._options, self._cache)


def _offer(number: int, entries: Sequence[catalogue.Entry]) -> Offer:
    pairs = frozenset((entry.source, entry.target) for entry in entries)
    sources, targets = map(frozenset, zip(*pairs, strict=True))
    return Offer(entries[0].model, (number,), sources, targets, pairs)


async def in_background[T](function: Callable[[], T]) -> T:
    """Like asyncio.to_thread, except that Ctrl-C does not have to wait for a long download."""
    future: Future[T] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(function())
            except BaseException as error:
                future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)
