"""The search's features on the real model, as users reach them."""

import json
import random
import re

import pytest

from dragoman import InvalidRequestError, ModelError, TimedOutError, Translator
from tests.service.formats.samples import TEXTS
from tests.tiny_models import make_marian

HOPE = "Hello {name}, we hope that the council will decide on this matter soon."
SMALL, FLAN = "google-t5/t5-small", "google/flan-t5-small"


def first(server, text, **fields):
    return server.ask(text, **fields).raise_for_status().json()["translations"][0]


def events(response):
    blocks = "".join(response.iter_text()).split("\n\n")[:-1]
    parsed = (re.fullmatch(r"(?:event: (\w+)\n)?data: (.*)", block) for block in blocks)
    return [(match[1], json.loads(match[2])) for match in parsed]


def test_alternatives_leave_the_translation_alone_and_keep_the_markup(server):
    page = f"<p>{HOPE.replace('council', '<b>council</b>')}</p>"
    found = first(server, page, format="html", alternatives=3)
    assert found["text"] == first(server, page, format="html")["text"]
    assert len({found["text"], *found["alternatives"]}) == 4
    assert all(
        re.fullmatch(r"<p>[^<]*\{name\}[^<]*<b>[\w ]+</b>[^<]*</p>", each) for each in found["alternatives"]
    )


@pytest.mark.parametrize("format", TEXTS)
def test_every_format_can_be_written_out_again(translator, format):
    found = translator.translate(TEXTS[format], target="de", format=format, n_best=2, beam_size=2)
    assert found.n_best[0].text == found.text != found.n_best[1].text


def test_the_n_best_come_in_order_and_agree_with_scoring(server):
    n_best = first(server, HOPE, search={"n_best": 6, "length_form": "power", "length_penalty": 1})["n_best"]
    scores = [each["score"] for each in n_best]
    assert (len(scores), scores) == (6, sorted(scores, reverse=True))
    body = {"text": HOPE, "translation": [each["text"] for each in n_best], "target": "de"}
    rated = server.post("/api/v1/score", json=body).json()["scores"]
    assert [each["log_probability"] / each["tokens"] for each in rated] == pytest.approx(scores, abs=0.02)


def test_scoring_points_at_the_wrong_word(translator):
    translation = "Das Haus von {name} ist  blau."
    words = translator.score("The house of {name} is small.", translation, target="de").words
    assert [translation[word.start : word.end] for word in words if word.confidence < 0.05] == ["blau."]


def test_a_seed_gives_the_same_sample_in_any_batch(server, sentences):
    samples = [
        server.translate(sentences[:9], search={"temperature": 1, "beam_size": 1, "seed": n}) for n in (1, 2)
    ]
    assert samples[0] != samples[1]
    assert server.translate(sentences[4], search={"temperature": 1, "beam_size": 1, "seed": 2}) == [
        samples[1][4]
    ]


def test_length_ratios_bound_the_translation(translator):
    def tokens(**search):
        return translator.score(
            HOPE, translator.translate(HOPE, target="fr", **search).text, target="fr"
        ).tokens

    assert tokens(max_length_ratio=1.15, beam_size=8) < tokens() < tokens(min_length_ratio=1.9)


@pytest.mark.parametrize(
    ("prefix", "goes_on"),
    [("Guten Tag {name}, ", "wir hoffen"), ("Hallo {name}, wir wü", "nsch"), ("Hallo  Łódź ", "{name}")],
)
def test_a_prefix_is_kept_byte_for_byte_and_completed(translator, prefix, goes_on):
    text = translator.translate(HOPE, target="de", prefix=prefix).text
    assert (text.startswith(prefix + goes_on), text.count("{name}")) == (True, 1)


def test_typing_the_models_own_translation_keeps_it(translator, sentences):
    draw = random.Random(0)
    for source in draw.sample(sentences, 12):
        whole = translator.translate(source, target="de", beam_size=1).text
        prefix = whole[: draw.choice([match.end() for match in re.finditer(r"\w{3}|\s", whole)])]
        assert translator.translate(source, target="de", beam_size=1, prefix=prefix).text == whole


def test_a_generous_time_limit_changes_nothing(server, sentences):
    for texts in (sentences[:1], sentences[:60]):
        found = server.ask(texts, time_limit_ms=600_000).json()["translations"]
        assert [each["text"] for each in found] == server.translate(texts)
        assert [each["time_limit"] for each in found] == [{"beam_size": 4, "skipped_passes": False}] * len(
            texts
        )


