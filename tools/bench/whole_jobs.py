#!/usr/bin/env python3
"""Times jobs whose sizes change or that wait for the host, with the tuning counted, against processes with no preload.

embedding     An embedding server's first 200 requests, after five to warm up; then a second run, in a new folder, with
              what the first one cached.
moe           400 steps of a loop over experts, after five to warm up.
diffusion     400 steps of a diffusion transformer, after five to warm up.
serving       Captures 35 batch sizes, runs 100 eager prefills, and replays the graphs, also beside FAMILY_LIMIT=0.
bert-lengths  BERT in fp32 on 80 lengths that are new to it, after 100 others.
gpt2-lengths  2,000 forward passes of GPT-2 over 200 lengths, from a cold start. Without the shim only the first sweep
              runs in full; each length then runs once more, which stands for all its later passes.
host-time     The host's time and system calls for one product of a new size, after every 32nd size has been captured.

job_workloads.py has the models. All processes start at once, and then take turns on the same requests, so that only one
uses the GPU at a time. The shim starts with nothing stored. A control has no preload either, and shows the noise. A stall
is a request that takes 25 ms longer than without the shim.
"""

from __future__ import annotations

import argparse
import json
import random
import shutil
import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from job_workloads import BERT_LENGTHS, BERT_PASSES, CAPTURED_SIZES, GPT2_LENGTHS, GPT2_PASSES, HOST_LAYERS
from model_workloads import median_ratio
from processes import Server, ServerError, add_library_option, environment, stop, time_limit, wait_until_ready
from system_calls import count_system_calls

STALL_MS = 25
WARM_UP = 5
LEAST_SPEEDUP = 0.98

Times = list[float]


@dataclass(frozen=True)
class Job:
    """The processes of one job. `other` is the embedding server's second run, or serving with FAMILY_LIMIT=0.

    A second run is held against `fresh` processes, since PyTorch too is slower on sizes that it hasn't met.
    """

    plain: Server
    control: Server
    shim: Server
    other: Server | None
    fresh: list[Server]
    share: float

    @property
    def trio(self) -> list[Server]:
        return [self.plain, self.control, self.shim]

    @property
    def preloaded(self) -> list[Server]:
        return [self.shim, self.other] if self.other else [self.shim]

    @property
    def servers(self) -> list[Server]:
        return [self.plain, self.control, *self.fresh, *self.preloaded]

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.share))


def take_turns(servers: list[Server], kind: str, requests: Sequence[int], turn: int = 10) -> list[Times]:
    times: list[Times] = [[] for _ in servers]
    for first in range(0, len(requests), turn):
        for place in random.sample(range(len(servers)), len(servers)):
            times[place] += servers[place].ask(kind, requests[first : first + turn])
    return times


def verdict(off: Times, control: Times, on: Times) -> str:
    def stalls(times: Times) -> int:
        return sum(after > before + STALL_MS for before, after in zip(off, times))

    return (
        f"median {median_ratio(off, on):.3f}x (control {median_ratio(off, control):.3f}x), "
        f"in all {sum(off) / sum(on):.3f}x ({sum(off) / sum(control):.3f}x), "
        f"{stalls(on)} stalls ({stalls(control)}) in {len(on)}, longest {max(on):.0f} ms ({max(control):.0f}); "
        f"{statistics.median(off):.2f} ms without"
    )


def after_warm_up(servers: list[Server], kind: str, first: int, count: int) -> str:
    off, _, on = take_turns(servers, kind, range(first, first + WARM_UP))
    times = take_turns(servers, kind, range(first + WARM_UP, first + WARM_UP + count))
    return f"{verdict(*times)}; warm-up {(sum(on) - sum(off)) / 1000:+.2f} s"


def embedding(job: Job) -> Iterator[str]:
    assert job.other is not None
    for run, servers, first in ("first", job.trio, 0), ("second", [*job.fresh, job.other], 1000):
        yield f"{run} run: " + after_warm_up(servers, "embed", first, job.scaled(200))


def steps(job: Job) -> Iterator[str]:
    yield after_warm_up(job.trio, "step", 0, job.scaled(400))


