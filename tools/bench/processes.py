"""Starts the benchmarks' processes, with the shim or without it."""

from __future__ import annotations

import argparse
import os
from pathlib import Path


def add_library_option(parser: argparse.ArgumentParser) -> None:
    def library(text: str) -> Path:
        if not Path(text).is_file():
            raise argparse.ArgumentTypeError(f"{text} doesn't exist: build the project, or give --library")
        return Path(text).resolve()

    built = Path(__file__).resolve().parents[2] / "build/lib/libtunableshim.so"
    parser.add_argument(
        "--library", type=library, default=str(built), help="the shim (default: this checkout's build)"
    )


def environment(library: Path | None) -> dict[str, str]:
    """This process's variables, with that shim preloaded and no other."""
    names = os.environ.get("LD_PRELOAD", "").replace(":", " ").split()
    preloads = [name for name in names if "tunableshim" not in name] + ([str(library)] if library else [])
    return {**os.environ, "HF_HUB_OFFLINE": "1", "LD_PRELOAD": ":".join(preloads)}
