"""Starts the benchmarks' processes, with the shim or without it."""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any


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


class ServerError(Exception):
    """A server ended, or was stopped because it took too long."""


class Server:
    """A process that serves a job of job_workloads.py, in a new folder that also gets its log."""

    def __init__(
        self, command: list[str], folder: Path, variables: dict[str, str], log: int | None = None
    ) -> None:
        """`command` is a script of this folder and its arguments. A descriptor in `log` replaces the log file."""
        folder.mkdir(parents=True)
        self.folder = folder
        self.history: list[tuple[str, int, float]] = []  # Each request's kind, number and milliseconds.
        script, *arguments = command
        with (folder / "log.txt").open("w") as log_file:
            self.process = subprocess.Popen(
                [sys.executable, str(Path(__file__).resolve().with_name(script)), *arguments],
                cwd=folder,
                env=variables,
                text=True,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log_file if log is None else log,
            )
        assert self.process.stdin is not None and self.process.stdout is not None
        self.questions, self.answers = self.process.stdin, self.process.stdout

    def send(self, kind: str, requests: Iterable[int] = ()) -> None:
        with contextlib.suppress(BrokenPipeError):  # `receive` says what happened.
            print(json.dumps([kind, list(requests)]), file=self.questions, flush=True)

    def receive(self) -> Any:
        if line := self.answers.readline():
            return json.loads(line)
        status, log = self.process.wait(), (self.folder / "log.txt").read_text(errors="replace")
        raise ServerError(f"{self.folder.name} ended with status {status}\n{log[-1000:]}".strip())

    def ask(self, kind: str, requests: Iterable[int]) -> list[float]:
        """The milliseconds that each request took."""
        numbers = list(requests)
        self.send(kind, numbers)
        times: list[float] = self.receive()
        self.history += [(kind, *each) for each in zip(numbers, times)]
        return times

    def statistics(self) -> dict[str, Any]:
        self.send("statistics")
        return dict(self.receive())


@contextlib.contextmanager
def time_limit(servers: list[Server], seconds: float) -> Iterator[None]:
    """Kills the servers if the block takes longer, which ends any wait for them."""

    def expire() -> None:
        print(f"not done after {seconds:.0f} s", flush=True)
        for server in servers:
            server.process.kill()

    timer = threading.Timer(seconds, expire)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def stop(servers: list[Server]) -> None:
    """Lets them exit normally, side by side."""
    for server in servers:
        with contextlib.suppress(BrokenPipeError):
            server.questions.close()
    with time_limit(servers, 20):
        for server in servers:
            server.process.wait()


def wait_until_ready(jobs: dict[str, list[Server]], seconds: float) -> list[str]:
    """Returns the jobs whose servers all started, and says what became of the others."""
    deadline, ready = time.monotonic() + seconds, []
    for name, servers in jobs.items():
        try:
            with time_limit(servers, max(1, deadline - time.monotonic())):
                for server in servers:
                    server.receive()
            ready.append(name)
        except ServerError as error:
            print(f"{name} failed to start: {error}", flush=True)
            stop(servers)
    return ready
