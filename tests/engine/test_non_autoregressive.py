"""Students that write several tokens in a pass, on the toy task."""

from dataclasses import replace

import numpy as np
import pytest

from dragoman_engine.backends.cpu.precision import wide_model
from dragoman_engine.backends.cpu.preparation import pack
from dragoman_engine.backends.torch.gpu.device import Device
from dragoman_engine.jobs import Job, SearchOptions
from dragoman_engine.scheduler import Scheduler
from dragoman_engine.search.parallel import copies
from dragoman_engine.search.scorer import Query
from tests.gpu.models import on_device
from tests.models import encoded, on_cpu, on_torch, one_by_one
from tests.students import load
from tests.toy_task import END, START, accuracy, toy_jobs, toy_pairs

PAIRS = toy_pairs(100, seed=5)
SOURCE, TARGET = [2, 3, 4, 5, END], [25, 24, 23, 22]


def served(folder, **changes):
    architecture, weights = load(folder)
    return on_cpu(replace(architecture, **changes), wide_model(architecture, weights))


def jobs(**options):
    return [Job(i, source, [START], SearchOptions(1, **options)) for i, (source, _) in enumerate(PAIRS)]


def tokens(results):
    return [result.hypotheses[0].tokens for result in sorted(results, key=lambda result: result.id)]


def right(results):
    return np.mean([found == target for found, (_, target) in zip(tokens(results), PAIRS, strict=True)])


@pytest.mark.parametrize("block", [2, 4])  # it was not trained for 4, so many of those drafts are wrong
def test_confirmed_blocks_give_the_word_by_word_translation_in_fewer_steps(taught, block):
    scheduler = Scheduler(served(taught("semi-autoregressive"), block=block))
    (found, steps), (expected, plain_steps) = (one_by_one(scheduler, jobs(iterations=n)) for n in (1, 0))
    assert [each.hypotheses for each in found] == [each.hypotheses for each in expected]
    assert steps < 0.8 * plain_steps


def test_unconfirmed_blocks_halve_the_steps_whatever_the_load(taught):
    scheduler = Scheduler(served(taught("semi-autoregressive")))
    alone, steps = one_by_one(scheduler, jobs(confirm_blocks=False))
    assert right(alone) > 0.9
    assert steps == sum(1 + (len(found) + 2) // 2 for found in tokens(alone))
    scheduler.submit([*jobs(confirm_blocks=False), Job(len(PAIRS), SOURCE, [START])])
    assert tokens(scheduler.drain()) == [*tokens(alone), TARGET]


@pytest.mark.parametrize("confirm", [True, False])
def test_blocks_stop_at_the_models_last_position(taught, confirm):
    scheduler = Scheduler(served(taught("semi-autoregressive"), block=4, max_length=10))
    job = Job(0, SOURCE, [START], SearchOptions(1, confirm_blocks=confirm), min_tokens=50)
    [result], _ = one_by_one(scheduler, [job])
    assert (result.outcome, len(result.hypotheses[0].tokens)) == ("length_limit", 9)


@pytest.mark.parametrize("name", ["one-pass", "mask-predict"])
def test_a_parallel_student_writes_in_one_step_alone_or_in_a_batch(taught, name):
    scheduler = Scheduler(served(taught(name)))
    alone, steps = one_by_one(scheduler, jobs())
    assert (steps, right(alone) > 0.9) == (len(PAIRS), True)
    scheduler.submit(jobs())
    assert tokens(scheduler.drain()) == tokens(alone)


@pytest.mark.parametrize("name", ["semi-autoregressive", "one-pass", "mask-predict"])
def test_it_survives_quantisation_and_runs_on_the_gpu_back_end(taught, name):
    architecture, weights = load(taught(name))
    plain = [replace(job, options=SearchOptions(1, iterations=0)) for job in toy_jobs()[:100]]
    assert accuracy(on_cpu(architecture, pack(architecture, weights, 8, plain)), beam_size=1) > 0.9
    assert accuracy(on_device(architecture, weights, Device()), beam_size=1) > 0.9


def test_every_token_but_the_start_sees_later_ones(taught):
    model = on_torch(*load(taught("mask-predict")))
    tree, nodes = encoded(model, [(SOURCE, [START, 25, 24, 23]), (SOURCE, [START, 25, 24, 30])])
    scores = model.score_wholes(tree, np.split(nodes, 2), Query(np.full(8, 5, np.int32))).log_probabilities
    assert (np.abs(scores[:4] - scores[4:]).max(1) > 1e-4).tolist() == [False, True, True, True]


def test_fertilities_share_out_the_copies():
    assert copies([7, 8, 9], np.float32([1, 0, 2]), 3, vocabulary=100).tolist() == [7, 9, 9]
    assert copies([7, 8, 109], np.float32([1, -1, 1]), 4, vocabulary=100).tolist() == [7, 7, 9, 9]


def test_each_place_in_the_beam_tries_a_length(taught):
    scheduler = Scheduler(served(taught("one-pass")))
    job = Job(0, SOURCE, [START], SearchOptions(3, hypotheses=3), banned=[23], align=True)
    [result], _ = one_by_one(scheduler, [job])
    assert len({tuple(each.tokens) for each in result.hypotheses}) > 1
    for each in result.hypotheses:
        assert not {23, END} & {*each.tokens} and each.attention.shape == (len(each.tokens), len(SOURCE))


def test_a_translation_that_would_be_too_long_is_not_squeezed(taught):
    [result], _ = one_by_one(Scheduler(served(taught("one-pass"))), [Job(0, SOURCE, [START], max_tokens=2)])
    assert (result.outcome, result.hypotheses) == ("length_limit", [])


@pytest.mark.parametrize("name", ["semi-autoregressive", "one-pass", "mask-predict"])
def test_constraints_hold(taught, name):
    asked = [
        Job(0, SOURCE, [START], SearchOptions(8), phrases=[[31]]),
        Job(1, SOURCE, [START], SearchOptions(1), prefix=[30]),
    ]
    forced, prefixed = tokens(one_by_one(Scheduler(served(taught(name))), asked)[0])
    assert (31 in forced, prefixed[0]) == (True, 30)


@pytest.mark.parametrize(("due", "passes"), [(None, 8), (100, 8), (3.5, 3), (0, 1)])
def test_a_time_limit_lowers_the_iterations(taught, due, passes):
    model, now = served(taught("mask-predict")), [0]
    score = model.score_wholes

    def slowly(*arguments):
        now[0] += 1
        return score(*arguments)

    model.score_wholes = slowly
    job = Job(0, SOURCE, [START], SearchOptions(1, iterations=8), due=due)
    [result], _ = one_by_one(Scheduler(model, clock=lambda: now[0]), [job])
    assert (now[0], result.skipped_passes, result.hypotheses[0].tokens) == (passes, passes < 8, TARGET)
