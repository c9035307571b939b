#!/usr/bin/env python3
"""Checks NUMERICS=invariant under PyTorch: one row of 200 random layers, and BERT's embeddings.

Each way of running has a process of its own, and all must give the same bits. The default level must not.
"""

import argparse
import collections
import ctypes
import hashlib
import importlib.util
import json
import os
import random
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

from promises import ROOT, SKIPPED
from winners import can_run, on_the_gpu

sys.path.insert(0, str(ROOT / "tools/bench"))
from model_workloads import shim_statistics  # noqa: E402
from processes import add_library_option, environment  # noqa: E402

TYPES = ["float16", "bfloat16", "bfloat16", "tf32", "float32", "float64", "int8", "float8_e4m3fn"]
INVARIANT = {"TUNABLE_NUMERICS": "invariant"}
WAYS = {
    "untuned": INVARIANT | {"TUNABLE_TUNING": "0"},
    "captured": INVARIANT,
    "tuned": INVARIANT | {"TUNABLE_FAMILY_LIMIT": "0"},
    "default level": {"TUNABLE_TUNING": "0"},
    "bert": INVARIANT,
}


def digest(row):
    import torch

    return hashlib.sha256(row.contiguous().view(torch.uint8).cpu().numpy().tobytes()).hexdigest()[:12]


class Layer:
    """A seeded layer, and the one row that it is asked about."""

    def __init__(self, torch, seed):
        dice = random.Random(seed)
        self.torch, self.name = torch, TYPES[seed % len(TYPES)]
        self.type = torch.float32 if self.name == "tf32" else getattr(torch, self.name)
        unit = 16 if self.type.itemsize == 1 else dice.choice([1, 8, 64, 64])
        outputs, inputs = (unit * max(1, round(2 ** dice.uniform(5, 12) / unit)) for _ in range(2))
        # PyTorch's integer product refuses 16 rows or fewer.
        self.batches = [
            max(size, 17 * (self.name == "int8"))
            for size in (1, dice.randint(2, 64), dice.randint(65, 4096), 4096)
        ]
        self.tuned_batch = dice.choice(self.batches)
        torch.manual_seed(seed)
        self.weight, self.row = self.random(outputs, inputs).T, self.random(1, inputs)
        self.bias, self.activates = None, False
        if self.type.itemsize > 1:
            self.weight = dice.choice([self.weight, self.weight.contiguous()])
            self.bias = dice.choice([None, self.random(outputs)])
            self.activates = self.bias is not None and self.type.itemsize < 8 and dice.random() < 0.3
        self.scales = torch.rand(1, outputs, device="cuda") + 0.5 if seed % 16 < 8 else None

    def random(self, *shape):
        return (self.torch.randn(shape, device="cuda") * (20 if self.name == "int8" else 1)).to(self.type)

    def multiplier(self, batch):
        """A function that multiplies the row at every position of a batch."""
        torch = self.torch
        torch.backends.cuda.matmul.allow_tf32 = self.name == "tf32"
        if self.activates:  # PyTorch may apply the activation to a single row with a kernel of its own.
            batch = max(batch, 2)
        rows = self.row.view(torch.uint8).repeat(batch, 1).view(self.type)
        if self.name == "int8":
            return lambda: torch._int_mm(rows, self.weight)
        if self.type.itemsize == 1:
            one = torch.full((), 0.7, device="cuda")
            scales = (one, one) if self.scales is None else (one.repeat(batch, 1), self.scales)
            return lambda: torch._scaled_mm(rows, self.weight, *scales, out_dtype=torch.bfloat16)
        if self.activates:
            return lambda: torch._addmm_activation(self.bias, rows, self.weight, use_gelu=True)
        return lambda: rows @ self.weight if self.bias is None else torch.addmm(self.bias, rows, self.weight)


def in_a_graph(torch, work):
    graph = torch.cuda.CUDAGraph()
    graph.capture_begin()
    output = work()
    graph.capture_end()
    graph.replay()
    torch.cuda.synchronize()
    return output


def layers(torch, way):
    """For each layer, all the bits that its row came out with."""
    for bias in None, torch.ones(8, device="cuda"):  # PyTorch can't make its handles in a capture.
        torch.nn.functional.linear(*torch.ones(2, 8, 8, device="cuda"), bias)
    found = {}
    for seed in range(200):
        layer, bits = Layer(torch, seed), set()
        for batch in layer.batches:
            work = layer.multiplier(batch)
            if way == "tuned":
                ctypes.CDLL(None).tunable_tuning_enable(int(batch == layer.tuned_batch))
            output = in_a_graph(torch, work) if way == "captured" else work()
            as_bytes = output.view(torch.uint8)
            bits.add(digest(output[0]) if bool((as_bytes == as_bytes[0]).all()) else f"uneven at {batch}")
        found[f"{seed} {layer.name} {tuple(layer.weight.shape)}"] = sorted(bits)
    return found


def bert(torch, make):
    found = {}
    for dtype in torch.float16, torch.float32:
        model, tokens = make().to(dtype).eval(), torch.randint(1000, 30000, (256, 48), device="cuda")
        with torch.no_grad():
            outputs = [model(tokens[:batch]) for batch in (1, 2, 3, 4, 7, 8, 16, 17, 32, 64, 100, 128, 256)]
        found[str(dtype)] = sorted(
            {digest(each.last_hidden_state[0]) + digest(each.pooler_output[0]) for each in outputs}
        )
    return found


def serve(way):
    if way == "bert":
        from transformers import BertConfig, BertModel
    with on_the_gpu() as torch:
        if way == "bert":
            with torch.device("cuda"):
                found = bert(torch, lambda: BertModel(BertConfig(attn_implementation="eager")))
        else:
            found = layers(torch, way)
    statistics = shim_statistics()
    kinds = collections.Counter(row["kernel"].split()[0] for row in statistics["signatures"])
    print(json.dumps({"bits": found, "kinds": kinds, "missed": statistics["reasons"]["not_invariant"]}))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_library_option(parser)
    library = parser.parse_args().library
    if not can_run() or importlib.util.find_spec("transformers") is None:
        print("skipped: no GPU, PyTorch or Transformers")
        return SKIPPED
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(len(WAYS)) as pool:
        shared = {"TUNABLE_FILENAME": "", "GPU_LOCK_FILE": os.environ.get("GPU_LOCK_FILE", f"{folder}/lock")}

        def run(way):
            command = [sys.executable, "-B", __file__, "--serve", way]
            variables = environment(library) | shared | WAYS[way]
            result = json.loads(
                subprocess.run(command, env=variables, stdout=subprocess.PIPE, check=True).stdout
            )
            print(
                f"{way}: {result['missed']} calls weren't invariant; signatures by kind: {result['kinds']}",
                flush=True,
            )
            return result

        results = dict(zip(WAYS, pool.map(run, WAYS)))

    def varying(*ways):
        names = results[ways[0]]["bits"]
        found = {name: {bits for way in ways for bits in results[way]["bits"][name]} for name in names}
        return [name for name, bits in found.items() if len(bits) > 1 or min(bits).startswith("uneven")]

    failed, usual = varying("untuned", "captured", "tuned") + varying("bert"), varying("default level")
    print(
        f"{len(failed)} layers or models vary: {failed}\nat the default level, {len(usual)} of 200 layers vary"
    )
    return int(bool(failed) or not usual or any(result["missed"] for result in results.values()))


if __name__ == "__main__":
    sys.exit(serve(sys.argv[2]) if sys.argv[1:2] == ["--serve"] else main())
