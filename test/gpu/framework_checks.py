"""What each framework check runs, and what must hold afterwards."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Check:
    workload: str
    needs: tuple[str, ...] = ("torch",)
    tolerance: float = 0.03  # Of each output's norm; 0 asks for the same bits.
    repeats: bool = False  # Also run from the saved file, and switched off.
    measures: str = "Gemm_"  # Some signature whose op starts so must have been measured.
    must_gain: bool = True  # Some call must have run a tuned plan.
    ranks: int = 1
    environment: dict[str, str] = field(default_factory=dict)


JAX_ENVIRONMENT = {
    "XLA_FLAGS": "--xla_gpu_enable_triton_gemm=false",
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
}

# The slowest come first.
CHECKS = {
    "llama": Check("torch_workloads.llama", ("torch", "transformers"), 0.05, repeats=True),
    "gpt2": Check("torch_workloads.gpt2", ("torch", "transformers"), 0.05, repeats=True),
    "max_autotune": Check("torch_workloads.max_autotune", ("torch", "triton")),
    "compile_graphs": Check("torch_workloads.compile_graphs", ("torch", "triton")),
    "torchrun": Check("torch_workloads.distributed", ranks=2, environment={"GLOO_SOCKET_IFNAME": "lo"}),
    "cupy": Check("array_workloads.cupy_products", ("cupy",), 0.002, repeats=True),
    "jax": Check("array_workloads.jax_gradients", ("jax",), 0.005, environment=JAX_ENVIRONMENT),
    "eager": Check("torch_workloads.eager"),
    "checkpointing": Check("torch_workloads.checkpointing"),
    "autocast": Check("torch_workloads.autocast"),
    "scaled_mm": Check("torch_workloads.scaled_mm", measures="Gemm_e4m3"),
    "int_mm": Check("torch_workloads.int_mm", measures="Gemm_int8"),
    "workspace_config": Check(
        "torch_workloads.eager",
        tolerance=0,
        must_gain=False,
        environment={"CUBLAS_WORKSPACE_CONFIG": ":16:8"},
    ),
}

# One process's tunable_get_stats() each.
Statistics = list[dict[str, Any]]


def total(statistics: Statistics, key: str) -> Counter[str]:
    return sum((Counter(process[key]) for process in statistics), Counter())


def differences(found_file: Path, expected_file: Path, tolerance: float) -> list[str]:
    """Outputs named "exact" are small integers, and must be equal whatever the tolerance."""
    import numpy

    found, expected = numpy.load(found_file), numpy.load(expected_file)
    if not expected.files or found.files != expected.files:
        return [f"outputs {found.files} instead of {expected.files}"]
    faults = []
    for name in expected.files:
        ours, theirs = found[name].astype("float64"), expected[name].astype("float64")
        error = numpy.linalg.norm(ours - theirs) / numpy.linalg.norm(theirs)
        # Written so that NaN, which an all-zero reference gives too, is a fault.
        if not error <= (0 if name == "exact" else tolerance):
            faults.append(f"{name} differs by {error:.2g}")
        elif tolerance == 0 and found[name].tobytes() != expected[name].tobytes():
            faults.append(f"{name} differs in the sign of a zero")
    return [f"{found_file.stem} against {expected_file.stem}: {', '.join(faults[:4])}"] if faults else []


def first_run_faults(check: Check, statistics: Statistics) -> list[str]:
    outcomes = total(statistics, "outcomes")
    measured = {
        signature["op"]
        for process in statistics
        for signature in process["signatures"]
        if signature["outcome"] in ("tuned", "default_won")
    }
    reached = sum(process["calls"] > 0 for process in statistics)
    not_understood = outcomes["passed_through"] + outcomes["fell_back"]
    conditions = {
        f"{reached} of {check.ranks} processes were reached": reached >= check.ranks,
        "under 99% of the calls were understood": not_understood <= 0.01 * outcomes.total(),
        f"no {check.measures}* was measured": any(op.startswith(check.measures) for op in measured),
        "no call ran a tuned plan": outcomes["tuned"] > 0 or not check.must_gain,
    }
    return [fault for fault, holds in conditions.items() if not holds]


def later_run_faults(second: Statistics, disabled: Statistics) -> list[str]:
    conditions = {
        "the second run tuned again": total(second, "tuning")["attempts"] == 0,
        "the second run ran no tuned plan": total(second, "outcomes")["tuned"] > 0,
        "switched off, the shim still acted": set(total(disabled, "reasons")) <= {"disabled"},
    }
    return [fault for fault, holds in conditions.items() if not holds]
