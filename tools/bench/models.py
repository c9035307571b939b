#!/usr/bin/env python3
"""Times whole PyTorch models with the shim off and on. Weights are random, so nothing is downloaded.

gpt2-train    GPT-2 (124M, bf16, SDPA attention, its default dropout) on 8 x 1024 tokens. A step is a forward
              pass with labels, the backward pass, a fused AdamW update and zero_grad.
gpt2-forward  The same model and tokens, in eval mode without gradients, labels or cache; all logits.
llama-graph   Llama with the 8B model's layer sizes and vocabulary, 8 tokens, replayed as a CUDA graph.
gpt2-lengths  GPT-2 forward passes at batch 16 over 200 lengths from 512 to 1024: a process that starts from an
              earlier run's results file, against a process without the shim. Each goes through the lengths
              twice, since PyTorch itself does work for each length that it sees for the first time.

The first three switch the shim off and on in one process, in alternating order, after tuning has finished.
"""

from __future__ import annotations

import argparse
import ctypes
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

Result = dict[str, Any]
IN_ONE_PROCESS = ["gpt2-train", "gpt2-forward", "llama-graph"]
BENCHMARKS = [*IN_ONE_PROCESS, "gpt2-lengths"]


def switch(on: bool) -> None:
    ctypes.CDLL(None).tunable_enable(int(on))


def shim_summary() -> Result:
    """What the shim has done so far in this process; empty without it."""
    get_stats = getattr(ctypes.CDLL(None), "tunable_get_stats", None)
    if get_stats is None:
        return {}
    get_stats.restype = ctypes.c_char_p
    stats = json.loads(get_stats())
    return {
        "tuning_s": stats["tuning"]["time_ms"] / 1000,
        "reasons": {reason: calls for reason, calls in stats["reasons"].items() if calls},
        "device_memory_bytes": stats["device_memory_bytes"],
        "signatures": stats["signatures"][:32] + stats["signatures"][32:][-32:],
    }


def build(config: Any) -> Any:
    import torch
    from transformers import AutoModelForCausalLM

    torch.manual_seed(0)
    config.use_cache = False
    with torch.device("cuda"):
        return AutoModelForCausalLM.from_config(
            config, dtype=torch.bfloat16, attn_implementation="sdpa"
        ).eval()


def gpt2() -> Any:
    from transformers import GPT2Config

    return build(GPT2Config())


def tokens(model: Any, batch: int, length: int) -> Any:
    import torch

    return torch.randint(model.config.vocab_size, (batch, length), device="cuda")


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    import torch

    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(repeats):
        work()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / repeats


def compare(work: dict[bool, Callable[[], object]], rounds: int, repeats: int) -> Result:
    """`work` has what to run with the shim off and on."""
    times: dict[bool, list[float]] = {False: [], True: []}
    for turn in range(rounds):
        for on in (False, True) if turn % 2 else (True, False):
            switch(on)
            times[on].append(seconds(work[on], repeats))
    return {
        "off_ms": 1000 * statistics.median(times[False]),
        "on_ms": 1000 * statistics.median(times[True]),
        "speedup": statistics.median(off / on for off, on in zip(times[False], times[True])),
    }


def warm_up(work: Callable[[], object]) -> None:
    """Several passes with the shim on, since a signature met while the stream is busy is tuned later."""
    for on in (False, True, True, True, True):
        switch(on)
        seconds(work)


def difference(off: Any, on: Any) -> float:
    return float((off - on).abs().max() / off.abs().max())


def training_step(losses: list[Any]) -> Callable[[], None]:
    import torch

    model = gpt2().train()
    batch = tokens(model, 8, 1024)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5, fused=True)

    def step() -> None:
        loss = model(batch, labels=batch).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.detach())

    return step


def gpt2_train(arguments: argparse.Namespace) -> Result:
    losses: list[Any] = []
    step = training_step(losses)
    warm_up(step)
    result = compare({False: step, True: step}, arguments.rounds, 2)
    return {**result, "first_loss": float(losses[0]), "last_loss": float(losses[-1])}


