"""Replays the cache named on the command line in Kernel Tuner's simulation mode, and prints what it found."""

import json
import sys

import kernel_tuner
from kernel_tuner import util

path = sys.argv[1]
cache = util.read_cache(path, open_cache=False)


def was_tried(configuration):
    return ",".join(map(str, configuration.values())) in cache["cache"]


results, env = kernel_tuner.tune_kernel(
    cache["kernel_name"],
    f"__global__ void {cache['kernel_name']}() {{}}",
    cache["problem_size"],
    [],
    cache["tune_params"],
    restrictions=was_tried,
    cache=path,
    simulation_mode=True,
    quiet=True,
)
best = env["best_config"]
print(json.dumps({"entries": len(results), "best": [best["kind"], best["time"]]}))

# Opening a cache to go on with it rewrites its end, which works only if the file ends as expected.
util.read_cache(path, open_cache=True)
assert util.read_cache(path, open_cache=False)["cache"].keys() == cache["cache"].keys()
