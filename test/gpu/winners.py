#!/usr/bin/env python3
"""What a winner may never cost, in PyTorch: accuracy, equal rows, a later run's speed or a graph's.

Each check runs in a process of its own under the preloaded library, and fails by raising. The processes start side by
side, but take turns on the GPU, since each of them tunes.
"""

import argparse
import contextlib
import ctypes
import importlib.util
import os
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from promises import ROOT, SKIPPED, shim

sys.path.insert(0, str(ROOT / "tools/bench"))
from model_workloads import captured, median_ratio, replay_microseconds  # noqa: E402
from processes import add_library_option, environment  # noqa: E402

TIMEOUT_S = 90
CHECKS = {}


def check(function):
    CHECKS[function.__name__] = function
    return function


def run_child(role, folder, variables, timeout):
    """Runs one of this file's functions in a new folder, with a cache of its own. Returns its status and output."""
    folder.mkdir()
    command = [sys.executable, "-B", str(Path(__file__).resolve()), "--child", role]
    variables = variables | {"XDG_CACHE_HOME": str(folder.resolve() / "cache")}
    try:
        run = subprocess.run(
            command, cwd=folder, env=variables, capture_output=True, text=True, timeout=timeout, check=False
        )
    except subprocess.TimeoutExpired:
        return "timeout", ""
    return run.returncode, run.stdout + (run.stderr[-1000:] if run.returncode != 0 else "")


@contextlib.contextmanager
def on_the_gpu():
    """Starts PyTorch, and waits until no other check is using the GPU."""
    import torch
    from workload import Run

    torch.manual_seed(0)
    torch.cuda.set_stream(torch.cuda.Stream())  # The default stream can't be captured.
    torch.randn(1, device="cuda")
    with Run(False, os.environ["GPU_LOCK_FILE"]).turn():
        yield torch
        torch.cuda.synchronize()


def default_and_tuned(multiply, *operands):
    import torch

    with shim().options(enabled=False):
        default = multiply(*operands)
    torch.cuda.synchronize()
    return default, multiply(*operands)


def plans(m, n, k):
    rows = shim().get_stats()["signatures"]
    return "; ".join(row["kernel"] for row in rows if row["params"].startswith(f"m={m} n={n} k={k} "))


@check
def accuracy_where_tf32_is_allowed():
    """cuBLAS computes small products in full fp32 even so. Without built-in kernels, its TF32 ones compete alone."""
    problems = [
        (112, 32, 32, 127, True),
        (96, 24, 32, 200, True),
        (112, 32, 24, 127, False),
        (80, 32, 32, 150, False),
    ]
    worst = 0
    with on_the_gpu() as torch:
        torch.backends.cuda.matmul.allow_tf32 = True
        for m, n, k, batch, kernels in problems:
            shim().set_option("kernels", kernels)
            x, weight = torch.randn(batch, n, k, device="cuda"), torch.randn(batch, k, m, device="cuda")
            right = x.cpu().double() @ weight.cpu().double()
            default, found = (
                float((result.cpu() - right).norm() / right.norm())
                for result in default_and_tuned(torch.bmm, x, weight)
            )
            print(f"{m} x {n} x {k}: error {found:.1e}, with Default {default:.1e} ({plans(m, n, k)[:50]})")
            assert found < 0.01
            worst = max(worst, found / default)
    assert shim().get_stats()["tuning"]["attempts"] > 0
    assert worst <= 1.5, f"{worst:.1f} times Default's error"


@check
def equal_rows_and_columns():
    """A ragged edge that is computed apart from the rest adds k in another order."""
    problems = [
        ("float64", 513, 4096, 8192, True),
        ("float64", 4096, 513, 4096, True),
        ("float64", 1025, 2049, 2048, True),
        ("float64", 3001, 1001, 1003, True),
        ("float32", 513, 4096, 4096, True),
        ("float32", 4096, 1025, 2050, True),
        ("float32", 5001, 2048, 768, True),
        ("float32", 1027, 1023, 4099, True),
        ("bfloat16", 50257, 256, 768, True),
        ("bfloat16", 2049, 4097, 1024, True),
        ("bfloat16", 1001, 4096, 4096, False),
        ("bfloat16", 4099, 513, 4097, False),
        ("bfloat16", 8193, 1024, 2048, False),
    ]
    compared, unequal = 0, []
    with on_the_gpu() as torch:
        torch.backends.cuda.matmul.allow_tf32 = True
        for dtype, m, n, k, kernels in problems:
            shim().set_option("kernels", kernels)
            for axis, name in enumerate(["rows", "columns"]):
                operands = [
                    torch.randn(rows, k, device="cuda", dtype=getattr(torch, dtype)) for rows in (n, m)
                ]
                operands[axis][1:] = operands[axis][0]
                default, found = (
                    bool((result == result.narrow(axis, 0, 1)).all())
                    for result in default_and_tuned(torch.nn.functional.linear, *operands)
                )
                compared += default
                if default and not found:
                    unequal.append(f"{name} of {dtype} {m} x {n} x {k} ({plans(m, n, k)[:50]})")
    tuned = shim().get_stats()["outcomes"]["tuned"]
    print(
        f"Default's are equal in {compared} of {2 * len(problems)} calls; {tuned} ran a plan",
        *unequal,
        sep="\n",
    )
    assert compared > 0 and tuned > 0
    assert not unequal, f"{len(unequal)} calls gave unequal results"


