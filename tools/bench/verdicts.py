#!/usr/bin/env python3
"""Holds the verdict of `tunable run` against what `tunable compare` measures, on three sorts of job.

decoding   A 0.5B model's layers at 8 tokens, replayed as a graph.
training   An eager training step of GPT-2's head and four of its MLP layers, on 8,192 tokens.
eager      The first job's layers without a graph, so that the GPU waits for the host.

Starting PyTorch varies by more than some of the gains, so each job also times its own work.
"""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from job_workloads import linears, normal
from model_workloads import captured, shim_statistics

Step = Callable[[], object]


def eager() -> Step:
    import torch
    from torch.nn import functional

    torch.set_grad_enabled(False)
    width, inner = 896, 4864
    layers = [
        linears((width, 1152), (width, width), (width, 2 * inner), (inner, width), bias=False)
        for _ in range(24)
    ]
    hidden = normal(8, width)

    def step() -> Any:
        x = hidden
        for qkv, out, gate_and_up, down in layers:
            x = x + out(qkv(functional.rms_norm(x, [width]))[:, :width].tanh())
            gate, up = gate_and_up(functional.rms_norm(x, [width])).chunk(2, dim=1)
            x = x + down(functional.silu(gate) * up)
        return x

    return step


def decoding() -> Step:
    import torch

    torch.cuda.set_stream(torch.cuda.Stream())
    step = eager()
    graph = captured(step)
    return lambda: (graph.replay(), step)  # The step holds the weights.


def training() -> Step:
    import torch
    from torch.nn import functional

    layers = [linears((768, 3072), (3072, 768), bias=True) for _ in range(4)]
    [head] = linears((768, 50257), bias=False)
    hidden, labels = normal(8192, 768), torch.randint(50257, (8192,), device="cuda")

    def step() -> object:
        x = hidden
        for up, down in layers:
            x = x + down(functional.gelu(up(functional.layer_norm(x, [768]))))
        loss = functional.cross_entropy(head(x), labels)
        loss.backward()
        return loss.item()

    return step


JOBS = {"decoding": (decoding, 3000), "training": (training, 80), "eager": (eager, 500)}


def work(name: str) -> None:
    """Adds a line to `runs`, with the time since CUDA started and the shim's statistics."""
    import torch

    normal(1).sum().item()
    build, steps = JOBS[name]
    began = time.perf_counter()
    step = build()
    for _ in range(steps):
        step()
    torch.cuda.synchronize()
    record = {"ms": 1000 * (time.perf_counter() - began), "stats": shim_statistics()}
    with Path("runs").open("a") as runs:
        print(json.dumps(record), file=runs)


def judge(name: str, arguments: argparse.Namespace, folder: Path) -> None:
    command = [arguments.tunable, "compare", "--runs", arguments.runs, "--quiet", "--", sys.executable]
    compared = subprocess.run(
        [*command, Path(__file__).resolve(), "--child", name],
        cwd=folder,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    runs = [json.loads(line) for line in (folder / "runs").read_text().splitlines()[1:]]
    off, on = ([run for run in runs if bool(run["stats"]) == has_shim] for has_shim in (False, True))
    measured = statistics.mean(run["ms"] for run in off) - statistics.mean(run["ms"] for run in on)

    def net_ms(stats: dict[str, Any]) -> float:
        effect = stats["effect"]
        gain = effect["saved_ms"] + JOBS[name][1] * effect["graphs_save_ms"]
        return float(gain - effect["host_ms"] - stats["tuning"]["time_ms"])

    said = statistics.mean(net_ms(run["stats"]) for run in on)
    print(f"{name}: the verdict {said:+.0f} ms; the job's own clock {measured:+.0f} ms; compare says")
    print(*compared.stdout.splitlines()[:4], json.dumps(on[-1]["stats"]["effect"]), sep="\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("jobs", nargs="*", metavar="JOB", help="default: all")
    parser.add_argument("--tunable", default="tunable", help="the command (default: the one on PATH)")
    parser.add_argument("--runs", default="3", help="pairs of runs (default: 3)")
    parser.add_argument("--child", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if unknown := set(arguments.jobs) - set(JOBS):
        parser.error(f"no job is called {min(unknown)}; there are {', '.join(JOBS)}")
    if arguments.child:
        work(arguments.child)
        return
    for name in arguments.jobs or JOBS:
        with tempfile.TemporaryDirectory() as folder:
            judge(name, arguments, Path(folder))


if __name__ == "__main__":
    main()
