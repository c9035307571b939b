#!/usr/bin/env python3
"""Looks for winners that lose: times seeded random linear layers in CUDA graphs, with the shim off and on.

    tools/bench/random_layers.py 4608x1x3584,bias 4064x1105x29,NN,fp32
    tools/bench/random_layers.py --count 0 --streams 8 768x64x3072 1024x128x4096

A further layer is MxNxK (outputs, tokens, inputs), in bf16 and the TN layout unless words after it say otherwise.
The process starts with nothing stored, and runs every layer before it times any, as a job does when it starts up.
Operands rotate past the L2 cache, as in `tunable bench`. Each layer is timed back to back, and paired: behind a small
elementwise kernel. One that seems to lose is timed again for longer, and that time counts. The exit status is 1 if any
still loses. TUNABLE_* variables apply as usual.
"""

from __future__ import annotations

import argparse
import math
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from everyday_workloads import Step
from model_workloads import (
    Result,
    captured,
    median_ratio,
    replay_microseconds,
    seconds,
    shim_statistics,
    switch,
)
from processes import add_library_option, environment

LEAST_SPEEDUP = 0.98
GRAPH_US = 1000  # Long enough to hide the gap between two replays.
TYPES = {"bf16": "bfloat16", "fp16": "float16", "fp32": "float32"}
WAYS = {False: "back to back", True: "paired"}


@dataclass(frozen=True)
class Layer:
    m: int
    n: int
    k: int
    type: str
    bias: bool
    layout: str = "TN"

    def __str__(self) -> str:
        return f"{self.m}x{self.n}x{self.k},{self.layout},{self.type}" + (",bias" if self.bias else "")

    @property
    def elements(self) -> list[int]:
        """Of the weights, the input and the output, each rounded up so that the next copy is aligned."""
        return [round_up(count, 256) for count in (self.m * self.k, self.n * self.k, self.m * self.n)]

    @property
    def bytes(self) -> int:
        return sum(self.elements) * (4 if self.type == "fp32" else 2)

    @property
    def rough_us(self) -> float:
        operations_per_us = 5e7 if self.type == "fp32" else 7e8
        return 3 + max(self.bytes / 3e6, 2 * self.m * self.n * self.k / operations_per_us)


@dataclass(frozen=True)
class Timing:
    layer: Layer
    paired: bool
    off_us: float
    on_us: float
    speedup: float
    signatures: list[Result]

    def __str__(self) -> str:
        plans = "; ".join(
            f"{row['kernel']} ({row['reason']}, tuner {1000 * row['default_ms']:.2f} -> {1000 * row['tuned_ms']:.2f} us)"
            for row in self.signatures
        )
        times = f"{self.off_us:.2f} -> {self.on_us:.2f} us"
        return f"{self.speedup:.3f}x {self.layer} {WAYS[self.paired]}, {times}: {plans}"


def round_up(count: int, unit: int) -> int:
    return math.ceil(count / unit) * unit


def parse_layer(text: str) -> Layer:
    sizes, *words = text.split(",")
    if not re.fullmatch(r"[1-9]\d*(x[1-9]\d*){2}", sizes) or set(words) - {*TYPES, "TN", "NN", "bias"}:
        raise argparse.ArgumentTypeError(f"{text} isn't MxNxK[,TN|NN][,{'|'.join(TYPES)}][,bias]")
    m, n, k = map(int, sizes.split("x"))
    data_type = next((word for word in words if word in TYPES), "bf16")
    return Layer(m, n, k, data_type, "bias" in words, "NN" if "NN" in words else "TN")


def random_layers(count: int, seed: int) -> list[Layer]:
    """Sizes are uniform in their logarithms, so half of the layers have under 24 tokens."""
    dice = random.Random(seed)

    def between(least: int, most: int, unit: int) -> int:
        return unit * round(least * math.pow(most / least, dice.random()) / unit)

    kinds = [(data_type, bias) for data_type in ("bf16", "fp32") for bias in (False, True)]
    return [
        Layer(between(384, 8192, 64), between(1, 512, 1), between(384, 8192, 64), *kinds[number % len(kinds)])
        for number in range(count)
    ]


