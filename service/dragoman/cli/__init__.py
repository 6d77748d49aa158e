"""The `dragoman` command."""

import argparse
import logging
import os
import sys
from collections.abc import Sequence

from dragoman.errors import DragomanError


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        options = _parser().parse_args(arguments)
        logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
        options.run(options)
    except DragomanError as error:
        print(f"dragoman: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # the reader has seen enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return 0


def _parser() -> argparse.ArgumentParser:
    # Imported here, so that Ctrl-C during the imports gives no traceback.
    from importlib.metadata import version

    from dragoman.cli import distill, evaluate, glossary, models, score, serve, translate, usage

    parser = argparse.ArgumentParser("dragoman", description="Self-hosted, low-latency machine translation.")
    parser.add_argument("--version", action="version", version=f"dragoman {version('dragoman')}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    serve.define(commands.add_parser("serve", help="run the HTTP server"))
    translate.define(
        commands.add_parser("translate", help="translate files, folders, standard input or --text")
    )
    glossary.define(commands.add_parser("glossary", help="manage stored glossaries"))
    usage.define(commands.add_parser("usage", help="show what each API key has had translated"))
    models.define(commands.add_parser("models", help="list, download, prepare or remove models"))
    score.define(commands.add_parser("score", help="rate given translations, word by word"))
    evaluate.define(commands.add_parser("evaluate", help="compare search settings against references"))
    distill.define(commands.add_parser("distill", help="train a faster student from a model"))
    return parser
