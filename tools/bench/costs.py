#!/usr/bin/env python3
"""Measures under PyTorch where the shim costs GPU time: after tuning, on complex NaN, and out of scratch.

    TUNABLE_FILENAME= LD_PRELOAD=build/lib/libtunableshim.so tools/bench/costs.py

The process must tune for itself, which the empty name ensures. Every time is that of a replayed graph.
"""

from __future__ import annotations

import ctypes
import statistics
from typing import Any

import torch
from everyday_workloads import Step
from model_workloads import captured, seconds, shim_summary, switch


def microseconds(graph: Any) -> float:
    return 1e6 * statistics.median(seconds(graph.replay, 20) for _ in range(9))


def default_and_plan(product: Step) -> tuple[Any, Any]:
    switch(False)
    default = captured(product)
    switch(True)
    return default, captured(product)


def plan_of(sizes: str) -> str:
    return next(str(row["kernel"]) for row in shim_summary()["signatures"] if row["params"].startswith(sizes))


def after_tuning() -> str:
    """Must come first: the delay starts with the process's first tuning, and stays."""
    kernels, matrix = 1000, torch.zeros(256, 256, device="cuda")
    graph = captured(lambda: [matrix.neg_() for _ in range(kernels)])
    before = microseconds(graph) / kernels
    seconds(lambda: matrix @ matrix)
    if shim_summary().get("tuning_s", 0) == 0:
        raise SystemExit("Nothing was tuned. Preload the shim, with TUNABLE_FILENAME empty.")
    return f"a small kernel: {before:.2f} us before the first tuning, {microseconds(graph) / kernels:.2f} us after"


def complex_nan() -> str:
    x, y = (torch.randn(175330, *shape, device="cuda", dtype=torch.complex64) for shape in ((15, 1), (1, 3)))
    graphs = default_and_plan(lambda: torch.bmm(x, y))
    finite = " and ".join(f"{microseconds(graph):.0f}" for graph in graphs)
    x.fill_(torch.nan)
    on_nan = " and ".join(f"{microseconds(graph):.0f}" for graph in graphs)
    return f"complex products, Default and plan: {finite} us; on NaN {on_nan} us ({plan_of('m=3 n=15 k=1 ')})"


def out_of_scratch() -> str:
    ctypes.CDLL(None).tunable_set_option(b"kernels", b"0")  # They need no scratch for this product.
    x, weight = (torch.randn(rows, 768, device="cuda", dtype=torch.bfloat16) for rows in (200, 50257))

    def head() -> object:
        return x @ weight.T

    # Each graph has an output of its own, and so gets more of the device's memory until the limit is reached.
    default, *graphs = default_and_plan(head)
    held = [0, shim_summary()["device_memory_bytes"]]
    while held[-1] > held[-2]:
        graphs.append(captured(head))
        held.append(shim_summary()["device_memory_bytes"])
    plan = plan_of("m=50257 n=200 ")
    if len(graphs) < 3:
        raise SystemExit(f"This plan's graphs don't use up SCRATCH_LIMIT: {plan}")
    return (
        f"GPT-2's head: Default {microseconds(default):.0f} us, the first graph {microseconds(graphs[0]):.0f} us, "
        f"graph {len(graphs)} with host memory {microseconds(graphs[-1]):.0f} us ({plan})"
    )


def main() -> None:
    # One stream for everything, and not the default one, which can't be captured.
    with torch.cuda.stream(torch.cuda.Stream()):
        for measure in (after_tuning, complex_nan, out_of_scratch):
            print(measure(), flush=True)


if __name__ == "__main__":
    main()