class Bench:
    """Holds the memory that all layers' operands are views of, and the streams that their products run on."""

    def __init__(self, layers: list[Layer], streams: int) -> None:
        import torch

        self.l2_bytes: int = torch.cuda.get_device_properties(0).L2_cache_size
        self.streams = [torch.cuda.Stream() for _ in range(streams)] if streams > 1 else []
        self.spacers = torch.zeros(streams, 4096, device="cuda").unbind()
        self.pools: dict[str, list[Any]] = {}
        for name in {layer.type for layer in layers}:
            needs = [
                [self.copies(layer) * count for count in layer.elements]
                for layer in layers
                if layer.type == name
            ]
            dtype = getattr(torch, TYPES[name])
            self.pools[name] = [torch.randn(max(each), device="cuda", dtype=dtype) for each in zip(*needs)]

    def copies(self, layer: Layer) -> int:
        return round_up(max(2, math.ceil(3 * self.l2_bytes / layer.bytes)), len(self.spacers))

    def calls(self, layer: Layer) -> int:
        return round_up(math.ceil(GRAPH_US / layer.rough_us), self.copies(layer))

    def product(self, layer: Layer, paired: bool, copy: int) -> Step:
        import torch

        def operand(which: int, rows: int, columns: int) -> Any:
            # Behind another kernel, a small input is warm, as it is in a model.
            stays = paired and which == 1 and 8 * layer.elements[1] <= layer.elements[0]
            first = 0 if stays else copy * layer.elements[which]
            return self.pools[layer.type][which][first : first + rows * columns].view(rows, columns)

        weight = operand(0, layer.m, layer.k).T if layer.layout == "TN" else operand(0, layer.k, layer.m)
        x, out = operand(1, layer.n, layer.k), operand(2, layer.n, layer.m)
        if not layer.bias:
            return lambda: torch.mm(x, weight, out=out)
        bias = self.pools[layer.type][0][: layer.m]
        return lambda: torch.addmm(bias, x, weight, out=out)

    def work(self, layer: Layer, paired: bool, calls: int) -> Step:
        import torch

        products = [self.product(layer, paired, copy) for copy in range(min(calls, self.copies(layer)))]

        def run() -> None:
            origin = torch.cuda.current_stream()
            for stream in self.streams:
                stream.wait_stream(origin)
            for call in range(calls):
                lane = call % len(self.spacers)
                if self.streams:
                    torch.cuda.set_stream(self.streams[lane])
                if paired:
                    self.spacers[lane].neg_()
                products[call % len(products)]()
            torch.cuda.set_stream(origin)
            for stream in self.streams:
                origin.wait_stream(stream)

        return run

    def warm_up(self, layer: Layer) -> None:
        seconds(self.work(layer, False, len(self.spacers)))

    def measure(self, layer: Layer, paired: bool, rounds: int) -> Timing:
        def calls_by_signature() -> dict[tuple[str, str, str], Result]:
            return {(row["op"], row["params"], row["kernel"]): row for row in shim_statistics()["signatures"]}

        calls = self.calls(layer)
        work = self.work(layer, paired, calls)
        switch(False)
        default = captured(work)
        switch(True)
        before = calls_by_signature()
        tuned = captured(work)
        rows = [
            row
            for key, row in calls_by_signature().items()
            if row["calls"] > before.get(key, {}).get("calls", 0)
        ]
        off, on = replay_microseconds([default, tuned], rounds)
        off_us, on_us = (statistics.median(times) / calls for times in (off, on))
        return Timing(layer, paired, off_us, on_us, median_ratio(off, on), rows)


def summarise(timings: list[Timing]) -> None:
    for paired, way in WAYS.items():
        chosen = [timing for timing in timings if timing.paired == paired]
        means = (
            f"{name} {statistics.geometric_mean(speedups):.3f}x"
            for name in ("geomean", *TYPES)
            if (speedups := [each.speedup for each in chosen if name in ("geomean", each.layer.type)])
        )
        untuned = sum(any(row["outcome"] == "untuned" for row in each.signatures) for each in chosen)
        print(f"{len(chosen)} random layers {way}: {', '.join(means)}; {untuned} ran untuned")
        print("  worst", min(chosen, key=lambda timing: timing.speedup))


def run(arguments: argparse.Namespace) -> int:
    import torch

    drawn = random_layers(arguments.count, arguments.seed)
    layers = arguments.layers + drawn
    torch.manual_seed(arguments.seed)
    torch.cuda.set_stream(torch.cuda.Stream())  # The default stream can't be captured.
    bench = Bench(layers, arguments.streams)
    began = time.perf_counter()
    for layer in 2 * layers:
        bench.warm_up(layer)
    if not (stats := shim_statistics()).get("calls"):
        raise SystemExit(f"{arguments.library} saw no product")
    tuning = f"{stats['tuning']['signatures']} signatures tuned in {stats['tuning']['time_ms'] / 1000:.1f} s"
    print(f"warmed up in {time.perf_counter() - began:.1f} s; {tuning}", flush=True)

    timings, repeated = [], 0
    for layer in layers:
        for paired in WAYS:
            timing = bench.measure(layer, paired, arguments.rounds)
            if timing.speedup < LEAST_SPEEDUP:
                repeated += 1
                timing = bench.measure(layer, paired, 5 * arguments.rounds)
            timings.append(timing)
            if timing.speedup < LEAST_SPEEDUP or layer in arguments.layers or arguments.verbose:
                print("LOSES" if timing.speedup < LEAST_SPEEDUP else "     ", timing, flush=True)
    if drawn:
        summarise(timings[len(WAYS) * len(arguments.layers) :])
    losers = sum(timing.speedup < LEAST_SPEEDUP for timing in timings)
    print(f"{losers} of {len(timings)} timings are under {LEAST_SPEEDUP}x; {repeated} were repeated")
    return int(losers > 0)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("layers", nargs="*", type=parse_layer, metavar="LAYER", help="further layers")
    add_library_option(parser)
    parser.add_argument("--count", type=int, default=100, help="of random layers (default: 100)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--streams", type=int, default=1, help="spread each graph's products over so many")
    parser.add_argument("--rounds", type=int, default=12, help="replays of each graph (default: 12)")
    parser.add_argument("--verbose", action="store_true", help="print every timing")
    parser.add_argument("--timeout", type=float, default=120, help="in seconds (default: 120)")
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if (
        min(arguments.streams, arguments.rounds, arguments.count + len(arguments.layers)) < 1
        or arguments.count < 0
    ):
        parser.error("there must be at least one layer, one stream and one round")
    if arguments.child:
        return run(arguments)
    script = str(Path(__file__).resolve())
    command = [sys.executable, script, *sys.argv[1:], f"--library={arguments.library}", "--child"]
    with tempfile.TemporaryDirectory() as folder:
        # The child stays in this folder, so that relative paths in variables keep their meaning.
        stores = {"TUNABLE_FILENAME": f"{folder}/results.csv", "TUNABLE_CACHE_DIR": f"{folder}/cache"}
        variables = stores | environment(arguments.library)
        try:
            return subprocess.run(command, env=variables, timeout=arguments.timeout, check=False).returncode
        except subprocess.TimeoutExpired:
            raise SystemExit(f"not done after {arguments.timeout:.0f} s") from None


if __name__ == "__main__":
    sys.exit(main())
