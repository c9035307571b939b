"""Finds the library and the command."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from ._errors import TunableError

LIBRARY_NAME = "libtunableshim.so"


def preload_list() -> list[str]:
    return os.environ.get("LD_PRELOAD", "").replace(":", " ").split()


def is_shim(path: str) -> bool:
    return os.path.basename(path).startswith(LIBRARY_NAME)


def _prefixes() -> Iterator[Path]:
    # A wheel keeps both inside the package. The rest serves a checkout or a `cmake --install` tree.
    yield Path(__file__).resolve().parent
    for path in filter(is_shim, preload_list()):
        yield Path(path).resolve().parent.parent
    if command := shutil.which("tunable"):
        yield Path(command).resolve().parent.parent


def _find(relative: str) -> str:
    for prefix in _prefixes():
        if (prefix / relative).is_file():
            return str(prefix / relative)
    raise TunableError(f"{relative} wasn't found: install the package with pip, or put `tunable` on PATH")


def library_path() -> str:
    """The absolute path of libtunableshim.so, for LD_PRELOAD. Doesn't load it."""
    return _find(f"lib/{LIBRARY_NAME}")


def command_path() -> str:
    return _find("bin/tunable")
