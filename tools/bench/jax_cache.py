#!/usr/bin/env python3
"""Times a JAX step without the shim, with it, and without it from the compilation cache that the shim's run left.

    tools/bench/jax_cache.py build/lib/libtunableshim.so

The step is the gradient of two MLP layers and a head of GPT-2's sizes, on 8,192 tokens, with XLA's default flags.
"""

from __future__ import annotations

import argparse
import functools
import os
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path
from typing import Any


def milliseconds(dtype: str) -> float:
    import jax
    import numpy
    from jax import numpy as jnp

    def matrix(rows: int, columns: int) -> Any:
        values = numpy.random.default_rng(0).standard_normal((rows, columns), dtype=numpy.float32)
        return jnp.asarray(values / rows**0.5, dtype)

    def loss(weights: Any, x: Any) -> Any:
        for up, down in weights["layers"]:
            x = x + jax.nn.gelu(x @ up) @ down
        return jax.nn.logsumexp((x @ weights["head"]).astype(jnp.float32), axis=1).mean()

    weights = {"layers": 2 * [(matrix(768, 3072), matrix(3072, 768))], "head": matrix(768, 50257)}
    step = functools.partial(jax.jit(jax.grad(loss)), weights, matrix(8192, 768))
    return 1000 * float(
        numpy.median(timeit.repeat(lambda: jax.block_until_ready(step()), number=1, repeat=30))
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("library", type=Path, help="the shim")
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.child:
        print(", ".join(f"{dtype} {milliseconds(dtype):.2f} ms" for dtype in ("float32", "bfloat16")))
        return
    if not arguments.library.is_file():
        parser.error(f"{arguments.library} doesn't exist")
    with tempfile.TemporaryDirectory() as folder:
        for label, preload, cache in [
            ("without the shim", "", "plain"),
            ("with it", str(arguments.library.resolve()), "shared"),
            ("without it, from its cache", "", "shared"),
        ]:
            print(f"{label}: ", end="", flush=True)
            variables = {
                "LD_PRELOAD": preload,
                "TUNABLE_FILENAME": "",
                "XLA_PYTHON_CLIENT_MEM_FRACTION": "0.7",
                "JAX_COMPILATION_CACHE_DIR": f"{folder}/{cache}",
                "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
            }
            subprocess.run([sys.executable, *sys.argv, "--child"], env=os.environ | variables, check=True)


if __name__ == "__main__":
    main()
