#!/usr/bin/env python3
"""Measures under PyTorch where the shim costs GPU time: after tuning, and on complex NaN.

    TUNABLE_FILENAME= LD_PRELOAD=build/lib/libtunableshim.so tools/bench/costs.py

The process must tune for itself, which the empty name ensures. Every time is that of a replayed graph.
"""

from __future__ import annotations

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


def main() -> None:
    # One stream for everything, and not the default one, which can't be captured.
    with torch.cuda.stream(torch.cuda.Stream()):
        for measure in (after_tuning, complex_nan):
            print(measure(), flush=True)


if __name__ == "__main__":
    main()