def two_products():
    with on_the_gpu() as torch:
        for m, n, k in (2560, 200, 2560), (5001, 1024, 768):
            x, weight = (torch.randint(-1, 2, (rows, k), device="cuda").bfloat16() for rows in (n, m))
            assert torch.equal(*default_and_tuned(torch.nn.functional.linear, x, weight))


@check
def blocking_launches_store_nothing():
    """Times under CUDA_LAUNCH_BLOCKING are the host's. An ordinary run shows that this looks in the right places."""

    def stored(blocking):
        folder = Path(f"blocking-{blocking}")
        variables = os.environ | {"CUDA_LAUNCH_BLOCKING": blocking}
        status, output = run_child("two_products", folder, variables, TIMEOUT_S - 5)
        assert status == 0, f"{status}: {output}"
        rows = sum(file.read_text().count("Gemm_") for file in folder.glob("*.csv"))
        return rows, sum(file.is_file() for file in folder.glob("cache/tunableshim/**/*"))

    with ThreadPoolExecutor() as pool:
        ordinary, blocking = pool.map(stored, "01")
    print(f"rows and cached files: {blocking}, and in an ordinary run {ordinary}")
    assert min(ordinary) > 0
    assert blocking == (0, 0)


@check
def many_graphs_stay_fast():
    """GPT-2's head in more graphs than the default SCRATCH_LIMIT has room for, each with an output of its own."""
    shim().set_option("kernels", False)  # They need no scratch for this product.
    with on_the_gpu() as torch:
        weight = torch.randn(50257, 768, device="cuda").bfloat16()
        inputs = torch.randn(40, 200, 768, device="cuda").bfloat16()
        outputs = []  # Each eager result, followed by its graph's.
        with shim().options(enabled=False):
            default = captured(lambda: inputs[0] @ weight.T)
        graphs = [captured(lambda x=x: outputs.append(x @ weight.T)) for x in inputs]
        for output in outputs[1::2]:
            output.fill_(torch.nan)
        off, *on = replay_microseconds([default, *graphs], 9)
        differing = sum(not torch.equal(*pair) for pair in zip(outputs[::2], outputs[1::2], strict=True))
    medians = sorted(map(statistics.median, on))
    print(f"{medians[0]:.0f} to {medians[-1]:.0f} us, with Default {statistics.median(off):.0f} us")
    assert shim().get_stats()["outcomes"]["tuned"] > 0
    assert differing == 0, f"{differing} graphs give other bits than an eager call"
    slower = sum(median_ratio(off, times) < 1 for times in on)
    assert slower == 0, f"{slower} graphs are slower than Default"


def can_run():
    try:
        return importlib.util.find_spec("torch") is not None and ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
    except OSError:
        return False


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="*", metavar="CHECK", help=f"default: all of {', '.join(CHECKS)}")
    add_library_option(parser)
    options = parser.parse_args()
    if unknown := set(options.checks) - set(CHECKS):
        parser.error(f"no check is called {min(unknown)}")
    if not can_run():
        print("skipped: this needs a GPU and PyTorch")
        return SKIPPED

    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(len(CHECKS)) as pool:
        variables = environment(options.library) | {
            "PYTHONPATH": str(ROOT / "control/python"),
            "GPU_LOCK_FILE": f"{folder}/lock",
        }

        def passes(name):
            status, output = run_child(name, Path(folder, name), variables, TIMEOUT_S)
            lines = [f"{'ok  ' if status == 0 else f'FAIL ({status})'} {name}", *output.splitlines()]
            print("\n     ".join(lines), flush=True)
            return status == 0

        return 0 if all(list(pool.map(passes, dict.fromkeys(options.checks or CHECKS)))) else 1


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        globals()[sys.argv[2]]()
    else:
        sys.exit(main())
