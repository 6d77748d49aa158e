"""The `search` object of a request. Each field is also a Python keyword and a command-line option."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from dragoman_engine.jobs import DEFAULT_SEARCH as DEFAULT
from dragoman_engine.jobs import MAX_BEAM_SIZE, MAX_ITERATIONS, LengthForm, SearchOptions, StopRule

ModelName = Annotated[str, Field(max_length=500)]


class Search(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    beam_size: int = Field(
        DEFAULT.beam_size, ge=1, le=MAX_BEAM_SIZE, description="1 is greedy search, the fastest."
    )
    length_penalty: float = Field(1.5, ge=0, le=4, description="Higher values favour longer translations.")
    length_form: LengthForm = Field(
        "gnmt", description="The function of the length that divides a log-probability."
    )
    min_length_ratio: float = Field(0, ge=0, le=2, description="The fewest tokens for each of the source.")
    max_length_ratio: float | None = Field(None, ge=0.5, le=4, description="The most tokens for each.")
    coverage_penalty: float = Field(
        DEFAULT.coverage_penalty, ge=0, le=10, description="Weighs how well the source has been attended to."
    )
    coverage_floor: float = Field(
        DEFAULT.coverage_floor,
        ge=0,
        le=10,
        description="Above 0, a source token's attention counts as at least this, not as at most 1.",
    )
    stop: StopRule = Field(DEFAULT.stop, description="When the search ends.")
    score_gap: float = Field(
        DEFAULT.score_gap,
        gt=0,
        description="Hypotheses whose log-probability trails the best by more than this are dropped.",
    )
    n_best: int = Field(0, ge=0, le=MAX_BEAM_SIZE, description="Also return so many hypotheses, with scores.")
    sibling_penalty: float = Field(
        DEFAULT.sibling_penalty,
        ge=0,
        le=100,
        description="For each likelier word that follows the same ones.",
    )
    groups: int = Field(DEFAULT.groups, ge=1, description="Parts of the beam that avoid each other's words.")
    group_penalty: float = Field(
        DEFAULT.group_penalty, ge=0, le=100, description="For a word that another group has just chosen."
    )
    temperature: float = Field(
        DEFAULT.temperature, ge=0, le=4, description="Above 0, each place in the beam is a random sample."
    )
    seed: int = Field(DEFAULT.seed, ge=0, lt=2**31, description="Of the samples.")
    iterations: int = Field(
        DEFAULT.iterations,
        ge=0,
        le=MAX_ITERATIONS,
        description="The passes of a mask-predict student. With 0 every student writes word by word.",
    )
    confirm_blocks: bool = Field(
        DEFAULT.confirm_blocks,
        description="A semi-autoregressive student keeps only the tokens that its next pass confirms.",
    )
    mbr: bool = Field(False, description="Choose the hypothesis that is most like the others.")
    mbr_samples: int = Field(0, ge=0, le=64, description="Random samples that join them; implies mbr.")
    rerank_model: ModelName | None = Field(None, description="A model that scores the hypotheses again.")
    rerank_direction: Literal["forward", "reverse", "right_to_left"] = Field(
        "forward", description="What it scores: the translation, the source, or the translation backwards."
    )
    rerank_weight: float = Field(0.5, ge=0, le=1, description="Its share of the final score.")
    cascade_model: ModelName | None = Field(None, description="A larger model for the doubtful sentences.")
    cascade_below: float = Field(
        0.7, ge=0, le=1, description="The mean probability per token below which a sentence is doubtful."
    )
    prefix: str | None = Field(None, max_length=2000, description="How the translation must begin.")

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        needed = max(self.n_best, self.groups)
        if needed > self.beam_size:
            if "beam_size" in self.model_fields_set or needed > MAX_BEAM_SIZE:
                raise ValueError(
                    f"n_best and groups cannot exceed beam_size, which is at most {MAX_BEAM_SIZE}"
                )
            self.beam_size = needed
        self.mbr |= self.mbr_samples > 0
        if self.max_length_ratio and self.max_length_ratio < self.min_length_ratio:
            raise ValueError("max_length_ratio cannot be below min_length_ratio")
        if self.length_form == "log" and self.length_penalty < 0.01:
            raise ValueError("the log form needs a length_penalty of at least 0.01")
        if self.coverage_floor and not self.coverage_penalty:
            raise ValueError("coverage_floor needs a coverage_penalty, such as 1")
        return self

    def options(self, whole_beam: bool) -> SearchOptions:
        """The engine's part."""
        whole_beam |= bool(self.n_best or self.mbr or self.rerank_model or self.max_length_ratio)
        values = vars(self) | {"hypotheses": self.beam_size if whole_beam else 1}
        if self.n_best and "score_gap" not in self.model_fields_set:  # which would leave fewer than asked for
            values["score_gap"] = float("inf")
        return SearchOptions._make(map(values.__getitem__, SearchOptions._fields))
