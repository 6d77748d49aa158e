"""What goes into the engine and what comes out. Light enough for a front end to import."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

from .errors import InvalidRequestError

if TYPE_CHECKING:
    from .architecture import Floats

MAX_BEAM_SIZE = 16
MAX_BANNED = 4
MAX_ITERATIONS = 16
MAX_PHRASES, MAX_PHRASE_TOKENS = 16, 12
MAX_PREFIX = 256
MAX_CHOICES, MAX_CHOICES_AT_ONCE = 512, 64
FREE = -1  # the state after which any token may follow

LengthForm = Literal["power", "gnmt", "log"]
StopRule = Literal["settled", "first", "count", "bound"]
Outcome = Literal["finished", "length_limit", "expired"]


class SearchOptions(NamedTuple):
    beam_size: int = 4  # 1 is greedy
    length_penalty: float = 1.0  # the alpha of the length form
    score_gap: float = 3.0  # hypotheses that trail the best by more are dropped; inf keeps them
    hypotheses: int = 1  # the most to return
    length_form: LengthForm = "power"
    coverage_penalty: float = 0.0  # the weight of the coverage term
    coverage_floor: float = 0.0  # above 0, a source word's attention is raised to this, not capped at 1
    stop: StopRule = "settled"
    sibling_penalty: float = 0.0
    groups: int = 1  # that share the beam
    group_penalty: float = 2.0  # for each earlier group that has just chosen the same word
    temperature: float = 0.0  # above 0, each place in the beam is an independent sample
    seed: int = 0
    iterations: int = 4  # of a model that writes all tokens at once; with 0 any model goes word by word
    confirm_blocks: bool = True  # a model that writes in blocks keeps only what its next pass confirms


DEFAULT_SEARCH = SearchOptions()


class Choice(NamedTuple):
    """One way to spell on at a word that a prefix leaves unfinished. The states begin at 0."""

    state: int
    token: int
    next_state: int


@dataclass(slots=True)
class Job:
    """One sentence to translate, or whose `given` translations to score."""

    id: int
    source: Sequence[int]  # at most the architecture's max_length
    start: Sequence[int]  # the decoder's first tokens; results leave them out
    options: SearchOptions = DEFAULT_SEARCH
    max_tokens: int | None = None  # of the translation; by default it grows with the source
    min_tokens: int = 0
    deadline: float | None = None  # on time.monotonic(); then the job is dropped
    urgent: bool = False  # someone is waiting for it, so it runs ahead of bulk work
    banned: Sequence[int] = ()  # tokens that the translation must not hold
    phrases: Sequence[Sequence[int]] = ()  # runs of tokens that it must hold, each exactly once
    align: bool = False  # report the attention
    prefix: Sequence[int] = ()  # how the translation begins
    choices: Sequence[Choice] = ()  # how it may go on from there, in order of state
    given: Sequence[Sequence[int]] = ()
    due: float | None = None  # the beam narrows as far as it takes to finish by then
    expected_tokens: float = 0.0  # of the translation, to plan for `due`

    @property
    def is_free(self) -> bool:
        """Whether it asks for the likeliest translation, with nothing that this must hold."""
        return not (self.phrases or self.prefix or self.choices or self.given or self.options.temperature)

    def __post_init__(self) -> None:
        if len(self.banned) > MAX_BANNED:
            raise InvalidRequestError(f"A job can ban at most {MAX_BANNED} tokens.")
        if len(self.phrases) > MAX_PHRASES or not all(0 < len(p) <= MAX_PHRASE_TOKENS for p in self.phrases):
            raise InvalidRequestError(
                f"A job takes up to {MAX_PHRASES} phrases of 1 to {MAX_PHRASE_TOKENS} tokens."
            )
        if len(self.prefix) > MAX_PREFIX or len(self.choices) > MAX_CHOICES:
            raise InvalidRequestError(f"A prefix takes up to {MAX_PREFIX} tokens and {MAX_CHOICES} choices.")


@dataclass(slots=True)
class Hypothesis:
    tokens: list[int]  # without the start and end tokens
    score: float  # the log-probability under the job's length form, plus its coverage term
    attention: "Floats | None" = field(default=None, compare=False)  # [tokens, source], if asked for
    log_probability: float = 0.0
    token_scores: Sequence[float] = ()  # of a given translation: each token's share of that, and the end's

    @property
    def mean_score(self) -> float:
        """The log-probability per token, which means the same under any options."""
        return self.log_probability / (len(self.tokens) + 1)


@dataclass(slots=True)
class Result:
    id: int
    outcome: Outcome  # "length_limit" if the best hypothesis was cut off, or none ended
    hypotheses: list[Hypothesis]  # best first, or in the order given; only the first can be cut off
    started_at: float  # on time.monotonic()
    encode_seconds: float = 0.0
    decode_seconds: float = 0.0
    narrowed_to: int | None = None  # the narrowest beam, if time was too short for the job's own
    skipped_passes: bool = False  # time was too short for all its iterations


@dataclass(slots=True)
class Progress:
    """What one engine step did."""

    results: list[Result] = field(default_factory=list)
    decoded_rows: int = 0  # hypotheses extended; 0 when the step only encoded
