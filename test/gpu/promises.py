#!/usr/bin/env python3
"""The promises of docs/numerics.md, in real frameworks.

Each check runs in a process of its own under the preloaded library, and fails by raising.
"""

import argparse
import hashlib
import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SKIPPED = 77
CHECKS = {}


def check(function):
    CHECKS[function.__name__] = function
    return function


def shim():
    import tunableshim

    return tunableshim


def reasons():
    return {reason: calls for reason, calls in shim().get_stats()["reasons"].items() if calls}


def rerun(role, preload=True):
    """The output of one of this file's functions in a new process."""
    variables = {name: value for name, value in os.environ.items() if preload or name != "LD_PRELOAD"}
    command = [sys.executable, __file__, "--child", role]
    return subprocess.run(command, env=variables, check=True, stdout=subprocess.PIPE, text=True).stdout


@check
def jax_training():
    """XLA captures a product again whenever an address changes, and swaps the capture into its graph."""
    import jax
    import numpy

    def matrix(*shape):
        return jax.device_put(numpy.random.default_rng(shape).standard_normal(shape, "f4") * 0.02)

    def loss(weights, x):
        for hidden in weights["hidden"]:
            x = jax.numpy.tanh(x @ hidden)
        return -jax.nn.log_softmax(x @ weights["head"])[:, 0].mean()

    def step(weights, x):
        value, gradient = jax.value_and_grad(loss)(weights, x)
        return jax.tree.map(lambda a, b: a - 0.01 * b, weights, gradient), value

    step = jax.jit(step, donate_argnums=0)
    weights = {"hidden": [matrix(768, 768) for _ in range(3)], "head": matrix(768, 50257)}
    batch, kept, times = numpy.asarray(matrix(1024, 768)), [], []
    for number in range(200):
        kept = [*kept[-(number % 7) :], jax.device_put(batch)]
        began = time.perf_counter()
        weights, value = step(weights, kept[-1])
        assert 0 < float(value) < 11
        times.append(time.perf_counter() - began)
    print(f"a step takes {1000 * numpy.median(times):.2f} ms")
    if "LD_PRELOAD" in os.environ:
        statistics = shim().get_stats()
        assert statistics["outcomes"]["tuned"] > 0 and statistics["outcomes"]["fell_back"] == 0
        assert not any("starved" in each["params"] for each in statistics["signatures"])
        print(reasons(), statistics["device_memory_bytes"] >> 20, "MiB")


@check
def graphs_side_by_side():
    """More graphs than a SCRATCH_LIMIT that is set has room for, replayed on four streams."""
    import torch

    shim().set_option("kernels", False)  # They need no scratch for this product.
    shim().set_option("scratch_limit", "512MiB")
    weight = torch.randn(50257, 768, device="cuda").bfloat16()
    inputs = torch.randn(40, 200, 768, device="cuda").bfloat16()
    side, streams, graphs = torch.cuda.Stream(), [torch.cuda.Stream() for _ in range(4)], []
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        wanted = [x @ weight.T for x in inputs]
    for x in inputs:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=side):
            graphs.append((graph, x @ weight.T))
    for number, (graph, _) in enumerate(graphs):
        with torch.cuda.stream(streams[number % 4]):
            graph.replay()
    torch.cuda.synchronize()
    assert all(torch.equal(found, right) for (_, found), right in zip(graphs, wanted, strict=True))
    assert reasons() == {"winner": 80}
    assert 0 < shim().get_stats()["device_memory_bytes"] <= 512 << 20
    del graphs, graph
    time.sleep(0.1)
    inputs[0] @ weight.T
    assert shim().get_stats()["device_memory_bytes"] < 32 << 20


@check
def recomputation():
    """A size past the family limit keeps its bits, as a checkpoint's second pass needs."""
    import torch

    for search, rows in ("guided", 512), ("auto", 640):
        shim().set_option("search", search)
        weight = torch.randn(rows, 8192, device="cuda").bfloat16()
        bias = torch.randn(rows, device="cuda").bfloat16()
        for tokens in range(130, 144):
            x = torch.randn(tokens, 8192, device="cuda").bfloat16()
            first = torch.nn.functional.linear(x, weight, bias)
            assert all(torch.equal(torch.nn.functional.linear(x, weight, bias), first) for _ in range(70))
    assert shim().get_stats()["tuning"]["attempts"] < 14
    print(reasons())


@check
def small_imaginary_parts():
    import torch

    for dtype, small, bound in (torch.double, 1e-12, 1e-13), (torch.float, 1e-6, 1e-5):
        for n in 512, 2048:
            ar, ai, br, bi = (
                scale * torch.randn(n, n, device="cuda", dtype=dtype) for scale in (1, small) * 2
            )
            with shim().options(enabled=False):
                right = ar @ bi + ai @ br
            found = (torch.complex(ar, ai) @ torch.complex(br, bi)).imag
            assert (found - right).norm() / right.norm() < bound