def serving(job: Job) -> Iterator[str]:
    assert job.other is not None
    # The shim goes last, so that no long pause tells it that its start-up is over.
    servers = [job.other, *job.trio]
    all_sizes, off, control, on = (sum(server.ask("capture", CAPTURED_SIZES)) / 1000 for server in servers)
    yield (
        f"start-up: {on - off:+.1f} s (control {control - off:+.1f} s, FAMILY_LIMIT=0 {all_sizes - off:+.1f} s); "
        f"{off:.1f} s without"
    )
    yield "prefill: " + verdict(*take_turns(job.trio, "prefill", range(job.scaled(100))))

    def replay(size: int, rounds: int) -> dict[str, float]:
        all_sizes, off, control, on = take_turns(servers, "replay", rounds * [size], 1)
        return {
            "against FAMILY_LIMIT=0": median_ratio(all_sizes, on),
            "against no preload": median_ratio(off, on),
            "control": median_ratio(off, control),
        }

    graphs = {size: replay(size, job.scaled(5)) for size in sorted(CAPTURED_SIZES)}
    for size, ratios in graphs.items():
        if min(ratios.values()) < LEAST_SPEEDUP:
            graphs[size] = replay(size, job.scaled(11))
    for label in graphs[1]:
        speedups = {size: ratios[label] for size, ratios in graphs.items()}
        small, large = (
            [each for size, each in speedups.items() if size in sizes] for sizes in (range(9), range(64, 257))
        )
        losers = ", ".join(f"{size}: {each:.3f}" for size, each in speedups.items() if each < LEAST_SPEEDUP)
        yield (
            f"graphs, {label}: geomean {statistics.geometric_mean(speedups.values()):.3f}x, "
            f"up to 8 {statistics.geometric_mean(small):.3f}x, from 64 {statistics.geometric_mean(large):.3f}x, "
            f"worst {min(speedups.values()):.3f}x; under {LEAST_SPEEDUP}x: {losers or 'none'}"
        )


def in_all(off: Times, control: Times, on: Times) -> str:
    return (
        f"{sum(off) / sum(on):.3f}x (control {sum(off) / sum(control):.3f}x), "
        f"{sum(off) / 1000:.2f} s without and {sum(on) / 1000:.2f} s with"
    )


