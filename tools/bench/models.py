#!/usr/bin/env python3
"""Times whole PyTorch models with the shim off and on. Weights are random, so nothing is downloaded.

gpt2-train    GPT-2 (124M, bf16, SDPA attention, its default dropout) on 8 x 1024 tokens. A step is a forward
              pass with labels, the backward pass, a fused AdamW update and zero_grad.
gpt2-forward  The same model and tokens, in eval mode without gradients, labels or cache; all logits.
llama-graph   Llama with the 8B model's layer sizes and vocabulary, 8 tokens, replayed as a CUDA graph.
              llama-graph-1, -16 and -64 have that many tokens.
bert-gradients  How far BERT-base's gradients in fp32 are from those in fp64.
lu-factor     The first LU factorisation of 3000 x 3000 floats, tuning included.

everyday_workloads.py describes the others. All switch the shim off and on in one process, in alternating order, after
a few steps that tune. TUNABLE_* variables apply as usual. For jobs whose sizes change, see whole_jobs.py.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from model_workloads import BENCHMARKS, Result, serve
from processes import add_library_option, environment


def measure(arguments: argparse.Namespace, results_file: str) -> Iterator[Result]:
    """Gives each result as it comes, so that a run which is cut short has shown what it measured."""
    names = [name for name in BENCHMARKS if name in (arguments.benchmarks or BENCHMARKS)]
    stores = {"TUNABLE_FILENAME": results_file, "TUNABLE_CACHE_DIR": "", "TUNABLE_RESULTS_PATH": ""}
    options = [f"--{name}={getattr(arguments, name)}" for name in ("library", "rounds", "layers")]
    command = [sys.executable, __file__, "--child", *options, *names]
    variables = environment(arguments.library) | stores
    finished = 0
    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout is not None
        for line in child.stdout:
            if line.startswith('{"name"'):
                finished += 1
                yield json.loads(line)
    for name in names[finished:]:
        yield {"name": name, "error": f"the process ended with status {child.returncode}"}


def show(result: Result) -> Result:
    if "error" in result:
        line = f"failed: {result['error']}"
    elif "off_ms" in result:
        line = "off {off_ms:9.3f} ms   on {on_ms:9.3f} ms   {speedup:.3f}x   tuning {tuning_s:.1f} s".format(
            **result
        )
        saved_s = result["off_ms"] * (1 - 1 / result["speedup"]) / 1000
        line += f"   pays after {result['tuning_s'] / saved_s:,.0f} steps" if saved_s > 0 else "   never pays"
    else:
        line = ""
    if "note" in result:
        line += f"   {result['note']}"
    if "difference" in result:
        line += f"   logits differ by {result['difference']:.1e} of the largest"
    print(f"{result['name']:16} {line}", flush=True)
    return result


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("benchmarks", nargs="*", metavar="BENCHMARK", help="default: all")
    add_library_option(parser)
    parser.add_argument("--results", help="the results file (default: a temporary one)")
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--layers", type=int, default=8, help="of llama-graph (default: 8)")
    parser.add_argument(
        "--json", type=Path, metavar="FILE", help="also write the results, with the plans, here"
    )
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if unknown := set(arguments.benchmarks) - set(BENCHMARKS):
        parser.error(f"no benchmark is called {min(unknown)}; there are {', '.join(BENCHMARKS)}")
    if arguments.rounds < 1 or arguments.layers < 1:
        parser.error("--rounds and --layers must be positive")
    if arguments.child:
        serve(arguments)
        return 0
    with tempfile.TemporaryDirectory() as folder:
        results = [
            show(result) for result in measure(arguments, arguments.results or f"{folder}/results.csv")
        ]
    if arguments.json:
        arguments.json.write_text(json.dumps({"format": 1, "benchmarks": results}, indent=1) + "\n")
    return int(any("error" in result for result in results))


if __name__ == "__main__":
    sys.exit(main())
