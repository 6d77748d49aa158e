"""Each preset learns the toy task, and is served as it was trained."""

import json
import random

import numpy as np
import pytest
import torch

from dragoman_engine import families
from dragoman_engine.backends.cpu import selection
from dragoman_engine.backends.cpu.precision import wide_model
from dragoman_engine.backends.cpu.preparation import pack
from dragoman_engine.backends.torch.backend import as_tensors
from dragoman_engine.backends.torch.gpu.device import Device
from dragoman_engine.distill.learner import Learner, batches
from dragoman_engine.distill.presets import DEFAULT_PRESET, PRESETS, Preset
from dragoman_engine.distill.reading import Batch
from dragoman_engine.distill.teacher import Lesson, demand
from dragoman_engine.drafting import Drafting
from dragoman_engine.errors import InvalidRequestError, ModelError
from dragoman_engine.jobs import Job, SearchOptions
from dragoman_engine.scheduler import Scheduler
from dragoman_engine.search.scorer import Query
from dragoman_engine.store import ModelOptions, prepare
from tests.gpu.models import on_device
from tests.models import assert_close, encoded, everything, on_cpu, on_torch
from tests.students import load, save
from tests.tiny_models import make_t5
from tests.toy_task import END, START, accuracy

PAIRS = [([4, 5, 6], [1, 30, 31, 32]), ([*range(4, 30)], [*range(50, 20, -1)])]


def test_a_lesson_holds_what_the_teacher_computed(trained, lessons):
    some = lessons[:20]
    states, _, labels = Batch(trained[0], as_tensors(trained[1]), some, [START]).word_by_word()
    torch.testing.assert_close(torch.cat([lesson.states for lesson in some]), states, atol=0.01, rtol=0)
    assert torch.cat([lesson.likely[:, 0] for lesson in some]).tolist() == labels.tolist()


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_learns_the_toy_task(taught, name):
    architecture, weights = load(taught(name))
    assert accuracy(on_cpu(architecture, wide_model(architecture, weights))) > 0.9


def test_it_is_the_training_that_teaches_the_task(taught):
    assert accuracy(on_torch(*load(taught(DEFAULT_PRESET, steps=0)))) < 0.5


def untrained(folder, preset):
    architecture, weights = load(folder)
    draw, width = np.random.default_rng(0).integers, architecture.width
    sample = [
        Lesson((4, 5, 6), draw(3, 50, 4).tolist(), torch.randn(3, width), torch.randn(5, width), words, words)
        for words in torch.tensor(draw(3, 50, (4, 5, 2)))
    ]
    return Learner(architecture, as_tensors(weights), preset, [1], sample)


EVERYTHING = Preset("", 1, 0.5, 0.5, repeats=2, attention_span=2, average_attention=True)


@pytest.mark.parametrize("preset", [*PRESETS.values(), EVERYTHING], ids=[*PRESETS, "everything"])
@pytest.mark.parametrize("variant", ["t5", "gated", "separate", "m2m100"])
def test_every_back_end_serves_what_was_trained(checkpoint, tmp_path, variant, preset):
    learner = untrained(checkpoint(variant), preset)
    in_training = on_torch(learner.architecture, {n: w.detach().numpy() for n, w in learner.weights.items()})
    expected = everything(in_training, *encoded(in_training, PAIRS))
    architecture, weights = load(save(learner, checkpoint(variant), tmp_path))
    assert architecture == learner.architecture
    for model in (
        on_cpu(architecture, wide_model(architecture, weights)),
        on_device(architecture, weights, Device()),
    ):
        assert_close(everything(model, *encoded(model, PAIRS)), expected, 0.004)


def test_pruning_keeps_the_neurons_that_matter(trained, lessons):
    architecture, weights = trained
    idle = {name: w * (np.arange(w.shape[1]) % 2) for name, w in weights.items() if ".down.weight" in name}
    weights = weights | {name: w.astype(np.float32) for name, w in idle.items() if "decoder" in name}
    learner = Learner(architecture, as_tensors(weights), Preset("", 1, 0.5), [START], lessons[:128])
    for name in "decoder.0.feed.up.weight", "decoder.1.feed.up.weight":
        np.testing.assert_array_equal(learner.weights[name].detach(), weights[name][1::2])


def test_a_layer_drop_student_is_served_at_the_depth_in_its_name(tmp_path):
    teacher = make_t5(tmp_path / "teacher", num_decoder_layers=4)
    learner = untrained(teacher, PRESETS["layer-drop"])
    folder = save(learner, teacher, tmp_path / "student")
    assert list(map(len, learner.depths)) == [2, 3, 4]
    for kept in learner.depths[0], learner.depths[2]:
        prepared = prepare(f"{folder}#{len(kept)}", ModelOptions("float32"))
        served = on_torch(prepared.architecture, prepared.float_weights())
        expected = on_torch(learner.architecture.with_layers(kept), families.read_weights(folder))
        assert_close(*(everything(model, *encoded(model, PAIRS)) for model in (served, expected)), 1e-6)
    with pytest.raises(ModelError, match="runs with 2, 3, 4 decoder layers, not 1"):
        prepare(f"{folder}#1", ModelOptions("float32"))
    with pytest.raises(ModelError, match="has one depth"):
        prepare(f"{teacher}#2", ModelOptions("float32"))