def gpt2_forward(arguments: argparse.Namespace) -> Result:
    import torch

    model = gpt2()
    batch = tokens(model, 8, 1024)

    def forward() -> Any:
        with torch.no_grad():
            return model(batch).logits

    warm_up(forward)
    on = forward()
    switch(False)
    error = difference(forward(), on)
    return {**compare({False: forward, True: forward}, arguments.rounds, 4), "difference": error}


def llama_graph(arguments: argparse.Namespace) -> Result:
    import torch
    from transformers import LlamaConfig

    sizes = {
        "hidden_size": 4096,
        "intermediate_size": 14336,
        "num_attention_heads": 32,
        "num_key_value_heads": 8,
    }
    model = build(LlamaConfig(vocab_size=128256, num_hidden_layers=arguments.layers, **sizes))
    batch = tokens(model, 1, 8)
    # With a ready mask and positions, the model reads nothing back from the GPU, which a capture forbids.
    mask = torch.ones(1, 1, 8, 8, dtype=torch.bool, device="cuda").tril()
    positions = torch.arange(8, device="cuda")[None]

    def forward() -> Any:
        with torch.no_grad():
            return model(batch, attention_mask=mask, position_ids=positions).logits

    stream = torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        warm_up(forward)
    graphs, logits = {}, {}
    for on in (False, True):
        switch(on)
        graphs[on] = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graphs[on], stream=stream):
            logits[on] = forward()
        seconds(graphs[on].replay)
    result = compare({on: graph.replay for on, graph in graphs.items()}, 2 * arguments.rounds, 5)
    return {**result, "layers": arguments.layers, "difference": difference(logits[False], logits[True])}


def gpt2_lengths(arguments: argparse.Namespace) -> Result:
    import torch

    model = gpt2()
    batches = [
        tokens(model, 16, length) for length in random.Random(0).sample(range(512, 1024), arguments.lengths)
    ]

    def run_all() -> None:
        for batch in batches:
            model(batch)

    with torch.no_grad():
        model(
            tokens(model, 16, 1024)
        )  # Starts the libraries, and has the allocator reserve all that is needed.
        return {"first_pass_s": seconds(run_all), "second_pass_s": seconds(run_all)}


def serve(arguments: argparse.Namespace) -> None:
    """A child: imports, waits for its turn on the GPU, then prints a line of JSON for each benchmark."""
    import torch
    from transformers import GPT2LMHeadModel, LlamaForCausalLM  # noqa: F401

    print("ready", flush=True)
    if not sys.stdin.readline():
        return
    functions = dict(zip(BENCHMARKS, (gpt2_train, gpt2_forward, llama_graph, gpt2_lengths)))
    for name in arguments.benchmarks:
        tuning_before = shim_summary().get("tuning_s", 0)
        try:
            result = {**functions[name](arguments), **shim_summary(), "gpu": torch.cuda.get_device_name()}
            result["tuning_s"] = result.get("tuning_s", 0) - tuning_before
        except Exception as error:  # noqa: BLE001 (the other benchmarks still run)
            traceback.print_exc()
            result = {"error": f"{type(error).__name__}: {error}"}
        print(json.dumps({"name": name, "torch": torch.__version__, **result}), flush=True)


def start(arguments: argparse.Namespace, names: list[str], results_file: str | None) -> subprocess.Popen[str]:
    """Without a results file, the child runs without the shim."""
    preloads = [
        name
        for name in os.environ.get("LD_PRELOAD", "").replace(":", " ").split()
        if "tunableshim" not in name
    ]
    environment = {**os.environ, "HF_HUB_OFFLINE": "1"}
    if results_file is not None:
        preloads.append(str(arguments.library.resolve()))
        environment["TUNABLE_FILENAME"] = results_file
    environment["LD_PRELOAD"] = ":".join(preloads)
    options = [f"--{name}={getattr(arguments, name)}" for name in ("rounds", "layers", "lengths")]
    command = [sys.executable, __file__, "--child", *options, *names]
    return subprocess.Popen(
        command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )


