import json
import re
import socket
import subprocess
import sys

import pytest

HOUSE = "The house is small."
HAUS = "Das Haus ist klein."


@pytest.fixture
def dragoman(tmp_path):
    def run(*arguments, stdin=b""):
        command = [sys.executable, "-m", "dragoman", *arguments]
        return subprocess.run(command, input=stdin, capture_output=True, cwd=tmp_path)

    return run


def test_translates_words_given_as_arguments(dragoman):
    result = dragoman("translate", "--to=de", "--text", HOUSE, "--text", "42")
    assert (result.returncode, result.stdout) == (0, f"{HAUS}\n42\n".encode())


def test_translates_standard_input(dragoman):
    result = dragoman("translate", "--from=en", "--to=de", "--beam-size=1", stdin=f" {HOUSE}\r\n".encode())
    assert result.stdout == f" {HAUS}\r\n".encode()


def test_translates_files_into_a_folder(dragoman, tmp_path):
    (tmp_path / "de").mkdir()
    (tmp_path / "notepad.txt").write_bytes(f"{HOUSE}\r\n\r\n{HOUSE}".encode("utf-16"))
    (tmp_path / "empty.txt").touch()
    assert dragoman("translate", "notepad.txt", "empty.txt", "--to=de", "--output=de").returncode == 0
    written = {path.name: path.read_bytes().decode() for path in (tmp_path / "de").iterdir()}
    assert written == {"notepad.txt": f"{HAUS}\r\n\r\n{HAUS}", "empty.txt": ""}


def test_updates_locale_files_for_several_languages(dragoman, tmp_path):
    (tmp_path / "en.json").write_text(json.dumps({"a": HOUSE, "b": HOUSE}))
    (tmp_path / "de.json").write_text('{"a": "Klein!"}')
    (tmp_path / "broken.yaml").write_text("a: 1\nb: c: d")
    result = dragoman("translate", ".", "--to=de,fr", "--update")
    assert (result.returncode, result.stderr.count(b"broken.yaml: Line 2")) == (1, 1)
    assert json.loads((tmp_path / "de.json").read_text()) == {"a": "Klein!", "b": HAUS}
    assert json.loads((tmp_path / "fr.json").read_text()) == dict.fromkeys("ab", "La maison est petite.")
    assert len(list(tmp_path.iterdir())) == 4


def test_takes_a_format_and_the_text_options(dragoman):
    options = ["--format=JSON", "--join-lines", "--protect=house"]
    result = dragoman("translate", "--to=de", *options, stdin=rb'["The house\nis small."]')
    assert re.fullmatch(rb'\["\w+ house ist klein."\]', result.stdout)


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["translate", "--to=de", HOUSE], "put --text before them"),
        (["translate", "--to=de", "--text", "two", "words"], "Put quotes around"),
        (["translate", "--to=tlh", "--text", HOUSE], "Choose a target from de, fr, ro"),
        (["serve", "--workers=0"], "workers cannot be '0'"),
        (["serve", "--port=0", "--workers=1", "--model=./nowhere"], "nowhere"),
    ],
)
def test_a_mistake_gets_one_line_of_advice(dragoman, arguments, advice):
    result = dragoman(*arguments)
    [line] = result.stderr.decode().splitlines()
    assert advice in line
    assert (result.returncode, result.stdout) == (1, b"")


def test_a_busy_port_is_reported_before_any_model_is_loaded(dragoman):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = dragoman("serve", f"--port={taken.getsockname()[1]}", "--model=./nowhere")
    assert b"is in use" in result.stderr
    assert result.returncode == 1


def test_prints_details_as_json(dragoman):
    result = dragoman(
        "translate", "--to=de", "--text", HOUSE, "--n-best=2", "--stop=bound", "--alternatives=1"
    )
    found = json.loads(result.stdout)
    assert (found["text"], len(found["n_best"]), len(found["alternatives"])) == (HAUS, 2, 1)


def test_streams_standard_input(dragoman):
    result = dragoman("translate", "--to=de", "--stream", stdin=f"{HOUSE}\r\n\r\n{HOUSE}\n".encode("utf-16"))
    assert result.stdout.decode() == f"{HAUS}\r\n\r\n{HAUS}\n"


def test_scores_translations(dragoman, tmp_path):
    (tmp_path / "en").write_text(f"{HOUSE}\n{HOUSE}\n")
    (tmp_path / "de").write_text(f"{HAUS}\nDer Hund bellt.\n")
    right, wrong = map(
        json.loads, dragoman("score", "en", "de", "--to=de", "--workers=1").stdout.splitlines()
    )
    assert right["confidence"] > 0.8 > 0.1 > wrong["confidence"]


def test_evaluates_settings_side_by_side(dragoman, tmp_path, translator, sentences):
    sources = sentences[::24]
    references = [each.text for each in translator.translate(sources, target="de")]
    (tmp_path / "en").write_text("\n".join(sources))
    (tmp_path / "de").write_text("\r\n".join([*references[:-1], "Der Hund bellt.", ""]), "utf-16", newline="")
    settings = ["-s", "default", "-s", "temperature=1.3 beam-size=1", "--latency-lines=2", "--plot=beam.png"]
    result = dragoman("evaluate", "en", "de", "--to=de", "--json", *settings, "-s", "beam_size=4")
    default, sampled, same = map(json.loads, result.stdout.splitlines())
    assert (same["chrf_p"], same["bleu_p"]) == (1, 1)
    assert 100 > default["chrf"] > 90 > sampled["chrf"]
    assert (default["chrf_p"], sampled["chrf_p"] < 0.01) == (None, True)
    assert (default["model_errors"], default["search_errors"], sampled["search_errors"] > 0.3) == (
        0.05,
        0,
        True,
    )
    assert (tmp_path / "beam.png").read_bytes().startswith(b"\x89PNG")


def test_takes_a_glossary_from_a_file_or_by_name(dragoman, tmp_path):
    (tmp_path / "terms.csv").write_text("house;Gebäude\r\n", "utf-8-sig")
    database = f"--database-url=sqlite:///{tmp_path}/glossaries.db"
    assert (
        dragoman("glossary", "create", "mine", "terms.csv", "--from=en", "--to=de", database).returncode == 0
    )
    for glossary in ("terms.csv", "mine"):
        result = dragoman("translate", "--to=de", "--text", HOUSE, f"--glossary={glossary}", database)
        assert result.stdout.decode() == "Das Gebäude ist klein.\n"
