"""Tuning without running the application, through the `tunable tune` command."""

from __future__ import annotations

import glob
import json
import operator
import os
import subprocess
import tempfile
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ._control import get_filename, get_stats, read_file
from ._errors import OptionError, TunableError
from ._library import is_interposed
from ._options import OptionValue, changed_options, get_option, get_option_source, option_text
from ._paths import command_path, is_shim, preload_list

_TYPE_NAMES = {
    "bfloat16": "bf16",
    "float16": "fp16",
    "half": "fp16",
    "float32": "fp32",
    "float64": "fp64",
    "double": "fp64",
    "complex64": "c32",
    "complex128": "c64",
    "float8_e4m3fn": "e4m3",
    "float8_e5m2": "e5m2",
}


def _tune(
    arguments: list[str], settings: Mapping[str, OptionValue], stacklevel: int = 3, folder: str | None = None
) -> None:
    environment = {**os.environ, "LD_PRELOAD": ":".join(path for path in preload_list() if not is_shim(path))}
    environment.update({f"TUNABLE_{name.upper()}": value for name, value in changed_options().items()})
    environment.pop("TUNABLE_STATS_FILE", None)
    if "filename" in changed_options() and get_option_source("filename") == "default":
        del environment["TUNABLE_FILENAME"]
    flags = [f"--{name.replace('_', '-')}={option_text(value)}" for name, value in settings.items()]
    finished = subprocess.run(
        [command_path(), "tune", "--alone", "--quiet", *flags, *arguments],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        errors="replace",
        check=False,
    )
    if finished.returncode != 0:
        raise TunableError(finished.stderr.strip() or f"tunable tune ended with status {finished.returncode}")
    if finished.stderr.strip():
        warnings.warn(finished.stderr.strip(), RuntimeWarning, stacklevel=stacklevel)


def _result_of(candidate: dict[str, Any]) -> dict[str, Any]:
    time = candidate["time_ms"]
    if time is None:  # Kernel Tuner puts a word in a failure's time.
        time = "InvalidConfig" if candidate["failure"] in (None, "did_not_run") else "RuntimeFailedConfig"
    details = {key: value for key, value in candidate.items() if key not in ("config", "time_ms", "times_ms")}
    return {**candidate["config"], "time": time, "times": candidate["times_ms"], **details}


def tune_gemm(
    m: int,
    n: int,
    k: int,
    dtype: object = "bf16",
    op: str = "NN",
    batch: int = 1,
    bias: bool = False,
    *,
    params: Mapping[str, OptionValue] | None = None,
    tune_params: Mapping[str, Iterable[int]] | None = None,
    strategy: str | None = None,
    device: int = 0,
    filename: str | os.PathLike[str] | None = None,
    **settings: OptionValue,
) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """Tunes one product in a process of its own, and returns (results, env) as Kernel Tuner does.

    Sizes are cuBLAS's, column-major: the output is m x n. `dtype` is a name such as "bf16" or "tf32", or a
    torch or NumPy type. `params` adds signature fields such as lda, and `tune_params` restricts algorithm
    attributes to the values given. `strategy` is "heuristic", "guided" or "brute_force". With `filename`
    the winner is kept in that results file. Other keywords are options. Needs no preload.
    """
    type_name = str(getattr(dtype, "__name__", dtype)).removeprefix("torch.")
    fields: dict[str, OptionValue] = {"m": operator.index(m), "n": operator.index(n), "k": operator.index(k)}
    fields.update(
        {"batch": operator.index(batch), **({"epilogue": "bias"} if bias else {}), **(params or {})}
    )
    words = " ".join(f"{name}={option_text(value)}" for name, value in fields.items())
    arguments = [f"Gemm_{_TYPE_NAMES.get(type_name, type_name)}_{op},{words}", "--devices", str(device)]
    arguments += ["-o", ""] if filename is None else ["-o", os.fspath(filename), "--retune"]
    for name, values in (tune_params or {}).items():
        arguments += ["--param", f"{name}={','.join(map(str, values))}"]

    with tempfile.TemporaryDirectory(prefix="tunableshim-") as folder:
        log_path = Path(folder, "log.json")
        _tune(
            [*arguments, "--log", str(log_path)], {**settings, **({"search": strategy} if strategy else {})}
        )
        log = json.loads(log_path.read_text(encoding="utf-8"))

    (problem,) = log["problems"]
    results = [_result_of(candidate) for candidate in problem["candidates"]]
    winner = problem["winner"]
    env = {**log["environment"], **problem["device"], "device_name": problem["device"]["gpu"]}
    env.update(
        {key: problem[key] for key in ("op", "params", "tuning_ms")}, problem_size=(m, n, k), winner=winner
    )
    env["best_config"] = next((result for result in results if result["kernel"] == winner["kernel"]), None)
    return results, env


def _is_own(path: str) -> bool:
    """Whether it has the owner that a new file gets there, which on NFS needn't be this user."""
    try:
        owner = os.lstat(path).st_uid
        if owner == os.geteuid():
            return True
        with tempfile.TemporaryFile(dir=os.path.dirname(path) or ".") as new:
            return owner == os.fstat(new.fileno()).st_uid
    except OSError:
        return False


def _tune_into_default_results(arguments: list[str], settings: Mapping[str, OptionValue]) -> None:
    """Leaves the results file unnamed, since to name it is to trust whoever owns it."""
    # The file stays where it was when the program changes its directory. The first GEMM reveals where.
    folder = os.path.dirname(get_stats()["results_file"])
    logs = {
        name: os.path.abspath(option_text(value))
        for name, value in settings.items()
        if name in ("log", "log_file") and value not in ("", "stdout", "stderr")
    }
    _tune(arguments, {**settings, **logs}, stacklevel=5, folder=folder or None)
    read_file()
    here = get_option("filename")
    if not folder and _is_own(here):
        read_file(here)


def _tune_into_results(arguments: list[str], settings: Mapping[str, OptionValue]) -> None:
    if not is_interposed():
        _tune(arguments, settings, stacklevel=4)
        return
    if get_option_source("filename") == "default":
        _tune_into_default_results(arguments, settings)
        return
    with tempfile.TemporaryDirectory(prefix="tunableshim-") as folder:
        results = get_stats()["results_file"] or get_filename() or os.path.join(folder, "results.csv")
        _tune([*arguments, "-o", results.replace("%", "%%")], settings, stacklevel=4)
        # If the file is another platform's, the winners went to its sibling, which the first GEMM finds.
        read_file(results)


def tune_gemm_in_file(filename: str | os.PathLike[str], **settings: OptionValue) -> None:
    """Tunes every problem in a file of any format that `tunable import` reads, into the results file.

    Under the preload that is this process's results file, and the winners apply from its next GEMM.
    """
    _tune_into_results([os.path.abspath(filename)], settings)


def mgpu_tune_gemm_in_file(
    filename_pattern: str | os.PathLike[str], num_gpus: int, **settings: OptionValue
) -> None:
    """`tune_gemm_in_file` for every file that matches a wildcard pattern, on the first `num_gpus` GPUs."""
    if operator.index(num_gpus) < 1:
        raise OptionError(f"num_gpus is {num_gpus}, but tuning needs a GPU")
    sources = sorted(glob.glob(os.fspath(filename_pattern)))
    if not sources:
        raise TunableError(f"no file matches {os.fspath(filename_pattern)!r}")
    devices = ",".join(map(str, range(num_gpus)))
    _tune_into_results([*map(os.path.abspath, sources), "--devices", devices], settings)
