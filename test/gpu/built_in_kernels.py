#!/usr/bin/env python3
"""Checks the Hopper kernels under PyTorch, and prints the errors of fp32 products by kind of data.

    LD_PRELOAD=build/lib/libtunableshim.so test/gpu/built_in_kernels.py

Exits with 0 if every check passed, 1 if any failed, and 77 without PyTorch, an H100-class GPU or the preload.
"""

import ctypes
import json
import sys
import time

shim = ctypes.CDLL(None)
try:
    import torch

    ready = torch.cuda.get_device_capability() == (9, 0) and hasattr(shim, "tunable_enable")
except (ImportError, RuntimeError, AssertionError):
    ready = False
if not ready:
    print("skipped: no PyTorch, no Hopper GPU or no preload")
    sys.exit(77)

shim.tunable_get_stats.restype = ctypes.c_char_p
failures = []


def check(passed, what):
    print("ok    " if passed else "FAILED", what, flush=True)
    if not passed:
        failures.append(what)


def set_option(name, value):
    assert shim.tunable_set_option(name.encode(), value.encode())


def kinds_run(sizes):
    rows = json.loads(shim.tunable_get_stats())["signatures"]
    return {row["kernel"].split()[0] for row in rows if sizes in row["params"] and row["kernel"]}


def integers(*shape, dtype=torch.bfloat16):
    return torch.randint(-1, 2, shape, device="cuda").to(dtype)


def follows_the_kernel_before(kind, m, n, k):
    """Each product reads what the kernel just before it wrote, be that an elementwise one or another product."""
    set_option(
        "deny",
        ",".join(
            f"kind={other}"
            for other in (
                "Algorithm",
                "Restaged",
                "Interleaved",
                "Buffered",
                "Skinny",
                "Streamed",
                "Wide",
                "Gathered",
            )
            if other != kind
        ),
    )
    w, x, eye = integers(m, k), integers(n, k), torch.eye(k, device="cuda", dtype=torch.bfloat16)
    outputs = []

    def steps():
        for step in range(60):
            (w if step % 2 else x).neg_()
            outputs.append((x @ eye.T if step % 3 == 0 else x) @ w.T)

    right = (x.float() @ w.float().T).bfloat16()
    steps()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        steps()
    for _ in range(10):
        graph.replay()
    wrong = sum(not torch.equal(output, right if step % 2 else -right) for step, output in enumerate(outputs))
    check(
        wrong == 0 and kind in kinds_run(f"m={m} n={n} k={k} "),
        f"{kind} behind kernels that write its inputs",
    )
    set_option("deny", "")


def product(a, b, on):
    shim.tunable_enable(int(on))
    return a @ b


SIDE = 2048


def normal():
    return torch.randn(SIDE, SIDE, device="cuda")


def rare(value, among):
    return torch.where(torch.rand_like(among) < 1e-3, value, among)


def cancelling_pair():
    """The first two terms of every sum are huge, and cancel."""
    a, b = normal(), normal()
    a[:, :2], b[0], b[1] = 2.0**20, 1, -1
    return a, b


DATA = {
    "normal": lambda: (normal(), normal()),
    "all positive": lambda: (normal().abs(), normal().abs()),
    "wide range": lambda: (normal() * (8 * normal()).exp2(), normal() * (8 * normal()).exp2()),
    "subnormal": lambda: (normal() * 2.0**-130, normal() * 2.0**100),
    "huge": lambda: (normal() * 2.0**120, normal() * 2.0**-110),
    "diagonal": lambda: (normal().diag().diag(), normal()),
    "rare spikes": lambda: (rare(normal() * 1e4, normal() * 1e-4), normal()),
    "complex normal": lambda: (torch.complex(normal(), normal()), torch.complex(normal(), normal())),
}


def errors_off_and_on(a, b):
    precise = torch.complex128 if a.is_complex() else torch.float64
    right = product(a.to(precise), b.to(precise), False)
    return (float((product(a, b, each) - right).norm() / right.norm()) for each in (False, True))


def check_error(name, a, b, allowed_ratio):
    off, on = errors_off_and_on(a, b)
    check(on <= allowed_ratio * off, f"{name}: error {on:.2e}, {on / off:.2f} of Default's")


def fp64_tensor_cores():
    for name, make in {**DATA, "cancelling pair": cancelling_pair}.items():
        check_error(f"by default, {name}", *make(), 1)
    check("Precise" in kinds_run(f"m={SIDE} n={SIDE} k={SIDE} "), "fp32 ran on the fp64 tensor cores")


def emulation(side=SIDE):
    set_option("numerics", "emulate")
    for name, make in DATA.items():
        check_error(f"emulated, {name}", *make(), 1 if "normal" in name.split() else 4)
    check(kinds_run(f"m={side} n={side} k={side} ") >= {"Emulated"}, "the products were emulated")
    off, on = errors_off_and_on(*cancelling_pair())
    print(f"emulated, where two huge terms cancel: error {on:.2e}, {on / off:.0f} times Default's")

    a, b = integers(side, side, dtype=torch.float32), normal()
    check(torch.equal(product(a, a.clone(), True), product(a, a.clone(), False)), "small integers are exact")
    whole_range = b * torch.randint(-149, 125, b.shape, device="cuda").float().exp2()
    check(
        torch.equal(product(torch.eye(side, device="cuda"), whole_range, True), whole_range),
        "the identity is exact",
    )
    special = rare(torch.inf, rare(torch.nan, normal()))
    off, on = (product(special, b, each) for each in (False, True))
    check(
        all(torch.equal(test(off), test(on)) for test in (torch.isnan, torch.isposinf, torch.isneginf)),
        "NaN and Inf",
    )

    for name, a, b in (("NaN", normal() * torch.nan, normal()), ("huge values", *DATA["huge"]())):
        times = []
        for on in (False, True):
            product(a, b, on)
            torch.cuda.synchronize()
            start = time.perf_counter()
            for _ in range(5):
                a @ b
            torch.cuda.synchronize()
            times.append(time.perf_counter() - start)
        print(f"data full of {name} takes {times[1] / times[0]:.2f} times as long as with Default")


torch.manual_seed(0)
set_option("filename", "")
set_option("family_limit", "0")
follows_the_kernel_before("Skinny", 896, 16, 2048)
follows_the_kernel_before("Streamed", 768, 8, 768)
follows_the_kernel_before("Wide", 5001, 256, 256)
fp64_tensor_cores()
emulation()
sys.exit(bool(failures))
