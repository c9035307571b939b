"""What the child process of models.py runs on the GPU, and the ways of timing that all benchmarks share."""

from __future__ import annotations

import argparse
import ctypes
import functools
import json
import statistics
import time
import traceback
from collections.abc import Callable
from typing import Any

from everyday_workloads import STEPS, Step, bert, bert_gradients

Result = dict[str, Any]
Benchmark = Callable[[argparse.Namespace], Result]


def switch(on: bool) -> None:
    ctypes.CDLL(None).tunable_enable(int(on))


def shim_statistics() -> Result:
    """What the shim has done so far in this process; empty without it."""
    get_stats = getattr(ctypes.CDLL(None), "tunable_get_stats", None)
    if get_stats is None:
        return {}
    get_stats.restype = ctypes.c_char_p
    stats: Result = json.loads(get_stats())
    return stats


def shim_summary() -> Result:
    if not (stats := shim_statistics()):
        return {}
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


def captured(work: Step) -> Any:
    """A graph of `work` on the current stream, after one run to warm up."""
    import torch

    seconds(work)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
        work()
    return graph


def replay_microseconds(graphs: list[Any], rounds: int) -> list[list[float]]:
    """Each graph's time in each round. All is queued at once, so the GPU never waits for the host."""
    import torch

    places = list(range(len(graphs)))
    order = [place for turn in range(rounds) for place in (places[::-1] if turn % 2 else places)]
    marks = [torch.cuda.Event(enable_timing=True) for _ in range(len(order) + 1)]
    for graph in 2 * graphs:
        graph.replay()
    marks[0].record()
    for place, mark in zip(order, marks[1:]):
        graphs[place].replay()
        mark.record()
    torch.cuda.synchronize()
    times: list[list[float]] = [[] for _ in graphs]
    for place, before, after in zip(order, marks, marks[1:]):
        times[place].append(1000 * before.elapsed_time(after))
    return times


def median_ratio(off: list[float], on: list[float]) -> float:
    return statistics.median(before / after for before, after in zip(off, on))


def compare(work: dict[bool, Callable[[], object]], rounds: int, repeats: int) -> Result:
    """`work` has what to run with the shim off and on."""
    times: dict[bool, list[float]] = {False: [], True: []}
    for turn in range(rounds):
        for on in (False, True) if turn % 2 else (True, False):
            switch(on)
            work[on]()  # After a switch, the shim looks every signature up again.
            times[on].append(seconds(work[on], repeats))
    return {
        "off_ms": 1000 * statistics.median(times[False]),
        "on_ms": 1000 * statistics.median(times[True]),
        "speedup": median_ratio(times[False], times[True]),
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


def llama_graph(length: int, arguments: argparse.Namespace) -> Result:
    import torch
    from transformers import LlamaConfig

    sizes = {
        "hidden_size": 4096,
        "intermediate_size": 14336,
        "num_attention_heads": 32,
        "num_key_value_heads": 8,
    }
    model = build(LlamaConfig(vocab_size=128256, num_hidden_layers=arguments.layers, **sizes))
    batch = tokens(model, 1, length)
    # With a ready mask and positions, the model reads nothing back from the GPU, which a capture forbids.
    mask = torch.ones(1, 1, length, length, dtype=torch.bool, device="cuda").tril()
    positions = torch.arange(length, device="cuda")[None]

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


def everyday(name: str, arguments: argparse.Namespace) -> Result:
    step = STEPS[name]()
    warm_up(step)
    repeats = max(1, min(50, int(0.03 / seconds(step))))
    return compare({False: step, True: step}, arguments.rounds, repeats)


def gradient_errors(_: argparse.Namespace) -> Result:
    import torch

    def flat(model: Any) -> Any:
        return torch.cat([gradient.double().flatten() for gradient in bert_gradients(model)])

    switch(False)
    model = bert(torch.float32)
    right, errors = flat(bert(torch.float64)), []
    for on in (False, True):
        switch(on)
        errors.append(float((flat(model) - right).norm() / right.norm()))
    return {"note": "the gradients' error against fp64: off {:.3g}, on {:.3g}".format(*errors)}


def lu_factor(_: argparse.Namespace) -> Result:
    import torch

    matrix = torch.randn(3000, 3000, device="cuda")
    times = []
    for on in (False, False, True):  # The first loads the libraries.
        switch(on)
        times.append(1000 * seconds(lambda: torch.linalg.lu_factor(matrix)))
    return {"off_ms": times[1], "on_ms": times[2], "speedup": times[1] / times[2], "note": "its first call"}


BENCHMARKS: dict[str, Benchmark] = {
    "gpt2-train": gpt2_train,
    "gpt2-forward": gpt2_forward,
    "llama-graph": functools.partial(llama_graph, 8),
    **{f"llama-graph-{length}": functools.partial(llama_graph, length) for length in (1, 16, 64)},
    **{name: functools.partial(everyday, name) for name in STEPS},
    "bert-gradients": gradient_errors,
    "lu-factor": lu_factor,
}


def serve(arguments: argparse.Namespace) -> None:
    """Prints a line of JSON for each benchmark."""
    import torch
    from transformers import logging

    logging.set_verbosity_error()
    for name in arguments.benchmarks:
        tuning_before = shim_summary().get("tuning_s", 0)
        try:
            result = {**BENCHMARKS[name](arguments), **shim_summary(), "gpu": torch.cuda.get_device_name()}
            result["tuning_s"] = result.get("tuning_s", 0) - tuning_before
        except Exception as error:  # noqa: BLE001 (the other benchmarks still run)
            traceback.print_exc()
            result = {"error": f"{type(error).__name__}: {error}"}
        print(json.dumps({"name": name, "torch": torch.__version__, **result}), flush=True)
