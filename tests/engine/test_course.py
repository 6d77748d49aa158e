"""A whole training run, with a tiny teacher and a clock that ticks when it is read."""

import itertools

import pytest
from filelock import FileLock
from safetensors.numpy import load_file, save_file

from dragoman_engine import families
from dragoman_engine.distill.course import Course, distill
from dragoman_engine.distill.presets import DEFAULT_PRESET, PRESETS
from dragoman_engine.errors import InvalidRequestError, ModelError
from dragoman_engine.store import ModelOptions, prepare
from tests.tiny_models import ENGLISH, make_marian


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = make_marian(tmp_path_factory.mktemp("teacher"))
    tensors = load_file(folder / "model.safetensors")
    tensors["final_logits_bias"][0, 0] = 100  # or a random model would never end a translation
    save_file(tensors, folder / "model.safetensors")
    teacher = prepare(str(folder), ModelOptions("float32"))
    return Course(teacher, "en", "fr", ENGLISH, PRESETS[DEFAULT_PRESET])


def clock(interrupt_at=None):
    ticks = itertools.count()

    def read():
        if (now := next(ticks)) == interrupt_at:
            raise KeyboardInterrupt
        return now

    return read


def interrupted(course, output):
    with pytest.raises(KeyboardInterrupt):
        distill(course, output, 40, clock=clock(interrupt_at=30))
    return output


def test_a_run_leaves_only_a_model(course, tmp_path):
    assert distill(course, tmp_path / "new/student", 10, clock=clock()).steps == 8
    assert {file.name for file in (tmp_path / "new/student").iterdir()} == {
        *("config.json", "model.safetensors", "tokenizer_config.json"),
        *("source.spm", "target.spm", "vocab.json"),
    }
    student = prepare(str(tmp_path / "new/student"), ModelOptions("float32"))
    assert (student.architecture.decoder.layers, student.tokenizer().pairs) == (1, {("en", "fr")})
    with pytest.raises(ModelError, match="is a student"):
        distill(course._replace(teacher=student), tmp_path / "second", 10)


def test_an_interrupted_run_goes_on_with_its_weights_and_the_time_that_is_left(course, tmp_path):
    assert distill(course, interrupted(course, tmp_path / "a"), 40, clock=clock()).steps in range(33, 39)
    distill(course, interrupted(course, tmp_path / "b"), 1, clock=clock())
    distill(course, tmp_path / "untrained", 1, clock=clock())
    kept, first = (
        families.read_weights(tmp_path / name)["decoder.0.feed.up.weight"] for name in ("b", "untrained")
    )
    assert abs(kept - first).mean() > 0.01 * abs(first).mean()


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"sentences": ENGLISH[1:]}, "text"),
        ({"target": "de"}, "pair"),
        ({"preset": PRESETS["narrow"]}, "preset"),
    ],
)
def test_a_run_does_not_go_on_with_another_task(course, tmp_path, change, named):
    with pytest.raises(InvalidRequestError, match=f"began with another {named}\\."):
        distill(course._replace(**change), interrupted(course, tmp_path), 40)
    with pytest.raises(ModelError, match="is an unfinished student"):
        prepare(str(tmp_path))


def test_a_damaged_state_is_named(course, tmp_path):
    state = interrupted(course, tmp_path) / "training.pt"
    state.write_bytes(state.read_bytes()[:5000])
    with pytest.raises(InvalidRequestError, match=r"training\.pt is damaged"):
        distill(course, tmp_path, 40)


def test_nothing_is_overwritten(course, tmp_path):
    with FileLock(tmp_path / "training.lock"), pytest.raises(InvalidRequestError, match="Another process"):
        distill(course, tmp_path, 40)
    (tmp_path / "config.json").write_text("mine")
    with pytest.raises(InvalidRequestError, match="is not empty"):
        distill(course, tmp_path, 40)
    with pytest.raises(InvalidRequestError, match="Cannot write the student"):
        distill(course, tmp_path / "config.json", 40)
    assert (tmp_path / "config.json").read_text() == "mine"


def test_text_that_teaches_nothing_is_refused(course, tmp_path):
    with pytest.raises(InvalidRequestError, match="finished none of 1 sentences"):
        distill(course._replace(sentences=["boat " * 300]), tmp_path, 40)
