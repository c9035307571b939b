#!/usr/bin/env python3
"""Records the products that the jobs of job_workloads.py make, so that a tuning policy can be tried without a GPU.

Each job gives JOB.trace.gz, which is text. Its lines, in this order:

    trace 1 JOB CALLER    The format's version. CALLER is `application`, or `solver` if cuSOLVER makes all the calls.
    s OP,PARAMS           A signature. They are numbered from 0.
    GAP NUMBER            A call of that signature, GAP microseconds after the line before.
    GAP NUMBER c          The same, inside a stream capture.
    GAP end KIND          The end of a request, when the GPU has finished it. The next begins at once.

The calls come from the shim's log, with tuning off, and those that it passes through are left out. Logging slows a job,
so each request's gaps are scaled to add up to its time in a process with no preload. Gaps are the host's, and include
the libraries' own start-up. The last requests are dropped if the file would be too large.
"""

from __future__ import annotations

import argparse
import gzip
import os
import re
import socket
import struct
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from job_workloads import CAPTURED_SIZES, JOBS, Handler, Handlers, serve
from processes import Server, ServerError, add_library_option, environment, stop, time_limit, wait_until_ready

MOST_BYTES = 100_000
SO_TIMESTAMPNS, TIMESPEC = 35, struct.Struct("ll")  # From <sys/socket.h>.
CALL = re.compile(r"tunableshim\[\d+\] trace: (Gemm_[^:]+):")
MARK = "record_trace: "

SCRIPTS: dict[str, list[tuple[str, Sequence[int]]]] = {
    "embedding": [("embed", range(405))],
    "moe": [("step", range(150))],
    "solver": [("factorise", range(12))],
    "serving": [("capture", CAPTURED_SIZES), ("prefill", range(200))],
}

Call = tuple[
    int, str, bool
]  # Nanoseconds since its request began, the signature, and whether it was captured.
Request = tuple[list[Call], int]  # With its length in nanoseconds.


def marked(job: str) -> Handlers:
    """The job, writing the bounds of its requests and captures into the shim's log."""
    import torch

    def mark(event: str) -> None:
        os.write(2, f"{MARK}{event}\n".encode())

    def marking(event: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **keywords: Any) -> Any:
            mark(event)
            return function(*arguments, **keywords)

        return call

    def bounded(handler: Handler) -> Handler:
        def handle(request: int) -> float:
            mark("begin")
            milliseconds = handler(request)
            mark("end")
            return milliseconds

        return handle

    for method in "capture_begin", "capture_end":
        setattr(torch.cuda.CUDAGraph, method, marking(method, getattr(torch.cuda.CUDAGraph, method)))
    return {kind: bounded(handler) for kind, handler in JOBS[job]().items()}


class Log:
    """Receives a process's stderr. The shim's lines have no time, so the kernel stamps each as it is written."""

    def __init__(self) -> None:
        self.reader, self.writer = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self.reader.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPNS, 1)
        self.lines: list[tuple[int, str]] = []
        self.thread = threading.Thread(target=self.receive, daemon=True)
        self.thread.start()

    def receive(self) -> None:
        while True:
            line, stamps, _, _ = self.reader.recvmsg(4096, socket.CMSG_SPACE(TIMESPEC.size))
            if not stamps:
                return
            seconds, nanoseconds = TIMESPEC.unpack(stamps[0][2])
            self.lines.append((seconds * 10**9 + nanoseconds, line.decode(errors="replace")))

    def finish(self) -> list[tuple[int, str]]:
        """Call once the process has ended."""
        self.writer.shutdown(socket.SHUT_WR)
        self.thread.join()
        return self.lines


def requests_in(lines: list[tuple[int, str]]) -> list[Request]:
    requests: list[Request] = []
    calls: list[Call] = []
    began, is_captured = 0, False
    for moment, line in lines:
        event = line.strip().removeprefix(MARK)
        if match := CALL.match(line):
            calls.append((moment - began, match[1], is_captured))
        elif event == "begin":
            calls, began = [], moment
        elif event == "end":
            requests.append((calls, moment - began))
        elif event in ("capture_begin", "capture_end"):
            is_captured = event == "capture_begin"
    return requests


