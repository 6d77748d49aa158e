"""Quantisation and vocabulary selection, on a model trained here and on real t5-small."""

import json
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from dragoman_engine import isa
from dragoman_engine.backends.cpu import precision, selection
from dragoman_engine.backends.cpu.packed import PackedModel
from dragoman_engine.backends.cpu.preparation import pack
from dragoman_engine.engine import Engine
from dragoman_engine.errors import ModelError
from dragoman_engine.search.scorer import Query
from dragoman_engine.store import ModelOptions, prepare
from tests.models import encoded, on_cpu, on_torch, translate
from tests.toy_task import accuracy, toy_jobs


def test_a_model_learns_through_the_torch_back_end(trained):
    assert accuracy(on_torch(*trained)) > 0.97


@pytest.mark.parametrize("bits", [8, 4])
def test_the_trained_model_survives_quantisation_and_saving(trained, bits, tmp_path):
    architecture, weights = trained
    pack(architecture, weights, bits, toy_jobs()).save(tmp_path)
    packed = PackedModel.load(tmp_path)
    assert np.median([matrix.bits for matrix in packed.matrices.values()]) == bits
    assert accuracy(on_cpu(architecture, packed)) > 0.97


def test_a_fragile_layer_is_kept_wide(trained):
    """Two hidden units with huge outputs that cancel: harmless in floating point, fatal in 8 bits."""
    architecture, weights = trained
    architecture = replace(architecture, decoder=replace(architecture.decoder, hidden_width=54))
    weights = dict(weights)
    for layer, size in enumerate([0, 100_000]):
        up, down = f"decoder.{layer}.feed.up", f"decoder.{layer}.feed.down"
        signs = np.sign(weights[f"{down}.weight"][:, :1])
        weights[f"{up}.weight"] = np.vstack(
            [weights[f"{up}.weight"], *[size * weights[f"{up}.weight"][0]] * 2]
        )
        weights[f"{up}.bias"] = np.append(weights[f"{up}.bias"], np.float32([0, 0]))
        weights[f"{down}.weight"] = np.hstack([weights[f"{down}.weight"], signs * 3, signs * -3])

    packed = pack(architecture, weights, 8, toy_jobs())
    assert packed.report["widened"] == {"decoder.1.feed.down": 16}
    assert accuracy(on_cpu(architecture, packed)) > 0.97


def test_weights_that_are_not_numbers_are_refused(trained):
    architecture, weights = trained
    name = "decoder.0.feed.up.weight"
    with pytest.raises(ModelError, match=f"{name} holds NaN"):
        pack(architecture, weights | {name: weights[name] * np.nan}, 8, toy_jobs())


@pytest.mark.parametrize(("true_rank", "selects"), [(40, True), (256, False)])
def test_selection_switches_off_where_no_screen_finds_the_words(trained, true_rank, selects):
    random = np.random.default_rng(0)
    weight = (random.normal(size=(4096, true_rank)) @ random.normal(size=(true_rank, 256))).astype(np.float32)
    weight, bias = weight / np.float32(4 * true_rank**0.5), np.zeros(4096, np.float32)
    fit, held_out = random.normal(size=(2, 1000, 256)).astype(np.float32)
    model = selection.with_selection(trained[0], precision.wide_model(*trained), weight, bias, fit, held_out)
    assert (model.margin is not None) == selects


UNUSUAL = [
    "Mr Okonkwo-Szabo flew from Ouagadougou to Tegucigalpa with Dr Vaitheeswaran.",
    "Call 0049 30 884 7712 before 17:45 on 29/02/2028 and quote order 7F3-99021.",
    "Unmute microphone",
    "Sync conflict: keep both versions, or overwrite the remote branch?",
    "Methylprednisolone may aggravate a latent strongyloidiasis.",
]


@pytest.fixture(scope="module")
def t5():
    def load(**options):
        return Engine(prepare("google-t5/t5-small", ModelOptions(**options)), max_threads=2)

    tokenizer = prepare("google-t5/t5-small").tokenizer()
    return load, [tokenizer.encode(text, "en", target) for text in UNUSUAL for target in ("de", "fr", "ro")]


def test_selection_and_int8_keep_a_real_models_predictions(t5):
    load, sources = t5
    exact, whole, selected = load(precision="float32"), load(vocabulary_selection=False), load()
    translations = translate(exact, sources, beam_size=1)
    for source, translation in zip(sources, translations, strict=True):
        following = np.array([*translation.tokens, 1], np.int32)[:, None]
        query = Query(np.ones(len(following), np.int32), np.hstack([following, following * 0 + 31000]))
        expected, *others = (
            engine.model.score(*encoded(engine.model, [(source, [0, *translation.tokens])]), query)
            for engine in (exact, whole, selected)
        )
        for found in others:
            np.testing.assert_allclose(found.named, expected.named, atol=0.4, rtol=0.04)
            assert np.abs(found.log_probabilities - expected.log_probabilities).mean() < 0.06
    assert PackedModel.load(prepare("google-t5/t5-small").folder).margin is not None


@pytest.mark.parametrize("beam_size", [1, 4])
def test_a_sentence_gives_the_same_result_alone_in_a_batch_and_on_two_cores(t5, beam_size):
    load, sources = t5
    engine = load()
    together = translate(engine, sources * 6, beam_size=beam_size)
    engine.threads = 2
    assert together == [translate(engine, [source], beam_size=beam_size)[0] for source in sources] * 6


def test_naming_words_changes_no_other_score(t5):
    load, sources = t5
    model, pairs, top = load().model, [(sources[0], [0])], np.array([5], np.int32)
    plain = model.score(*encoded(model, pairs), Query(top))
    naming = model.score(*encoded(model, pairs), Query(top, np.arange(9000, dtype=np.int32)[None]))
    np.testing.assert_array_equal(naming.log_probabilities, plain.log_probabilities)


TRANSLATE = """
import json, sys
from dragoman_engine.engine import Engine
from dragoman_engine.jobs import Job
from dragoman_engine.store import prepare

engine = Engine(prepare("google-t5/t5-small"))
engine.submit(Job(i, source, [0]) for i, source in enumerate(json.loads(sys.argv[1])))
print([result.hypotheses[0].tokens for result in sorted(engine.drain(), key=lambda result: result.id)])
"""


@pytest.mark.parametrize("name", isa.supported()[1:])
def test_other_instruction_sets_translate_alike(t5, name):
    """Not always word for word, since they round differently and some words are close calls."""
    load, sources = t5
    command, environment = (
        [sys.executable, "-c", TRANSLATE, str(sources)],
        os.environ | {"DRAGOMAN_ISA": name},
    )
    found = json.loads(subprocess.check_output(command, env=environment))
    expected = [hypothesis.tokens for hypothesis in translate(load(), sources)]
    assert np.mean([one == other for one, other in zip(found, expected, strict=True)]) >= 0.8