def test_an_impossible_time_limit_is_refused_and_its_work_stops(server, sentences, wait_until):
    for texts in (sentences[-1], sentences):
        response = server.ask(texts, time_limit_ms=0.5)
        assert (response.status_code, "time_limit_ms" in response.json()["detail"]) == (504, True)
    wait_until(
        lambda: server.metric("dragoman_running_sentences") + server.metric("dragoman_queued_sentences") == 0
    )


def test_a_stream_adds_up_to_the_translations(server, sentences):
    texts = ["\n\n".join(sentences[:40]) + " {n, plural, other {# files}} ", "", "42", HOPE]
    with server.stream("POST", "/api/v1/translate/stream", json={"text": texts, "target": "de"}) as response:
        *pieces, last = events(response)
    assert (response.headers["content-type"].split(";")[0], last, len(pieces) > 40) == (
        "text/event-stream",
        ("done", {}),
        True,
    )
    assert [piece["index"] for _, piece in pieces] == sorted(piece["index"] for _, piece in pieces)
    joined = ["".join(piece["text"] for _, piece in pieces if piece["index"] == i) for i in range(len(texts))]
    assert joined == server.translate(texts)


def test_a_stream_starts_early_and_stops_when_its_reader_leaves(server, sentences, wait_until):
    before = server.metric("dragoman_sentences_total")
    with server.stream(
        "POST", "/api/v1/translate/stream", json={"text": "\n".join(sentences * 10), "target": "de"}
    ) as response:
        assert next(response.iter_lines()).startswith("data: ")
    wait_until(
        lambda: server.metric("dragoman_running_sentences") + server.metric("dragoman_queued_sentences") == 0
    )
    assert server.metric("dragoman_sentences_total") - before < 2400


def test_streams_in_python(translator):
    text = "The house is small. The door is red."
    assert list(map(str, translator.stream(text, target="de"))) == [
        "Das Haus ist klein.",
        " Die Tür ist rot.",
    ]
    with pytest.raises(TimedOutError):
        list(translator.stream("Nobody has asked for this before.", target="de", time_limit_ms=0.01))


@pytest.mark.parametrize(
    ("path", "fields", "advice"),
    [
        ("translate", {"search": {"n_best": 5, "beam_size": 2}}, "cannot exceed beam_size"),
        ("translate", {"search": {"stop": "never"}}, "'settled', 'first', 'count' or 'bound'"),
        ("translate", {"search": {"coverage_floor": 0.2}}, "needs a coverage_penalty"),
        ("translate", {"search": {"rerank_model": "other"}}, f"Choose from {SMALL}"),
        ("translate", {"search": {"prefix": "Ja"}, "text": "Go away. Come back."}, "one sentence"),
        ("translate", {"search": {"prefix": "Ja"}, "format": "html"}, "in the format 'text'"),
        ("translate", {"time_limit_ms": 0}, "greater than 0"),
        ("translate/stream", {"format": "html"}, "plain text"),
        ("translate/stream", {"target": "tlh"}, "Choose a target"),
        ("score", {"text": ["a", "b"], "translation": "c"}, "one for each"),
        ("score", {"translation": "Ja " * 600}, "too long to score"),
    ],
)
def test_a_mistake_is_named(server, path, fields, advice):
    response = server.post(f"/api/v1/{path}", json={"text": "Yes.", "target": "de", **fields})
    assert (response.status_code, advice in response.json()["detail"]) == (422, True)


def test_ensembles_of_real_models(sentences):
    specs = [f"{method}={method}:{SMALL}@9+{FLAN}" for method in ("fusion", "selection", "recombination")]
    with Translator(ensemble=specs, workers=1, cache_size=0) as translator:
        assert translator.models() == ["fusion", "selection", "recombination", SMALL, FLAN]
        for name in translator.models()[:3]:
            page = translator.translate("The <b>house</b> is small.", target="de", format="html", model=name)
            assert page.text == "Das <b>Haus</b> ist klein."
        assert translator.translate(sentences[:8], target="de")[5] == translator.translate(
            sentences[5], target="de"
        )
        fused, small, flan = (
            translator.score("Good", "Schön", target="de", model=name).words[0].confidence
            for name in ("fusion", SMALL, FLAN)
        )
        assert fused == pytest.approx(0.9 * small + 0.1 * flan, rel=0.01)


def test_ensembles_that_cannot_work_are_refused(tmp_path):
    with pytest.raises(InvalidRequestError, match="NAME=METHOD"):
        Translator(ensemble=["both=mean:a+b"])
    with (
        pytest.raises(ModelError, match="cannot run as one"),
        Translator(ensemble=[f"x=fusion:{SMALL}+{make_marian(tmp_path)}"], workers=1),
    ):
        pass
