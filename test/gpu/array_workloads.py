"""Workloads for CuPy and JAX, each of which imports only its own framework."""

from typing import Any

import numpy
from workload import RAGGED, TOKENS, WIDTH, Outputs, Run, random_matrix


def cupy_products(run: Run) -> Outputs:
    import cupy

    operands = {
        dtype: [cupy.asarray(random_matrix(*shape, dtype)) for shape in [(TOKENS, WIDTH), (WIDTH, RAGGED)]]
        for dtype in ["float16", "float32", "float64"]
    }
    with run.turn():
        return {dtype: cupy.asnumpy(left @ right) for dtype, (left, right) in operands.items()}


def jax_gradients(run: Run) -> Outputs:
    import jax

    def loss(weights: dict[str, Any], inputs: Any) -> Any:
        return ((jax.numpy.tanh(inputs @ weights["hidden"]) @ weights["ragged"]) ** 2).mean()

    # XLA pads 16-bit products itself, but leaves these ragged.
    shapes = {"hidden": (WIDTH, WIDTH), "ragged": (WIDTH, RAGGED)}
    weights = {name: jax.device_put(random_matrix(*shape, "float32")) for name, shape in shapes.items()}
    inputs = jax.device_put(random_matrix(TOKENS, WIDTH, "float32"))
    step = jax.jit(jax.value_and_grad(loss))
    with run.turn():
        for _ in range(10):
            value, gradients = jax.block_until_ready(step(weights, inputs))
    return {"loss": numpy.asarray(value)} | {name: numpy.asarray(each) for name, each in gradients.items()}
