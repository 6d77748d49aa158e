"""What the front end needs of a loaded model to give it sentences of some pair of languages."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from dragoman.batching.work import Task
from dragoman.ensembles import EnsembleSetting, Method
from dragoman.errors import InvalidRequestError
from dragoman.languages.codes import ANY
from dragoman.languages.directory import Directory, Offer, Way
from dragoman.search.options import Search
from dragoman.text.spelling import Spelling
from dragoman_engine.jobs import SearchOptions

if TYPE_CHECKING:
    from dragoman_engine.families.tokenizer import Tokenizer
    from dragoman_engine.store import FusedModel, PreparedModel

_ONE_ROW = SearchOptions(beam_size=1)

# Models are trained on sentences, and drop clauses well before their own limit: t5-small loses a third
# of a run-on sentence that is cut into pieces of up to 200 tokens, and under a tenth at 100.
_MAX_SENTENCE_TOKENS = 100


@dataclass(slots=True)
class Lengths:
    """The tokens of recent sentences and of their translations."""

    source: float = 100
    target: float = 130

    def note(self, source: int, target: int) -> None:
        self.source, self.target = 0.998 * self.source + source, 0.998 * self.target + target


@dataclass(frozen=True, slots=True)
class Route:
    source: str
    target: str
    model: int  # its index in every worker
    tokenizer: Tokenizer
    start: tuple[int, ...]
    max_length: int  # the model's
    overhead: int  # tokens that every source has besides its text
    spelling: Spelling
    right_to_left: bool = False
    leaps: bool = False  # its greedy search gets several tokens out of a pass
    guesses: bool = False  # and may do so without checking them
    ensemble: Ensemble | None = None  # the other fields are then its first member's
    lengths: Lengths = field(default_factory=Lengths)

    @property
    def max_tokens(self) -> int:
        """Of a source sentence."""
        return min(_MAX_SENTENCE_TOKENS, self.max_length)

    def encode(self, text: str) -> tuple[int, ...]:
        return tuple(self.tokenizer.encode(text, self.source, self.target))

    def expected_tokens(self, task: Task) -> float:
        return 1 + max(len(task.source) - self.overhead, 0) * self.lengths.target / self.lengths.source

    def scoring(
        self, text: str, translations: Sequence[str], backwards: bool = False, align: bool = False
    ) -> Task | None:
        """The task of scoring translations of a text. None if any is too long for the model."""
        encoded = map(self.tokenizer.target_vocabulary.encode, translations)
        backwards &= not self.right_to_left  # the engine turns a student's tokens round
        return self.scoring_tokens(text, [tokens[::-1] if backwards else tokens for tokens in encoded], align)

    def scoring_tokens(
        self, text: str, translations: Sequence[list[int]], align: bool = False
    ) -> Task | None:
        source, given = self.encode(text), tuple(map(tuple, translations))
        if max(len(source), len(self.start) + max(map(len, given))) > self.max_length:
            return None
        return Task(self.model, source, self.start, _ONE_ROW, align=align, given=given)


class Ensemble(NamedTuple):
    """Models that search apart. Fused ones are one model to the service."""

    method: Method
    members: tuple[Route, ...]
    weights: tuple[float, ...]


class Router:
    """Starts with the tokenizers of `models`, which tell their languages. Those of `listed` come later."""

    def __init__(
        self,
        models: Sequence[PreparedModel | FusedModel],
        ensembles: Sequence[EnsembleSetting] = (),
        preferred: Sequence[str] = (),
        listed: Sequence[Offer] = (),
        loaded: Collection[int] | None = None,
    ) -> None:
        self._attached: dict[int, tuple[Tokenizer, int]] = {}
        named: dict[str, Offer] = {}
        self._architectures = {number: model.architecture for number, model in enumerate(models)}
        self._drafted = {each.name for each in ensembles if each.method == "drafting"}
        for number, model in enumerate(models):
            tokenizer = model.tokenizer()
            sources, targets = (codes or frozenset([ANY]) for codes in (tokenizer.sources, tokenizer.targets))
            named[model.name] = Offer(model.name, (number,), sources, targets, tokenizer.pairs)
            if loaded is None or number in loaded:
                self.attach(number, tokenizer, model.architecture.max_length)
        for each in ensembles:
            if not each.runs_as_one:
                members = [named[name] for name in each.members]
                sources, targets = _common(m.sources for m in members), _common(m.targets for m in members)
                numbers = tuple(member.numbers[0] for member in members)
                named[each.name] = Offer(each.name, numbers, sources, targets, ensemble=each)
        self.directory = Directory([*(named[name] for name in dict.fromkeys([*preferred, *named])), *listed])
        self.find = lru_cache(maxsize=1024)(self._find)

    def attach(self, number: int, tokenizer: Tokenizer, max_length: int) -> None:
        self._attached[number] = tokenizer, max_length

    def detach(self, number: int) -> None:
        del self._attached[number]
        self.find.cache_clear()

    def models_for(self, way: Way, search: Search | None = None) -> set[int]:
        """All that must be loaded for a request, with those of its second passes."""
        names = filter(None, (search.cascade_model, search.rerank_model) if search else ())
        offers = [*way.legs, *(offer for name in names if (offer := self.directory.by_name.get(name)))]
        return {number for offer in offers for number in offer.numbers}

    def find_single(self, source: str | None, target: str, name: str | None) -> Route:
        """For work that takes one model's probabilities."""
        if (route := self.find(source, target, name)).ensemble:
            raise InvalidRequestError(
                f"An ensemble by {route.ensemble.method} has no probabilities of its own. "
                "Name a single or a fused model for this."
            )
        return route

    def _find(self, source: str | None, target: str, name: str | None = None) -> Route:
        source, target, (offer,) = self.directory.direct_way(source, target, name)
        if setting := offer.ensemble:
            members = tuple(self.find(source, target, name) for name in setting.members)
            return replace(members[0], ensemble=Ensemble(setting.method, members, setting.weights))
        [number] = offer.numbers
        tokenizer, max_length = self._attached[number]
        start, overhead = tuple(tokenizer.start(target)), len(tokenizer.encode("", source, target))
        spelling = Spelling(tokenizer, source)
        route = Route(source, target, number, tokenizer, start, max_length, overhead, spelling)
        if not (architecture := self._architectures.get(number)):  # the catalogue has no students
            return route
        guesses = architecture.block > 1 or architecture.iterations > 0
        leaps = guesses or offer.name in self._drafted
        return replace(route, right_to_left=architecture.right_to_left, leaps=leaps, guesses=guesses)


def _common(languages: Iterable[frozenset[str]]) -> frozenset[str]:
    named = [codes for codes in languages if ANY not in codes]
    return frozenset.intersection(*named) if named else frozenset([ANY])
