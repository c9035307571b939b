#!/usr/bin/env python3
"""Measures what NUMERICS=invariant costs on 13 bf16 layers at 9 batch sizes, beside cuBLASLt with split-K forbidden.

Both are timed by `tunable bench --paired`, and given as speed over cuBLAS's own choice.
"""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

# The outputs and inputs of Llama 8B's, 1B's and 70B's layers, of Qwen 0.5B's and BERT's, and of a router.
LAYERS = [
    *[(6144, 4096), (4096, 4096), (28672, 4096), (4096, 14336), (2048, 2048), (2048, 8192), (1280, 8192)],
    *[(1152, 896), (896, 4864), (768, 768), (768, 3072), (128, 2048), (1024, 3080)],
]
TOKENS = [1, 4, 16, 32, 64, 128, 256, 1024, 4096]
SHAPES = [(m, n, k) for m, k in LAYERS for n in TOKENS]


def bench(arguments: argparse.Namespace, fields: str, *options: str) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        suite, results = Path(folder, "layers.csv"), Path(folder, "results.json")
        suite.write_text("".join(f"Gemm_bf16_TN,m={m} n={n} k={k} {fields}\n" for m, n, k in SHAPES))
        timing = ["--paired", "--no-peers", "--no-eager", "--measure-ms", arguments.measure_ms]
        command = [arguments.tunable, "bench", suite, "--json", results, *timing, *options]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        rows: list[dict[str, Any]] = json.loads(results.read_text())["suites"][0]["rows"]
    return rows


def summary(name: str, speeds: list[float]) -> str:
    worst, (m, n, k) = min(zip(speeds, SHAPES))
    return f"{name}: geomean {statistics.geometric_mean(speeds):.3f}x, worst {worst:.3f}x at {m} x {n} x {k}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tunable", default="tunable", help="the command (default: the one on PATH)")
    parser.add_argument("--measure-ms", default="50", help="for each shape (default: 50)")
    arguments = parser.parse_args()
    invariant = bench(arguments, "invariant=1")
    for (m, n, k), row in zip(SHAPES, invariant):
        print(f"{m:6} {n:5} {k:6} {row['default_us']:9.1f} us {row['speedup']:6.3f}x  {row['kernel']}")
    print(summary("invariant", [row["speedup"] for row in invariant]), flush=True)
    unsplit = bench(arguments, "reductions=0", "--process-budget-ms", "1")  # Only Default counts here.
    speeds = [usual["default_us"] / whole["default_us"] for usual, whole in zip(invariant, unsplit)]
    print(summary("cuBLASLt without split-K", speeds))


if __name__ == "__main__":
    main()