def trace_text(job: str, requests: list[Request], unlogged: list[tuple[str, int, float]]) -> str:
    numbers: dict[str, int] = {}
    lines = []
    for (calls, length), (kind, _, milliseconds) in zip(requests, unlogged):
        scale, before = 1000 * milliseconds / length, 0
        for moment, signature, is_captured in calls:
            now = round(moment * scale)
            lines.append(f"{now - before} {numbers.setdefault(signature, len(numbers))}{' c' * is_captured}")
            before = now
        lines.append(f"{round(length * scale) - before} end {kind}")
    header = f"trace 1 {job} {'solver' if job == 'solver' else 'application'}"
    return "\n".join([header, *(f"s {signature}" for signature in numbers), *lines, ""])


def record(job: str, plain: Server, logged: Server, log: Log, arguments: argparse.Namespace) -> None:
    try:
        with time_limit([plain, logged], arguments.timeout):
            for server in plain, logged:
                for kind, numbers in SCRIPTS[job]:
                    server.ask(kind, numbers)
    finally:
        stop([plain, logged])
    lines = log.finish()
    requests = requests_in(lines)
    if len(requests) != len(plain.history) or not any(calls for calls, _ in requests):
        raise ServerError(f"the log has {len(requests)} of {len(plain.history)} requests, or no product")
    while True:
        packed = gzip.compress(trace_text(job, requests, plain.history).encode(), mtime=0)
        if len(packed) <= MOST_BYTES or len(requests) == 1:
            break
        del requests[len(requests) * 9 // 10 :]
    (arguments.output / f"{job}.trace.gz").write_bytes(packed)
    calls = [call for calls, _ in requests for call in calls]
    print(
        f"{job}: {len(requests)} of {len(plain.history)} requests, {len(calls)} calls "
        f"({sum(call[2] for call in calls)} captured), {len({call[1] for call in calls})} signatures, "
        f"{sum(row[2] for row in plain.history[: len(requests)]) / 1000:.2f} s, {len(packed)} bytes; "
        f"{sum('trace: passed through' in line for _, line in lines)} calls passed through",
        flush=True,
    )


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"default: all of {', '.join(SCRIPTS)}")
    add_library_option(parser)
    parser.add_argument(
        "-o", "--output", type=Path, default=Path(), metavar="FOLDER", help="default: this one"
    )
    parser.add_argument(
        "--timeout", type=float, default=60, help="seconds to start, and for each job (default: 60)"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.jobs) - set(SCRIPTS):
        parser.error(f"no job is called {min(unknown)}; there are {', '.join(SCRIPTS)}")
    arguments.output.mkdir(parents=True, exist_ok=True)

    logging = {
        "TUNABLE_TUNING": "0",
        "TUNABLE_LOG_LEVEL": "0",
        "TUNABLE_LOG_MASK": "2",
        "TUNABLE_LOG_FILE": "",
    }
    logs = {job: Log() for job in arguments.jobs or SCRIPTS}
    recorded = 0
    with tempfile.TemporaryDirectory() as folder:
        servers = {
            job: [
                Server(["job_workloads.py", job], Path(folder, f"{job}.plain"), environment(None)),
                Server(
                    ["record_trace.py", "--serve", job],
                    Path(folder, f"{job}.logged"),
                    environment(arguments.library) | logging,
                    log.writer.fileno(),
                ),
            ]
            for job, log in logs.items()
        }
        ready = wait_until_ready(servers, arguments.timeout)
        for job, (plain, logged) in servers.items():
            try:
                if job not in ready:
                    raise ServerError("it didn't start")
                record(job, plain, logged, logs[job], arguments)
                recorded += 1
            except ServerError as error:
                said = "".join(
                    line for _, line in logs[job].finish() if not CALL.match(line) and MARK not in line
                )
                print(f"{job} failed: {error}\n{said[-1000:]}", flush=True)
    return int(recorded < len(logs))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--serve"]:
        serve(lambda: marked(sys.argv[2]))
    else:
        sys.exit(main())
