"""Runs one workload of the framework checks, and saves its outputs. frameworks.py starts this."""

import argparse
import ctypes
import fcntl
import importlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy

Outputs = dict[str, Any]

# A width that is not a multiple of 16 bytes in any type, so that a tuned plan wins several times over.
RAGGED = 5001
WIDTH = 768
TOKENS = 1024


@dataclass(frozen=True)
class Run:
    is_reference: bool
    lock_file: str | None

    @contextmanager
    def turn(self, alone: bool = True) -> Iterator[None]:
        """Keeps other checks from tuning meanwhile, which the shim would see as a disturbance."""
        if self.lock_file is None:
            yield
            return
        with open(self.lock_file, "a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
            try:
                yield
            finally:
                # Closing is not enough if a compile worker has inherited the file.
                fcntl.flock(lock, fcntl.LOCK_UN)


def random_matrix(rows: int, columns: int, dtype: str) -> Any:
    values = numpy.random.default_rng([rows, columns]).standard_normal((rows, columns))
    return (values / columns**0.25).astype(dtype)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", help="MODULE.FUNCTION")
    parser.add_argument("output", help="an .npz file")
    parser.add_argument("--reference", action="store_true", help="this run is the one compared with")
    parser.add_argument("--disable", action="store_true", help="call tunable_enable(0) first")
    parser.add_argument("--lock-file")
    arguments = parser.parse_args()

    if arguments.disable:
        ctypes.CDLL(None).tunable_enable(0)
    module, function = arguments.workload.split(".")
    outputs = getattr(importlib.import_module(module), function)(
        Run(arguments.reference, arguments.lock_file)
    )
    if os.environ.get("RANK", "0") == "0":
        numpy.savez(arguments.output, **outputs)


if __name__ == "__main__":
    main()
