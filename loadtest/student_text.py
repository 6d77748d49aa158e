"""Gathers the English text that the documented students learn from, out of NLTK's corpora."""

import argparse
import html
import random
import re
from collections.abc import Iterator
from pathlib import Path

from dragoman.text.segmenter import segment

# By files, what in them is text.
SOURCES = {
    "abc/*.txt": r".+",
    "rte/*.xml": r"(?<=<t>).+(?=</t>)",
    "ieer/*_*": r"(?s)(?<=<TEXT>).+?(?=</TEXT>)",
    "state_union/*.txt": r".+",
    "reuters/test/*": r"(?s)(?<=\n).+",
    "europarl_raw/english/*": r".+",
    "framenet_v17/lu/*.xml": r"(?<=<text>)[^<]+",
}
MOST_OF_A_SOURCE = 60_000  # sentences


def sentences(folder: Path, files: str, pattern: str) -> Iterator[str]:
    for path in sorted(folder.glob(files)):
        for found in re.findall(pattern, path.read_text("utf-8", errors="ignore")):
            for piece in segment(as_typed(found), "en"):
                if 3 <= piece.count(" ") <= 60 and not piece.isupper():
                    yield piece


def as_typed(text: str) -> str:
    """Some of the corpora are cut into tokens."""
    text = " ".join(html.unescape(re.sub(r"<[^>]*>", "", text)).split())
    text = re.sub(r"(``?|[($£]) ", r"\1", re.sub(r" (?=[.,;:!?)%]|n't|''|'(s|re|ve|ll|d|m)\b)", "", text))
    return re.sub(r"``?|''", '"', text).replace("' s ", "'s ").replace(" -- ", " - ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder nltk_data/corpora")
    folder, shuffle = parser.parse_args().corpora, random.Random(0).shuffle
    for files, pattern in SOURCES.items():
        found = list(dict.fromkeys(sentences(folder, files, pattern)))
        shuffle(found)
        print(*found[:MOST_OF_A_SOURCE], sep="\n")


if __name__ == "__main__":
    main()