def finish(child: subprocess.Popen[str], names: list[str]) -> list[Result]:
    lines = child.communicate("go\n")[0].splitlines()
    results = [json.loads(line) for line in lines if line.startswith('{"name"')]
    lost = [{"name": name, "error": f"the process ended with status {child.returncode}"} for name in names]
    return results + lost[len(results) :]


def across_runs(first: Result, second: Result, plain: Result) -> Result:
    for run in (first, second, plain):
        if "error" in run:
            return run
    return {
        **second,
        "off_ms": 1000 * plain["second_pass_s"],
        "on_ms": 1000 * second["second_pass_s"],
        "speedup": plain["second_pass_s"] / second["second_pass_s"],
        "first_pass": {"off_s": plain["first_pass_s"], "on_s": second["first_pass_s"]},
        "first_run": {key: first[key] for key in ("first_pass_s", "second_pass_s", "tuning_s", "reasons")},
    }


def show(result: Result) -> Result:
    if "error" in result:
        line = f"failed: {result['error']}"
    else:
        line = "off {off_ms:9.3f} ms   on {on_ms:9.3f} ms   {speedup:.3f}x   tuning {tuning_s:.1f} s".format(
            **result
        )
    if "difference" in result:
        line += f"   logits differ by {result['difference']:.1e} of the largest"
    if "first_run" in result:
        line += "   (first pass: off {off_s:.2f} s, on {on_s:.2f} s;".format(**result["first_pass"])
        line += " the earlier run tuned for {tuning_s:.1f} s)".format(**result["first_run"])
    print(f"{result['name']:13} {line}", flush=True)
    return result


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("benchmarks", nargs="*", metavar="BENCHMARK", help="default: all")
    built = Path(__file__).resolve().parents[2] / "build/lib/libtunableshim.so"
    parser.add_argument(
        "--library", type=Path, default=built, help="the shim (default: this checkout's build)"
    )
    parser.add_argument("--results", help="results file for the first three (default: a temporary one)")
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--layers", type=int, default=8, help="of llama-graph (default: 8)")
    parser.add_argument("--lengths", type=int, default=200, help="of gpt2-lengths (default: 200)")
    parser.add_argument(
        "--json", type=Path, metavar="FILE", help="also write the results, with the plans, here"
    )
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if unknown := set(arguments.benchmarks) - set(BENCHMARKS):
        parser.error(f"no benchmark is called {min(unknown)}; there are {', '.join(BENCHMARKS)}")
    if arguments.rounds < 1 or arguments.layers < 1 or not 1 <= arguments.lengths <= 512:
        parser.error("--rounds and --layers must be positive, and --lengths from 1 to 512")
    if arguments.child:
        serve(arguments)
        return 0
    if not arguments.library.is_file():
        parser.error(f"{arguments.library} doesn't exist: build the project, or give --library")

    chosen = arguments.benchmarks or BENCHMARKS
    together = [name for name in IN_ONE_PROCESS if name in chosen]
    results = []
    with tempfile.TemporaryDirectory() as folder:
        # Importing takes longer than measuring, so the children do that side by side, before any of them runs.
        children = (
            [start(arguments, together, arguments.results or f"{folder}/models.csv")] if together else []
        )
        if "gpt2-lengths" in chosen:
            children += [
                start(arguments, ["gpt2-lengths"], file) for file in [f"{folder}/lengths.csv"] * 2 + [None]
            ]
        for child in children:
            assert child.stdout is not None
            child.stdout.readline()
        if together:
            results += [show(result) for result in finish(children.pop(0), together)]
        if children:
            results.append(show(across_runs(*(finish(child, ["gpt2-lengths"])[0] for child in children))))
    if arguments.json:
        arguments.json.write_text(json.dumps({"format": 1, "benchmarks": results}, indent=1) + "\n")
    return int(any("error" in result for result in results))


if __name__ == "__main__":
    sys.exit(main())
