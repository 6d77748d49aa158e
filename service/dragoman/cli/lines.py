"""Two files whose lines belong together."""

import argparse
import re

from dragoman.cli import files
from dragoman.errors import InvalidRequestError


def add_pair(parser: argparse.ArgumentParser, other: str) -> None:
    add = parser.add_argument
    add("sources", metavar="SOURCES", help="a file with one sentence on each line")
    add(other, metavar=other.upper(), help=f"a file with their {other}, line by line")
    add("--from", dest="source", metavar="CODE", help="source language, if several would fit")
    add("--to", dest="target", metavar="CODE", required=True, help="target language")
    add("--encoding", help="of the files, if it is not Unicode")


def read_parallel(first: str, second: str, encoding: str | None) -> tuple[list[str], list[str]]:
    """Lines that are blank in both files are left out."""
    left, right = read_lines(first, encoding), read_lines(second, encoding)
    if len(left) != len(right) or not left:
        raise InvalidRequestError(
            f"{first} has {len(left):,} lines and {second} has {len(right):,}. They must match line by line."
        )
    pairs = [pair for pair in zip(left, right, strict=True) if any(pair)]
    return [line for line, _ in pairs], [line for _, line in pairs]


def read_lines(name: str, encoding: str | None) -> list[str]:
    from dragoman.formats.files import decode

    try:
        text = decode(files.read(name), "text", encoding).removeprefix("\ufeff").rstrip()
    except InvalidRequestError as error:
        raise InvalidRequestError(f"{name}: {error}") from None
    return [line.strip() for line in re.split(r"\r\n?|\n", text)] if text else []