def bert_lengths(job: Job) -> Iterator[str]:
    requests, earlier = range(job.scaled(len(BERT_LENGTHS) // BERT_PASSES)), job.scaled(100 // BERT_PASSES)
    times = take_turns(job.trio, "passes", requests, 2)
    if new := len(requests) - earlier:
        yield f"{new * BERT_PASSES} new lengths: " + in_all(*(each[earlier:] for each in times))
    yield f"all {len(requests) * BERT_PASSES} lengths, from a cold start: " + in_all(*times)


def gpt2_lengths(job: Job) -> Iterator[str]:
    sweep, later_sweeps = len(GPT2_LENGTHS) // GPT2_PASSES, job.scaled(10) - 1
    longest = take_turns(job.trio, "longest", [0])
    first = [start + rest for start, rest in zip(longest, take_turns(job.trio, "passes", range(sweep), 1))]
    yield "first sweep: " + in_all(*first)
    if not later_sweeps:
        return
    off, control, on = later = [Times(), Times(), Times()]
    for request in range(sweep, sweep * (1 + later_sweeps)):
        on += job.shim.ask("passes", [request])
        if (request % sweep - request // sweep) % later_sweeps == 0:
            again = take_turns([job.plain, job.control], "passes", [request])
            off += later_sweeps * again[0]
            control += later_sweeps * again[1]
    passes = (1 + later_sweeps) * len(GPT2_LENGTHS)
    yield f"{passes} passes: " + in_all(*(start + rest for start, rest in zip(first, later)))
    yield f"last sweep: {sum(off) / later_sweeps / sum(on[-sweep:]):.3f}x"


def host_time(job: Job) -> Iterator[str]:
    def added_us(off: Times, control: Times, on: Times) -> str:
        added, noise = ([1000 * (b - a) for a, b in zip(off, times)] for times in (on, control))
        return (
            f"median {statistics.median(added):+.1f} us (control {statistics.median(noise):+.1f}), "
            f"mean {statistics.mean(added):+.1f} us ({statistics.mean(noise):+.1f}), "
            f"most {max(added):+.0f} us ({max(noise):+.0f}); {1000 * statistics.median(off):.1f} us without"
        )

    def reasons() -> Counter[str]:
        return Counter(job.shim.statistics()["reasons"])

    known = range(1024, 128, -32)
    new = random.Random(0).sample([n for n in range(known[-1], known[0]) if n not in known], 600)
    timed, counted = new[: job.scaled(400)], new[400:][: job.scaled(200)]
    for server in job.trio:
        for m, _, _ in HOST_LAYERS:
            server.ask(f"capture {m}", known)
    for m, k, has_bias in HOST_LAYERS:
        layer, before = f"{m} x {k}{' with a bias' if has_bias else ''}", reasons()
        times = take_turns(job.trio, f"call {m}", timed, 50)
        yield f"{layer}, a new size: {added_us(*times)}; {dict(reasons() - before)}"
        yield f"{layer}, its second call: " + added_us(*take_turns(job.trio, f"call {m}", timed, 50))
    for m, k, _ in HOST_LAYERS:
        try:
            off, control, on = (count_system_calls(server, f"call {m}", counted) for server in job.trio)
        except OSError as error:
            yield f"system calls can't be counted: {error}"
            return
        added = f"{on - off:+} (control {control - off:+}); {off} without"
        yield f"{m} x {k}, system calls in {len(counted)} new sizes: {added}"


BENCHMARKS: dict[str, Callable[[Job], Iterator[str]]] = {
    "embedding": embedding,
    "moe": steps,
    "diffusion": steps,
    "serving": serving,
    "bert-lengths": bert_lengths,
    "gpt2-lengths": gpt2_lengths,
    "host-time": host_time,
}


def start(name: str, folder: Path, arguments: argparse.Namespace) -> Job:
    def server(role: str, variables: dict[str, str]) -> Server:
        return Server(["job_workloads.py", name], folder / f"{name}.{role}", variables)

    def preloaded(cache: str) -> dict[str, str]:
        home = folder / f"{name}.{cache}"
        home.mkdir(exist_ok=True)
        return environment(arguments.library) | {"XDG_CACHE_HOME": str(home)} | dict(arguments.env)

    other, fresh = None, []
    if name == "embedding":
        other = server("second-run", preloaded("cache"))
        fresh = [server(f"second-{role}", environment(None)) for role in ("plain", "control")]
    elif name == "serving":
        other = server("family-limit-0", preloaded("other-cache") | {"TUNABLE_FAMILY_LIMIT": "0"})
    plain, control = (server(role, environment(None)) for role in ("plain", "control"))
    return Job(plain, control, server("shim", preloaded("cache")), other, fresh, arguments.share)


def run(name: str, job: Job, timeout: float) -> bool:
    """Leaves each process's times and statistics in its folder."""
    began = time.perf_counter()
    try:
        with time_limit(job.servers, timeout):
            for line in BENCHMARKS[name](job):
                print(f"{name}: {line}", flush=True)
            for server in job.preloaded:
                # Asked for only now, since TUNABLE_STATS_FILE would have it written during timed requests.
                if not (stats := server.statistics()).get("calls"):
                    raise ServerError(f"the shim saw no product in {server.folder.name}")
                (server.folder / "statistics.json").write_text(json.dumps(stats))
                tuning, reasons = (
                    stats["tuning"],
                    {key: calls for key, calls in stats["reasons"].items() if calls},
                )
                spent = f"tuned {tuning['signatures']} in {tuning['time_ms'] / 1000:.2f} s"
                print(f"  {server.folder.name} {spent}; {reasons}", flush=True)
    except ServerError as error:
        print(f"{name} failed: {error}", flush=True)
        return False
    finally:
        stop(job.servers)
        for server in job.servers:
            rows = "".join(f"{kind},{request},{ms:.4f}\n" for kind, request, ms in server.history)
            (server.folder / "times.csv").write_text("kind,request,ms\n" + rows)
    print(f"  took {time.perf_counter() - began:.0f} s", flush=True)
    return True


def variable(text: str) -> tuple[str, str]:
    name, value = text.split("=", 1)
    return name, value


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("jobs", nargs="*", metavar="JOB", help="default: all")
    add_library_option(parser)
    parser.add_argument(
        "--env",
        type=variable,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="for the preloaded processes",
    )
    parser.add_argument(
        "--save", type=Path, metavar="FOLDER", help="keep times, statistics, results and logs here"
    )
    parser.add_argument(
        "--share", type=float, default=1, help="of the requests to run, for a quick look (default: 1)"
    )
    parser.add_argument(
        "--timeout", type=float, default=120, help="seconds to start, and for each job (default: 120)"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.jobs) - set(BENCHMARKS):
        parser.error(f"no job is called {min(unknown)}; there are {', '.join(BENCHMARKS)}")
    if not 0 < arguments.share <= 1:
        parser.error("--share must be above 0, and at most 1")

    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        jobs = {
            name: start(name, Path(folder), arguments) for name in dict.fromkeys(arguments.jobs or BENCHMARKS)
        }
        ready = wait_until_ready({name: job.servers for name, job in jobs.items()}, arguments.timeout)
        print(f"started in {time.perf_counter() - began:.0f} s", flush=True)
        succeeded = 0
        for name, job in jobs.items():
            succeeded += name in ready and run(name, job, arguments.timeout)
            for server in job.servers if arguments.save else []:
                shutil.copytree(server.folder, arguments.save / server.folder.name, dirs_exist_ok=True)
    return int(succeeded < len(jobs))


if __name__ == "__main__":
    sys.exit(main())
