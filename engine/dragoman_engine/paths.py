"""Where Dragoman keeps what it can always rebuild, and which folder a model's name means."""

import os
import re
from pathlib import Path

from platformdirs import user_cache_path


def cache_root() -> Path:
    return Path(os.environ.get("DRAGOMAN_CACHE_DIR") or user_cache_path("dragoman")).expanduser()


def local_folder(name: str) -> Path | None:
    path = Path(split_depth(name)[0]).expanduser()
    return path.resolve() if name and path.is_dir() else None


def split_depth(name: str) -> tuple[str, int | None]:
    """FOLDER#3 is a student with three of its decoder layers."""
    found = None if Path(name).expanduser().is_dir() else re.fullmatch(r"(.+)#(\d{1,4})", name)
    return (found[1], int(found[2])) if found else (name, None)
