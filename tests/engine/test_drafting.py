"""Whatever is drafted, the result is the model's own."""

import numpy as np
import pytest

from dragoman_engine.backends.cpu.precision import wide_model
from dragoman_engine.drafting import Drafting
from dragoman_engine.families import read_architecture, read_weights
from dragoman_engine.jobs import Job, SearchOptions
from dragoman_engine.scheduler import Scheduler
from tests.models import on_cpu, one_by_one
from tests.toy_task import START, toy_pairs

GREEDY = SearchOptions(beam_size=1)


def build(architecture, weights, noise=0.0):
    random = np.random.default_rng(0)
    shaken = {
        name: (w + noise * w.std() * random.normal(size=w.shape)).astype(np.float32)
        for name, w in weights.items()
        if name.startswith("decoder.") and ".feed." in name
    }
    return on_cpu(architecture, wide_model(architecture, weights | shaken))


def assert_same(found, expected):
    assert [(r.id, r.outcome, r.hypotheses) for r in found] == [
        (r.id, r.outcome, r.hypotheses) for r in expected
    ]


@pytest.mark.parametrize(("noise", "most_steps"), [(0, 0.55), (1, 0.95), (10, 1)])
def test_drafts_save_steps_and_change_nothing(trained, noise, most_steps):
    jobs = [
        Job(i, source, [START], GREEDY, max_tokens=[None, 3][i % 5 == 0], min_tokens=i % 4, align=True)
        for i, (source, _) in enumerate(toy_pairs(60, seed=4))
    ]
    expected, plain_steps = one_by_one(Scheduler(build(*trained)), jobs)
    found, steps = one_by_one(Scheduler(Drafting(build(*trained), build(*trained, noise))), jobs)
    assert_same(found, expected)
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_array_equal(ours.hypotheses[0].attention, theirs.hypotheses[0].attention)
    assert steps <= most_steps * plain_steps


@pytest.mark.parametrize("seed", range(4))
def test_any_mix_of_jobs_gives_the_models_own_results(trained, seed):
    random = np.random.default_rng(seed)
    kinds = [{}, {}, {"banned": [25]}, {"prefix": [30]}, {"phrases": [[31]]}, {"given": [[22, 23]]}]
    jobs = [
        Job(i, source, [START], SearchOptions(int(random.choice([1, 1, 4]))), **kinds[random.integers(6)])
        for i, (source, _) in enumerate(toy_pairs(40, seed))
    ]
    expected, found = one_by_one(Scheduler(build(*trained)), jobs)[0], []
    scheduler = Scheduler(Drafting(build(*trained), build(*trained, 1)))
    for job in jobs:
        scheduler.submit([job])
        for _ in range(random.integers(6)):
            found += scheduler.step().results
    assert_same(sorted(found + scheduler.drain(), key=lambda result: result.id), expected)


def test_drafts_stop_at_the_models_last_position(checkpoint):
    architecture, weights = read_architecture(checkpoint("marian")), read_weights(checkpoint("marian"))
    weights["output.bias"] = weights["output.bias"] + 100 * (np.arange(architecture.decoder.vocabulary) == 7)
    jobs = [Job(size, [5, 6], [1] * size, GREEDY, max_tokens=500) for size in (1, 2, 3, 4)]
    found, _ = one_by_one(
        Scheduler(Drafting(build(architecture, weights), build(architecture, weights))), jobs
    )
    assert [len(result.hypotheses[0].tokens) for result in found] == [199, 198, 197, 196]