def test_a_right_to_left_student_speaks_in_reading_order(taught):
    scheduler = Scheduler(on_torch(*load(taught("right-to-left"))))
    source, right, wrong = [2, 3, 4, 5, END], [25, 24, 23, 22], [25, 24, 23, 30]
    scheduler.submit(
        [
            Job(0, source, [START], align=True),
            Job(1, source, [START], given=[right, wrong], align=True),
            Job(2, source, [START], SearchOptions(8), phrases=[[31, 32]]),
        ]
    )
    free, given, forced = (result.hypotheses for result in sorted(scheduler.drain(), key=lambda r: r.id))
    assert free[0].tokens == given[0].tokens == right
    np.testing.assert_allclose(free[0].attention, given[0].attention, atol=0.01)
    assert given[1].token_scores[3] < -2 < given[0].token_scores[3]
    assert forced[0].tokens[forced[0].tokens.index(31) + 1] == 32
    with pytest.raises(InvalidRequestError, match="cannot complete a prefix"):
        scheduler.submit([Job(3, source, [START], prefix=[25])])


def test_a_student_offers_only_the_pair_that_it_learnt(taught):
    tokenizer = families.read_tokenizer(taught(DEFAULT_PRESET))
    assert tokenizer.pairs == {("en", "de")}
    with pytest.raises(InvalidRequestError, match="does not translate into 'fr'"):
        tokenizer.encode("A boat", "en", "fr")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2}, "upgrade Dragoman"),
        ({"layers": 0}, "do not make a decoder"),
        ({"decoder_weights": [0, 0]}, "do not make a decoder"),
        ({"layers": 2}, "lacks the weight decoder.1"),
        ({"hidden_width": 8}, "where config.json implies"),
        ({"teacher": []}, "not a JSON object"),
    ],
)
def test_a_config_that_does_not_fit_is_refused(checkpoint, tmp_path, change, message):
    folder = save(untrained(checkpoint("t5"), PRESETS[DEFAULT_PRESET]), checkpoint("t5"), tmp_path)
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | change))
    with pytest.raises(ModelError, match=message):
        load(folder)


@pytest.mark.parametrize("seed", range(5))
def test_batches_hold_every_lesson_once_and_are_even(lessons, seed):
    chance = random.Random(seed)
    some, tokens = chance.sample(lessons, chance.randrange(100, 1000)), chance.randrange(40, 200)
    found = batches(some, tokens, chance)
    assert sorted(lesson.source for batch in found for lesson in batch) == sorted(
        each.source for each in some
    )
    assert all(0.6 < sum(len(lesson.states) for lesson in batch) / tokens < 1.5 for batch in found)


def test_copied_words_are_not_in_demand():
    likely, chances = torch.tensor([[1, 2], [3, 2]]), torch.tensor([[0.5, 0.25], [0.5, 0.5]])
    assert demand([Lesson((3,), [1], None, None, likely, chances)], 5).tolist() == [0, 0.5, 0.75, 0, 0]


def test_words_are_left_out_only_after_enough_text():
    wanted = np.zeros(1000, np.float32)
    wanted[:30], wanted[30:70] = 1, 10
    assert selection.usual_words(wanted) is None
    wanted[30:70] = 1000
    usual = selection.usual_words(wanted).tolist()
    assert set(range(70)) <= set(usual) and len(usual) < 200


def test_only_usual_words_and_the_sources_are_scored(tmp_path, monkeypatch):
    monkeypatch.setattr(selection, "WORTHWHILE", 100)  # of so few words, selection saves nothing
    architecture, weights = load(make_t5(tmp_path, d_model=100))
    weights["output.demand"] = np.float32([0] * 40 + [1000] * 64 + [0] * 13)
    jobs = [Job(i, [3 + i, 9, 1], [0], SearchOptions(1), 10) for i in range(40)]
    packed = pack(architecture, weights, 8, jobs)
    model, drafter = on_cpu(architecture, packed), on_cpu(architecture, packed)
    for source in [5, 6, 50], [7]:
        words = sorted({*source, *range(40, 104)})
        query = Query(np.int32([len(words)]), np.int32([words]))
        read = encoded(Drafting(model, drafter), [(source, [0])])
        found = model.score(*read, query)
        assert drafter.score(*read, query).words.tolist() == found.words.tolist()
        assert sorted(found.words[0]) == words
        np.testing.assert_allclose(np.sort(found.log_probabilities), np.sort(found.named), atol=1e-5)
