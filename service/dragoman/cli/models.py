"""dragoman models"""

import argparse
import shutil
from collections.abc import Callable
from pathlib import Path

from dragoman.cli.options import add_settings, read_settings
from dragoman.errors import InvalidRequestError
from dragoman.languages import catalogue
from dragoman.settings import STARTER_MODEL, Settings
from dragoman_engine.paths import local_folder


def define(parser: argparse.ArgumentParser) -> None:
    parser.description = "Lists, downloads, prepares and removes models."
    parser.set_defaults(run=_list)
    actions = parser.add_subparsers(metavar="ACTION")

    def add(name: str, run: Callable[[argparse.Namespace], None], meaning: str, *settings: str) -> None:
        action = actions.add_parser(name, help=meaning, description=f"{meaning.capitalize()}.")
        action.add_argument(
            "names", nargs="*", metavar="MODEL", help="a pair such as de-en, a name or a folder"
        )
        add_settings(action, Settings, ["model", "pair", "languages", "cache_dir", *settings])
        action.set_defaults(run=run)

    add("list", _list, "show the catalogue, and what is on this machine")
    add("download", _download, "fetch models without preparing them")
    add(
        "prepare",
        _prepare,
        "fetch and prepare models, so that a server starts at once",
        "device",
        "precision",
    )
    add("remove", _remove, "delete the prepared copies and the download; a folder of your own stays")


def _list(options: argparse.Namespace) -> None:
    from dragoman_engine.checkpoints import downloaded_models
    from dragoman_engine.store import prepared_copies

    settings, downloaded = read_settings(options, Settings), downloaded_models()
    rows = [("en-de,fr,ro", STARTER_MODEL, "Apache-2.0")]
    rows += [(entry.pair, entry.model, entry.licence) for entry in catalogue.ENTRIES.values()]
    chosen = _chosen(options, settings)
    rows += [("", name, "see its card") for name in chosen if all(name != row[1] for row in rows)]
    table = [("PAIR", "MODEL", "LICENCE", "STATE")]
    for pair, name, licence in rows:
        if name in chosen or not _names_any(options):
            state = (
                "prepared"
                if prepared_copies(name, settings.cache_dir)
                else "downloaded" * (name in downloaded)
            )
            table.append((pair, name, licence, state or "-"))
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for row in table:
        print("  ".join(map(str.ljust, row, widths, strict=True)).rstrip())


def _download(options: argparse.Namespace) -> None:
    from dragoman_engine.store import find_checkpoint

    for name in _chosen(options, read_settings(options, Settings)):
        print(f"{name} is in {find_checkpoint(name)}")


def _prepare(options: argparse.Namespace) -> None:
    from dragoman_engine.devices import choose_gpus
    from dragoman_engine.store import ModelOptions, prepare

    settings = read_settings(options, Settings)
    gpus = choose_gpus(settings.device, settings.precision)
    how = ModelOptions(settings.precision, device="cuda" if gpus else "cpu")
    for name in _chosen(options, settings):
        print(f"{name} is prepared, in {prepare(name, how, settings.cache_dir).size / 1e6:,.0f} MB")


def _remove(options: argparse.Namespace) -> None:
    from dragoman_engine.checkpoints import downloaded_models
    from dragoman_engine.store import prepared_copies

    if not _names_any(options):
        raise InvalidRequestError("Name what to remove, as in: dragoman models remove de-en")
    settings, downloaded = read_settings(options, Settings), downloaded_models()
    for name in _chosen(options, settings):
        folders = prepared_copies(name, settings.cache_dir)
        if name in downloaded and not Path(name).is_dir():
            folders.append(downloaded[name])
        try:
            for folder in folders:
                shutil.rmtree(folder)
        except OSError as error:
            raise InvalidRequestError(f"Cannot remove {name} ({error}). Check the permissions.") from None
        print(f"Removed {name}" if folders else f"{name} is not on this machine")


def _chosen(options: argparse.Namespace, settings: Settings) -> list[str]:
    """What the command line names; if that is nothing, what a server would serve."""
    words = getattr(options, "names", [])
    names = [word for word in words if "/" in word or local_folder(word)]
    pairs = [word for word in words if word not in names]

    def setting(name: str) -> list[str]:
        return getattr(settings, name) if name in options or not _names_any(options) else []

    listed = [entry.model for entry in catalogue.choose([*pairs, *setting("pair")], setting("languages"))]
    return list(dict.fromkeys([*names, *setting("model"), *listed]))


def _names_any(options: argparse.Namespace) -> bool:
    return any(getattr(options, name, None) for name in ("names", "model", "pair", "languages"))