@check
def nan_through_activations():
    import torch

    bf16, fp16 = torch.bfloat16, torch.half
    problems = [(bf16, 5, 1176, 157), (bf16, 20, 993, 136), (fp16, 512, 3001, 768), (fp16, 1024, 1001, 1003)]
    for dtype, n, m, k in [*problems, (bf16, 8, 768, 3072), (torch.float, 128, 768, 3072)]:
        x, weight, bias = (torch.randn(shape, device="cuda", dtype=dtype) for shape in ((n, k), (m, k), (m,)))
        x[0, 0], x[-1, 1], weight[-1, 2], bias[3] = torch.nan, -torch.inf, torch.nan, torch.nan
        for numerics, use_gelu in ("same", False), ("bitwise", False), ("same", True):
            with shim().options(enabled=False):
                right = torch._addmm_activation(bias, x, weight.T, use_gelu=use_gelu)
            with shim().options(numerics=numerics):
                found = torch._addmm_activation(bias, x, weight.T, use_gelu=use_gelu)
            assert torch.equal(found.isnan(), right.isnan()) and torch.equal(found.isinf(), right.isinf())
    print(reasons())


@check
def huge_outputs():
    """GPT-2's head at over 2^31 elements: tuned, and on its class's plan."""
    import torch

    weight = torch.randint(-1, 2, (50257, 128), device="cuda").bfloat16()
    shim().set_option("tuning_memory_limit", "12GiB")
    shim().set_option("family_limit", 1)
    shim().set_option("shape_budget_ms", 5000)
    for tokens in 43002, 43001:
        x = torch.randint(-1, 2, (tokens, 128), device="cuda").bfloat16()
        found = x @ weight.T
        for start in range(0, tokens, 8192):
            with shim().options(enabled=False):
                assert torch.equal(found[start : start + 8192], x[start : start + 8192] @ weight.T)
    assert {"winner": 1, "neighbour": 1}.items() <= reasons().items(), reasons()


@check
def long_sums():
    import torch

    for dtype in torch.float, torch.double, torch.bfloat16:
        x = torch.randint(-1, 2, (8, 20_000_003), device="cuda").to(dtype)
        with shim().options(enabled=False):
            right = x.double() @ x.double().T
        assert torch.allclose((x @ x.T).double(), right, rtol=0.05, atol=0.05 * 20_000_003**0.5)
    assert "unverifiable" not in reasons()
    print(reasons())


def deterministic_weights():
    import torch

    torch.use_deterministic_algorithms(True)
    torch.manual_seed(0)
    net = torch.nn.Sequential(torch.nn.Linear(3072, 768), torch.nn.GELU(), torch.nn.Linear(768, 1000)).cuda()
    x, y = torch.randn(128, 3072).cuda(), torch.randn(128, 1000).cuda()
    optimizer = torch.optim.SGD(net.parameters(), 0.1)
    for _ in range(200):
        optimizer.zero_grad()
        (net(x) - y).square().mean().backward()
        optimizer.step()
    print(hashlib.sha256(b"".join(p.detach().cpu().numpy().tobytes() for p in net.parameters())).hexdigest())


@check
def determinism():
    assert rerun("deterministic_weights") == rerun("deterministic_weights", preload=False)
    assert "bitwise=1" in Path("tunableshim_results.csv").read_text()


def serve_and_exit():
    import torch

    flat, is_warm = torch.randn(16 << 20, device="cuda", dtype=torch.bfloat16), threading.Event()

    def serve():
        while True:
            m, n, k = (random.randint(500, 3000) for _ in range(3))
            flat[: m * k].view(m, k) @ flat[: k * n].view(k, n)
            is_warm.set()
            time.sleep(0.3)

    threading.Thread(target=serve, daemon=True).start()
    is_warm.wait()
    time.sleep(random.uniform(0.3, 0.6))


@check
def exit_while_tuning():
    for _ in range(3):
        rerun("serve_and_exit")


@check
def another_gpus_file():
    """Refused before CUDA has started, which a later fork must still be able to do."""
    rerun("deterministic_weights")
    own = Path("tunableshim_results.csv").read_text()
    Path("other.csv").write_text(own.replace("Validator,GPU,", "Validator,GPU,Not "))
    assert not shim().read_file("other.csv")
    import torch

    assert not shim().read_file("other.csv") and shim().read_file("tunableshim_results.csv")
    if (child := os.fork()) == 0:
        os._exit(0 if (torch.ones(8, 8, device="cuda") @ torch.ones(8, 8, device="cuda")).sum() == 512 else 1)
    assert os.waitpid(child, 0)[1] == 0
    torch.cuda.init()
    assert not shim().read_file("other.csv")


def can_run():
    probe = "import jax, torch, sys; sys.exit(not torch.cuda.device_count())"
    return subprocess.run([sys.executable, "-c", probe], capture_output=True, check=False).returncode == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="*", metavar="CHECK", help=f"default: all of {', '.join(CHECKS)}")
    parser.add_argument("--library", type=Path, default=ROOT / "build/lib/libtunableshim.so")
    parser.add_argument("--child", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        globals()[options.child]()
        return 0
    if not can_run():
        print("skipped: this needs a GPU, PyTorch and JAX")
        return SKIPPED

    variables = os.environ | {
        "LD_PRELOAD": str(options.library.resolve()),
        "PYTHONPATH": str(ROOT / "control/python"),
        "TUNABLE_CACHE_DIR": "",
        "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    }
    failed = 0
    for name in options.checks or CHECKS:
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, str(Path(__file__).resolve()), "--child", name]
            run = subprocess.run(
                command, cwd=folder, env=variables, capture_output=True, text=True, check=False
            )
        failed += run.returncode != 0
        print("ok  " if run.returncode == 0 else f"FAIL ({run.returncode})", name, *run.stdout.splitlines())
        if run.returncode != 0:
            print(run.stderr[-1500:])
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
