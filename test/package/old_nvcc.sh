#!/usr/bin/env bash
# Builds the library with the kernels of the oldest nvcc that the manual promises, and uses it on the fake
# libraries. Needs a finished build, and `scripts/dependencies.sh ci`.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
build=$(cd "$root" && realpath "${BUILD_DIR:-build}")
old=$root/build-old-nvcc
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# The other options are those of the tests' build, so that a compiler cache recognises the sources.
rm -f "$old"/shim/*.fatbin
BUILD_DIR=$old "$root/scripts/build.sh" -DTUNABLE_BUILD_TESTS=OFF -DTUNABLE_NVCC="$root/build-conda/bin/nvcc" \
  -DTUNABLE_WERROR=ON tunableshim | tee build.log | tail -n 20

echo "== the build says what it leaves out"
[[ $(sed -n 's/.*the kernels of \(.*\) are left out.*/\1/p' build.log | sort | xargs) == \
  'emulated.sm_90a.cu skinny.sm_90a.cu' ]]

# run BUILD FILE [VARIABLE=VALUE...]: prints the statistics of a product on which a Skinny plan is the fastest.
run() {
  env LD_PRELOAD="$1/lib/libtunableshim.so" LD_LIBRARY_PATH="$build/test/fakes" TUNABLE_FILENAME="$2" \
    TUNABLE_CACHE_DIR= TUNABLE_RESULTS_PATH= TUNABLE_SEARCH=guided TUNABLE_SHAPE_BUDGET_MS=0 FAKE_BUILT_IN_US=3 \
    "${@:3}" "$build/test/bin/gemm_host" 'gemm m=256 n=8 k=256' 'api get_stats'
}

echo "== the other kinds are searched, and a row claims only those"
run "$old" old.csv >old.json 2>old.log
grep -q 'kinds=.*Streamed' old.csv
if grep Skinny old.csv old.log; then exit 1; fi

echo "== a stored plan of the missing kind gives way to Default"
run "$build" new.csv TUNABLE_DENY=kind=Buffered,kind=Streamed >new.json
grep -q ',Skinny ' new.csv
run "$old" new.csv TUNABLE_TUNING=0 >stored.json
grep -q '"fault": *""' stored.json
grep -q '"reason": *"no_kernel_image"' stored.json
echo "passed"
