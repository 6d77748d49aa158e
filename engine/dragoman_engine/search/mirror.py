"""A right-to-left model takes jobs and gives results in reading order, like any other."""

from dataclasses import replace

from ..errors import InvalidRequestError
from ..jobs import Hypothesis, Job


def mirrored_job(job: Job) -> Job:
    if job.prefix or job.choices:
        raise InvalidRequestError("A right-to-left model cannot complete a prefix.")
    return replace(job, phrases=[run[::-1] for run in job.phrases], given=[run[::-1] for run in job.given])


def mirrored(found: Hypothesis) -> Hypothesis:
    return replace(
        found,
        tokens=found.tokens[::-1],
        attention=None if found.attention is None else found.attention[::-1],
        token_scores=[*found.token_scores[-2::-1], *found.token_scores[-1:]],  # the end's stays last
    )
