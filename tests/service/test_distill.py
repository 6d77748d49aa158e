"""`dragoman distill` on real t5-small, for a few seconds, and its student behind a server."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from dragoman import Translator
from dragoman.errors import InvalidRequestError
from dragoman_engine.sample_text import ENGLISH

TEACHER = "google-t5/t5-small"


def distill(folder, *options):
    command = [sys.executable, "-m", "dragoman", "distill", "--to=de", "--text=text.txt", "--output=student"]
    return subprocess.run([*command, *options], capture_output=True, cwd=folder, text=True)


def relabelled(student, **changes):
    copy = Path(shutil.copytree(student, f"{student}-{'-'.join(changes)}"))
    (copy / "config.json").write_text(json.dumps(json.loads((copy / "config.json").read_text()) | changes))
    return copy


@pytest.mark.parametrize(
    ("text", "option", "advice"),
    [
        (b"One sentence.\n" * 100, "--minutes=1", "has 1 different sentences"),
        (b"Caf\xe9 au lait.", "--minutes=1", "encoding"),
        (b"", "--text=absent.txt", "absent.txt: Cannot read it"),
        (b"", "--minutes=nan", "--minutes must be above 0"),
        (b"", "--to=ja", "Choose a target from de, fr, ro"),
    ],
)
def test_a_mistake_is_named_before_any_training(tmp_path, text, option, advice):
    (tmp_path / "text.txt").write_bytes(text)
    result = distill(tmp_path, option)
    assert (result.returncode, advice in result.stderr) == (1, True), result.stderr
    assert not (tmp_path / "student").exists()


def test_a_student_is_trained_compared_and_served(tmp_path, serve):
    (tmp_path / "text.txt").write_text("\r\n\r\n".join(ENGLISH), "utf-16")
    result, student = distill(tmp_path, "--minutes=0.1"), str(tmp_path / "student")
    assert "On 2 sentences that it has not seen" in result.stdout, result.stderr

    drafting = f"--ensemble=fast=drafting:{TEACHER}+{student}"
    with serve(
        f"--model={student}", f"--model={TEACHER}", drafting, "--workers=1", "--cache-size=0"
    ) as server:
        [page] = server.translate("The <b>house</b> of {name} is small.", source="en", format="html")
        assert all(part in page for part in ("<b>", "</b>", "{name}", "Haus"))
        assert server.ask("Hello", "fr", model=student).status_code == 422
        for sentence in ENGLISH[:6]:
            greedy = server.translate(sentence, model=TEACHER, search={"beam_size": 1})
            assert server.translate(sentence, model="fast") == greedy

    # It has not learnt to write in blocks, so it garbles its first try, which the checks must catch.
    with Translator(relabelled(student, block=4), precision="float32", workers=1) as translator:
        text = "The house of {name} has 25 rooms."
        assert "{name}" in (found := translator.translate(text, target="de", confirm_blocks=False).text)
        assert "25" in found and found != text

    # The same weights, said to write backwards. Only how the service treats such a model is at stake.
    with Translator(relabelled(student, right_to_left=True), precision="float32", workers=1) as translator:
        with pytest.raises(InvalidRequestError, match="cannot complete a prefix"):
            translator.translate("The house is small.", target="de", prefix="Das")
        turned, plain = translator.score("Good morning", ["Morgen Guten", "Guten Morgen"], target="de")
        assert turned.confidence > plain.confidence
