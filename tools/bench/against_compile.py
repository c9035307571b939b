#!/usr/bin/env python3
"""Times GPT-2's vocabulary head under the shim, beside torch.compile(mode="max-autotune-no-cudagraphs").

    LD_PRELOAD=build/lib/libtunableshim.so tools/bench/against_compile.py

Each contender is a CUDA graph that cycles through eight copies of the weights. Compiling takes up to a minute.
"""

from __future__ import annotations

import functools
import statistics

import torch
from model_workloads import seconds, switch


def main() -> None:
    weights = [torch.randn(50257, 768, device="cuda", dtype=torch.bfloat16) for _ in range(8)]
    linear = torch.nn.functional.linear
    compiled = torch.compile(lambda x, w: linear(x, w), mode="max-autotune-no-cudagraphs", dynamic=False)
    for tokens in (4, 16, 224):
        x = torch.randn(tokens, 768, device="cuda", dtype=torch.bfloat16)
        graphs = {}
        for name, head in (("Default", linear), ("torch.compile", compiled), ("tunableshim", linear)):
            switch(name == "tunableshim")
            seconds(functools.partial(head, x, weights[0]))
            graphs[name] = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graphs[name]):
                for weight in weights:
                    head(x, weight)
        rounds = [{name: seconds(graph.replay, 5) for name, graph in graphs.items()} for _ in range(9)]
        times = (
            f"{name} {1e6 * statistics.median(each[name] for each in rounds) / len(weights):.1f} us"
            for name in graphs
        )
        print(f"{tokens:3} tokens:", "   ".join(times), flush=True)


if __name__ == "__main__":
    main()
