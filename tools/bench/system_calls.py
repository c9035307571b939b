"""Counts the system calls that a server's main thread makes, where strace isn't installed."""

from __future__ import annotations

import ctypes
import os
import select
import signal
from collections.abc import Iterable

from processes import Server, ServerError

# From <sys/ptrace.h>.
DETACH, SYSCALL, SEIZE, INTERRUPT, MARK_SYSCALL_STOPS = 17, 24, 0x4206, 0x4207, 1


def count_system_calls(server: Server, kind: str, requests: Iterable[int]) -> int:
    """Includes the few that carry the question and its answer. Raises OSError where tracing isn't permitted."""
    libc, pid = ctypes.CDLL(None, use_errno=True), server.process.pid

    def trace(request: int, data: int = 0) -> None:
        if libc.ptrace(request, pid, None, ctypes.c_long(data)) != 0:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))

    trace(SEIZE, MARK_SYSCALL_STOPS)
    trace(INTERRUPT)
    os.waitpid(pid, 0)
    server.send(kind, requests)
    stops = pending_signal = 0
    while not select.select([server.answers], [], [], 0)[0]:
        trace(SYSCALL, pending_signal)
        status = os.waitpid(pid, 0)[1]
        if not os.WIFSTOPPED(status):
            raise ServerError(f"{server.folder.name} ended while its system calls were counted")
        is_system_call = os.WSTOPSIG(status) == signal.SIGTRAP | 0x80
        stops += is_system_call
        pending_signal = 0 if is_system_call or status >> 16 else os.WSTOPSIG(status)
    trace(DETACH, pending_signal)
    server.receive()
    return stops // 2  # Each stops on entry and on exit.
