"""dragoman distill"""

import argparse
import math
import os
import random
import sys
from importlib.util import find_spec
from pathlib import Path

from dragoman.cli.lines import read_lines
from dragoman.cli.options import add_settings, read_settings
from dragoman.errors import InvalidRequestError
from dragoman.settings import Settings
from dragoman_engine.distill.presets import DEFAULT_PRESET, PRESETS
from dragoman_engine.jobs import DEFAULT_SEARCH

MINUTES = 45
LEAST_SENTENCES = 20
_HELD_OUT = 300  # or a tenth of the sentences


def define(parser: argparse.ArgumentParser) -> None:
    parser.description = "Trains a faster student on a model's own translations of your text."
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = "presets:\n" + "\n".join(f"  {name:20}{each.summary}" for name, each in PRESETS.items())
    add = parser.add_argument
    add("--from", dest="source", metavar="CODE", help="source language, if several would fit")
    add("--to", dest="target", metavar="CODE", required=True, help="target language")
    add("--text", required=True, metavar="FILE", help="sentences or paragraphs in the source language")
    add("--encoding", help="of the file, if it is not Unicode")
    add("--output", required=True, type=Path, metavar="DIR", help="a new folder, or one to go on with")
    add(
        "--preset",
        choices=PRESETS,
        default=DEFAULT_PRESET,
        metavar="NAME",
        help=f"(default: {DEFAULT_PRESET})",
    )
    add(
        "--minutes", type=float, default=MINUTES, metavar="N", help=f"of training in all (default: {MINUTES})"
    )
    add_settings(parser, Settings, ["model", "device", "cache_dir"])
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    settings, output = read_settings(options, Settings), options.output.expanduser()
    if not find_spec("torch"):
        raise InvalidRequestError("This needs torch; install dragoman[torch].")
    if not 0 < options.minutes < math.inf:
        raise InvalidRequestError("--minutes must be above 0.")
    if len(settings.model) != 1:
        raise InvalidRequestError("Name one teacher with --model.")
    lines = read_lines(options.text, options.encoding)
    if settings.cache_dir:  # for the kernels, which here run in this process
        os.environ["DRAGOMAN_CACHE_DIR"] = str(settings.cache_dir)

    from dragoman.evaluation import students  # other commands should not pay for these imports
    from dragoman.routing import Router
    from dragoman.workers.cores import available_cores
    from dragoman_engine.devices import choose_gpus
    from dragoman_engine.distill.course import Course, distill
    from dragoman_engine.store import ModelOptions, prepare

    gpus = choose_gpus(settings.device, "auto")
    teacher = prepare(settings.model[0], ModelOptions(device="cuda" if gpus else "cpu"), settings.cache_dir)
    route = Router([teacher]).find(options.source, options.target)
    held_out, sentences = _split(lines, route.source, options.text)
    course = Course(teacher, route.source, route.target, sentences, PRESETS[options.preset])
    try:
        record = distill(course, output, 60 * options.minutes, available_cores(), gpus[0] if gpus else 0)
    except KeyboardInterrupt:
        print("Stopped. The same command goes on from here.", file=sys.stderr)
        raise
    print(
        f"The student is in {output}, after {record.steps:,} steps on {record.sentences:,} translations.",
        flush=True,
    )
    beam_size = 1 if course.preset.block > 1 or course.preset.iterations else DEFAULT_SEARCH.beam_size
    request = {"source": route.source, "target": route.target, "beam_size": beam_size}
    print(students.compare(settings, teacher.name, str(output), held_out, **request))


def _split(lines: list[str], language: str, name: str) -> tuple[list[str], list[str]]:
    """The sentences to compare on, and those to learn from."""
    from dragoman.text.segmenter import is_sentence, segment

    sentences = list(dict.fromkeys(filter(is_sentence, segment("\n".join(filter(None, lines)), language))))
    if len(sentences) < LEAST_SENTENCES:
        raise InvalidRequestError(
            f"{name} has {len(sentences)} different sentences. A student needs tens of thousands."
        )
    random.Random(0).shuffle(sentences)
    count = min(_HELD_OUT, len(sentences) // 10)
    return sentences[:count], sentences[count:]
