#!/usr/bin/env python3
"""compare.py GEMM_HOST OLD.so NEW.so: forces the same plans under two libraries, and compares the bits.

The time goes to the host's references, so SHARDS (4) run side by side.
 Exit status 1 if any bits differ, a result is wrong, or a plan ran under only one library."""
import collections, concurrent.futures, json, os, random, subprocess, sys, tempfile, threading, time

host, old, new = map(os.path.abspath, sys.argv[1:4])
dice = random.Random(1)
pick = dice.choice
cases = []
PLAIN, BIAS = "", "epilogue=bias"
SCALED = "alpha=1.3 beta=0.7"
GELU = "alpha=0.9 beta=0.3 epilogue=gelu_bias"
DEVICE = "alpha=1.1 beta=-0.6 pointer_mode=device"
up = lambda x, unit: -(-x // unit) * unit

def add(plan, type, m, n, k, rest="", op="TN", unit=1):
    """`unit` aligns the inputs' lines."""
    a, b = (m if op[0] == "N" else k), (k if op[1] == "N" else n)
    # Padding keeps signatures apart.
    pad = 16 * len(cases) if "lda=" not in rest else 0
    cases.append((plan, f"type={type} op={op} m={m} n={n} k={k} lda={up(a, unit) + pad % 256} "
                        f"ldb={up(b, unit) + 16 * (len(cases) // 16 % 16)} suggestion=-1 data=random {rest}".strip()))

ops = ["TN", "NN", "NT", "TT"]
for type in "fp16 bf16 fp32 fp64 c32 c64".split():
    is_complex, is_half = type[0] == "c", type.endswith("16")
    op = lambda: pick(["CN", "NC", "CC", "NN"] if is_complex else ops)
    last = DEVICE if is_complex else DEVICE + " " + BIAS
    for tile in "1x1 1x4 4x4".split():
        for how, rest in [("lanes=1 parts=1", SCALED), ("lanes=64 parts=1", PLAIN), ("lanes=4 parts=3", last)]:
            add(f"Direct outputs={tile} {how}", type, 13, 10, 150, rest + " batch=2", op())
    for tile in "1x1 1x4 4x1 4x4".split() + ["16x16", "32x32"] * is_half:
        side = {"1x1": 8, "16x16": 32, "32x32": 32}.get(tile, 16)
        third = GELU if is_half or type == "fp32" else last
        for parts, rest in [(1, PLAIN), (1, SCALED + " out=fp32" * is_half), (1, third), (3, last)]:
            add(f"Buffered outputs={tile} rows={side} columns={side} matrices=1 depth=32 parts={parts}",
                type, 37, 21, 100, rest, op(), pick([1, 8]))
        if is_complex:
            add(f"Buffered outputs={tile} rows=8 columns=8 matrices=1 depth=8 parts=1 alpha_on={pick('ab')}",
                type, 13, 10, 20, SCALED, op())
    add("Split parts=4", type, 9, 7, 500, SCALED, op())
    add("Transposed inputs=both", type, 40, 24, 56, SCALED)
    add("Folded batch=merged", type, 40, 3, 56, "batch=5 stride_a=0")
    cases.append(("Symmetric levels=2", f"type={type} m=130 n=130 k=24 b_is_a=1 suggestion=-1 data=random"))
    if is_complex:
        add("Mended alpha_on=a in_rest=b with Direct outputs=1x1 lanes=1 parts=1", type, 9, 7, 1, "alpha=1.3")
    else:
        add("Restaged m=pad n=pad k=pad", type, 61, 33, 47, SCALED)
        add("Interleaved grain=16", type, 201, 64, 32, unit=8)
add("Default", "bf16", 64, 32, 48)
add("Algorithm id=66 tile=20 stages=35 cluster=3 custom=1 splitk=1 reduction=0 swizzle=0 inner=0", "bf16", 64, 32, 48)

fp8 = ["", "scales=scalar epilogue=bias", "scales=vector out=fp16 " + SCALED, "scales=vector out=fp32 alpha=1.3"]
half = [PLAIN, BIAS, GELU, DEVICE + " out=fp32"]
for type in ["fp16", "bf16", "fp32 compute=tf32", "e4m3", "e4m3 type_b=e5m2", "e5m2 type_b=e4m3"]:
    is_fp8, is_half = type[0] == "e", type.endswith("16")
    for columns in 8, 16, 32, 64, 128:
        rests = fp8 if is_fp8 else half if is_half else [PLAIN, BIAS, GELU, DEVICE]
        for rest, parts, op in zip(rests, dice.sample([1, 1, 2, pick([3, 4, 6, 8])], 4), dice.sample(ops, 4)):
            add(f"Skinny rows_of={'a' if 'e5m2' in type else pick('ab')} rows={pick([40, 64, 128])} columns={columns} "
                f"parts={parts} depth={pick([1, 2]) if columns < 128 else 1} buffers=2",
                type, 144, 48 if is_fp8 else 43, 512 if is_fp8 or is_half else 256, rest, op if is_half else "TN", 16)
for type in "fp16 bf16 e4m3".split():
    for rows, columns, loads in [(8, 8, n) for n in (2, 4, 6, 8)] + [(16, c, n) for c in (8, 16) for n in (2, 4)]:
        for rest in fp8 if type == "e4m3" else half:
            add(f"Streamed rows_of={pick('ab')} rows={rows} columns={columns} warps=8 loads={loads}",
                type, 32, 16, pick([272, 272, 1040]), rest, unit=16)
for type in "fp16", "bf16":
    for columns in 64, 128, 192, 256:
        for is_shifted in False, True:
            for rest, op in zip([PLAIN, BIAS, GELU, DEVICE], dice.sample(["TN", "NN"] * 2 if is_shifted else ops, 4)):
                plan = f"Wide columns={columns} sharers={pick([1, 2]) if columns > 64 else 1}"
                add(plan, type, 267, 141, pick([72, 72, 400]), rest + " sm_target=2 " * pick([0, 1]) + " ldb=401" * is_shifted, op, 8)
    add("Wide columns=128 sharers=1", type, 141, 267, 72, "order=row ld=272 lda=272 ldb=272 " + SCALED)
    add("Copied inputs=both with Wide columns=128 sharers=2", type, 131, 141, 75, BIAS)
first_emulated = len(cases)
for type in "fp32", "c32":
    for parts in range(1, 9):
        for panel in 0, 99:
            rest = pick([PLAIN, SCALED, DEVICE] + [GELU] * (type == "fp32"))
            add(f"Emulated rows_of={pick('ab')} panel={panel} parts={parts}", type, 150, 131, 300, rest, pick(ops),
                pick([1, 4]))
    for panel in 0, 1:
        add(f"Emulated rows_of=a panel={panel} parts=1", type, 300, 260, 200, "sm_target=2 " + SCALED)

def run(folder, indices, library, work, **settings):
    """Calls work(ask, index) for each case. Returns the statistics and the validators."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("TUNABLE_")}
    environment.update(LD_PRELOAD=library, TUNABLE_TUNING="0", TUNABLE_CACHE_DIR="", TUNABLE_FILENAME="", **settings)
    child = subprocess.Popen([host], cwd=folder, env=environment, text=True, stdin=subprocess.PIPE,
                             stdout=subprocess.PIPE, stderr=open(f"{folder}/stderr", "w"))
    def ask(command):
        watchdog = threading.Timer(float(os.environ.get("HANG_S", 10)), child.kill)
        watchdog.start()
        print(command, file=child.stdin, flush=True)
        while (line := child.stdout.readline()) and not line.startswith("{"):
            pass
        watchdog.cancel()
        if not line or "failure" in json.loads(line):
            child.kill()
            sys.exit(f"{library}: hung or failed: {line} {cases[index]}\n" + open(f"{folder}/stderr").read()[-600:])
        return json.loads(line)
    emulates = False
    for index in indices:
        if index >= first_emulated and not emulates:
            emulates = ask("api set_option numerics emulate")
        work(ask, index)
    result = ask("api get_stats")["value"], ask("api get_validators")["value"]
    child.stdin.close()
    child.wait()
    return result

def compare(indices):
    folder = tempfile.mkdtemp()
    signatures, listed = {}, []
    def learn(ask, index):
        ask("prepare job " + cases[index][1])
        ask("launch job")
        ask("sync")
        path = f"{folder}/tunableop_untuned0.csv"
        lines = open(path).read().splitlines() if os.path.exists(path) else []
        if len(lines) == len(listed) + 1:
            signatures[index] = lines[-1]
        listed[:] = lines
    validators = run(folder, indices, old, learn, TUNABLE_RECORD_UNTUNED="1")[1]
    with open(f"{folder}/forced.csv", "w") as file:
        print(validators.rstrip("\n"), file=file)
        for index, signature in signatures.items():
            print(f"{signature},{cases[index][0]},0", file=file)

    def forced(library):
        replies = {}
        def work(ask, index):
            if index in signatures:
                replies[index] = ask("gemm " + cases[index][1])
        stats = run(folder, indices, library, work, TUNABLE_TUNING_OVERRIDE_FILE="forced.csv")[0]
        ran = {f"{s['op']},{s['params']}" for s in stats["signatures"] if s["tuned_calls"]}
        ran |= {signature for i, signature in signatures.items() if cases[i][0] == "Default"}
        return {i: (signatures[i] in ran and r["status"] == 0, r["fault"], r["bits"]) for i, r in replies.items()}
    return forced(old), forced(new)

start, shards = time.time(), int(os.environ.get("SHARDS", 4))
before, after = {}, {}
with concurrent.futures.ThreadPoolExecutor(shards) as pool:
    for a, b in pool.map(compare, [range(first, len(cases), shards) for first in range(shards)]):
        before.update(a), after.update(b)
print(f"{len(cases)} plans in {time.time() - start:.0f} s")

counts, bad = collections.defaultdict(collections.Counter), 0
for index, (plan, problem) in enumerate(cases):
    a, b = before.get(index, (False, "", "")), after.get(index, (False, "", ""))
    verdict = ("not run" if not a[0] and not b[0] else "RAN UNDER ONE" if a[0] != b[0] else
               "DIFFERS" if a[2] != b[2] else "WRONG IN BOTH" if b[1] else "same")
    counts[plan.split()[0]][verdict] += 1
    bad += verdict.isupper()
    if verdict.isupper() and bad <= 25 or verdict == "not run" and os.environ.get("SHOW_NOT_RUN"):
        print(verdict, plan, "|", problem, "|", b[1])
for kind, count in counts.items():
    print(f"{kind:12}", dict(count))
    bad += count["same"] == 0
print("FAILED" if bad else "all bits are the same")
sys.exit(bad > 0)
