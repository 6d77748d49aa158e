"""All that a request wants done with each sentence, in order."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from dragoman.errors import InvalidRequestError
from dragoman.glossaries import Glossary
from dragoman.routing import Route, Router
from dragoman.runner import Procedure, Step
from dragoman.schema import Options, TranslateRequest
from dragoman.search import consensus, second_passes
from dragoman.search.attempt import Attempt, Candidate, Wishes
from dragoman.search.options import Search
from dragoman.text.fragment import Fragment

_DEFAULT = Search.model_validate({})


class Found(NamedTuple):
    ranked: list[Candidate]  # best first, and never empty
    alternatives: Sequence[Candidate] = ()


class Recipe:
    def __init__(self, router: Router, request: Options, on_retry: Callable[[], object]) -> None:
        self.request, self.search, self._on_retry = request, request.search or _DEFAULT, on_retry
        self.route = route = router.find(request.source, request.target, request.model)
        self.alternatives = request.alternatives if isinstance(request, TranslateRequest) else 0
        self.wants_variants = bool(self.alternatives or self.search.n_best)
        self._members = route.ensemble.members if route.ensemble else (route,)
        self._larger = self._reranker = None
        if name := self.search.cascade_model:
            self._larger = router.find_single(route.source, route.target, name)
        if name := self.search.rerank_model:
            source, target = route.source, route.target
            pair = (target, source) if self.search.rerank_direction == "reverse" else (source, target)
            self._reranker = router.find_single(*pair, name)
        options = self.search.options(whole_beam=route.ensemble is not None)
        self._larger_wishes = Wishes(options, self.search.min_length_ratio, self.search.max_length_ratio)
        is_open = (
            "beam_size" not in self.search.model_fields_set and options.hypotheses == options.groups == 1
        )
        # A beam would give away the speed that such a model is there for.
        self.beam_size = 1 if route.leaps and is_open else options.beam_size
        self._wishes = self._larger_wishes._replace(options=options._replace(beam_size=self.beam_size))
        if self.search.prefix and any(each and each.right_to_left for each in (*self._members, self._larger)):
            raise InvalidRequestError("A right-to-left model cannot complete a prefix. Name another model.")

    @property
    def glossary(self) -> Glossary | None:
        return self.route.spelling.glossary

    @glossary.setter
    def glossary(self, glossary: Glossary | None) -> None:
        """Terms are found when the text is masked, and from then on travel in their sentences."""
        self.route = replace(self.route, spelling=self.route.spelling.with_glossary(glossary))

    def translate(self, sentence: Fragment, prefix: str = "") -> Procedure[Found | None]:
        """None if no try gave a sound translation."""
        search, ensemble = self.search, self.route.ensemble
        ranked = yield from self._attempt(sentence, prefix, self._members, self._wishes)
        if ranked and ensemble:
            ranked = yield from _or_else(ranked, second_passes.combine(ranked, ensemble, bool(prefix)))
        if self._larger and (not ranked or ranked[0].confidence < search.cascade_below):
            ranked = yield from _or_else(
                ranked, self._attempt(sentence, prefix, [self._larger], self._larger_wishes)
            )
        if not ranked:
            return None
        if self._reranker and len(ranked) > 1:
            ranked = yield from _or_else(ranked, second_passes.rerank(ranked, self._reranker, search))
        if search.mbr_samples:
            ranked = yield from _or_else(
                ranked, consensus.with_samples(ranked, search.mbr_samples, search.seed)
            )
        if search.mbr:
            ranked = consensus.by_agreement(ranked)
        if self.wants_variants:
            ranked = second_passes.distinct(ranked)
        if not self.alternatives:
            return Found(ranked)
        attempt = ranked[0].attempt
        [result] = yield Step([attempt.diverse_task(self.alternatives)], Found(ranked))
        return Found(ranked, consensus.most_different(ranked[0], attempt.read_all(result), self.alternatives))

    def _attempt(
        self, sentence: Fragment, prefix: str, routes: Sequence[Route], wishes: Wishes
    ) -> Procedure[list[Candidate]]:
        tries = [Attempt.at(sentence, route, wishes, prefix) for route in routes]
        attempts = [attempt for attempt in tries if attempt]
        while attempts:
            results = yield Step([attempt.task for attempt in attempts])
            if found := [c for a, result in zip(attempts, results, strict=True) for c in a.read_all(result)]:
                return found
            if attempts := [retry for attempt in attempts if (retry := attempt.retry())]:
                self._on_retry()
        return []


def _or_else(ranked: list[Candidate], second_pass: Procedure[list[Candidate]]) -> Procedure[list[Candidate]]:
    """Keeps `ranked` if the pass finds nothing, or if time runs out during it."""
    try:
        step = next(second_pass)
        while True:
            step = second_pass.send((yield Step(step.tasks, Found(ranked) if ranked else None)))
    except StopIteration as stop:
        return stop.value or ranked
