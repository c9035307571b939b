#!/usr/bin/env bash
# Runs the shim's kernels under compute-sanitizer.
#
#   test/gpu/sanitize.sh [BUILD_FOLDER [TOOL...]]
#
# memcheck watches every plan that tuning tries for misaligned and thin products, and the checks of the first.
# racecheck and synccheck are too slow for that, and watch one small product for each form of kernel that has barriers.
# A check fails after CHECK_SECONDS (600). Exits with 77 if it can't run here.
set -euo pipefail
build=$(realpath "${1:-$(dirname "$0")/../../build}")
tools=("${@:2}")
((${#tools[@]} > 0)) || tools=(memcheck racecheck synccheck)
PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin
if ! command -v compute-sanitizer >/dev/null || ! nvidia-smi &>/dev/null; then
  echo "skipped: no GPU, or no compute-sanitizer"
  exit 77
fi

tuned=(
  'gemm m=2501 n=1100 k=40 epilogue=bias'
  'gemm m=301 n=203 k=2099 op=NT beta=1 offset_a=2 offset_b=6 offset_d=14 entry=GemmEx'
  'gemm m=197 n=197 k=77 op=NN batch=12 type=fp16 stride_a=0 entry=GemmStridedBatchedEx'
  'gemm m=333 n=301 k=305 op=TT type=fp32 compute=tf32 order=row c=apart beta=2 pointer_mode=device'
  'gemm m=3 n=5 k=7 batch=999 type=fp16 beta=1'
  'gemm m=3 n=3 k=50001 op=NC type=c32'
  'gemm m=77 n=3 k=64 batch=40 stride_a=0'
  'gemm m=3 n=3 k=3 batch=999 type=fp32 beta=1 offset_a=4 entry=SgemmBatched'
  'gemm m=7 n=1 k=9001 op=NT ldb=3 type=fp64 entry=Dgemv'
  'gemm m=40 n=33 k=100003 type=fp32'
  'gemm m=1028 n=516 k=260 op=NN type=int8 suggestion=-1'
  'gemm m=2101 n=2101 k=2048 type=fp32 b_is_a=1'
  'gemm m=520 n=13 k=1032 epilogue=relu_bias'
  'gemm m=200 n=150 k=301 op=NN batch=2 beta=1'
  'gemm m=3 n=15 k=1 op=TT batch=70000 type=c32 entry=CgemmStridedBatched'
  'gemm m=257 n=255 k=129 type=fp64 ld=259'
  'gemm m=256 n=256 k=256 type=e4m3 scales=scalar'
)

# An activation has the shim check the plan in trials first, which under racecheck can outlast its wait for a stream.
forced=(
  'gemm m=3 n=3 k=5001 type=fp32: Direct outputs=4x4 lanes=256 parts=2'
  'gemm m=70 n=5 k=301 type=fp64: Buffered outputs=4x4 rows=32 columns=5 matrices=1 depth=32 parts=3'
  'gemm m=45 n=37 k=77 batch=3: Buffered outputs=16x16 rows=32 columns=32 matrices=1 depth=32 parts=1'
  'gemm m=40 n=5 k=520: Streamed rows_of=a rows=8 columns=8 warps=9 loads=2'
  'gemm m=48 n=16 k=1040 type=e4m3 scales=vector: Streamed rows_of=a rows=16 columns=16 warps=8 loads=2'
  'gemm m=301 n=300 k=520 epilogue=bias: Wide columns=128 sharers=2'
  'gemm m=301 n=140 k=264: Wide columns=256 sharers=1'
  'gemm m=136 n=150 k=301 lda=304: Wide columns=128 sharers=1'
  'gemm m=130 n=140 k=200 type=fp32: Emulated rows_of=a panel=0 parts=2'
  'gemm m=140 n=130 k=200 type=c32: Emulated rows_of=b panel=1 parts=1'
  'gemm m=131 n=140 k=333 type=fp32 epilogue=bias: Precise rows=96 columns=128 parts=1'
  'gemm m=130 n=130 k=700 op=NT type=fp64 b_is_a=1: Precise rows=64 columns=64 parts=2'
  'gemm m=264 n=264 k=200 b_is_a=1 beta=1: Gram columns=160'
  'gemm m=136 n=136 k=77 op=NT b_is_a=1: Gram columns=256'
  'gemm m=45 n=37 k=333 epilogue=bias: Gathered rows=32 columns=16 parts=1'
  'gemm m=12 n=12 k=5001 op=NT type=fp64 entry=Dsyrk uplo=lower: Masked with Gathered rows=16 columns=16 parts=4'
  'gemm m=70 n=19 k=301 op=NT: InOrder rows=16'
  'gemm m=70 n=90 k=77 type=fp32 sm_target=2: InOrder rows=64'
  'gemm m=72 n=9 k=520: Skinny rows_of=a rows=64 columns=16 parts=1 depth=1 buffers=3'
  'gemm m=72 n=9 k=712: Skinny rows_of=a rows=64 columns=16 parts=1 depth=4 buffers=2'
  'gemm m=200 n=13 k=384: Skinny rows_of=a rows=64 columns=16 parts=2 depth=1 buffers=3'
  'gemm m=200 n=13 k=1032 epilogue=bias: Skinny rows_of=a rows=64 columns=16 parts=2 depth=1 buffers=3'
)

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
# compute-sanitizer drops empty variables, so every file gets a name.
shim=(env "LD_PRELOAD=$build/lib/libtunableshim.so" TUNABLE_CACHE_DIR=cache TUNABLE_NUMERICS=emulate)
host=$build/test/bin/gemm_host
# It counts the instructions that set up a barrier, and one of ours sets up as many as 30.
sanitizer=(timeout "${CHECK_SECONDS:-600}" compute-sanitizer --num-cuda-barriers 64 --error-exitcode 1)

# Prints the host's output, except the answers of right products, and fails unless there are $1 of those.
expect_right() {
  awk -v wanted="$1" '/^\{"status":0,.*"fault":""/ { ++right; next } { print } END { exit right != wanted }'
}

# The shim doesn't tune under a sanitizer, so the plans come from the log of a tuning without one.
watch_tunings() {
  local problem signature plan times number=0
  for problem in "${tuned[@]}"; do
    "${shim[@]}" TUNABLE_SEARCH=heuristic TUNABLE_SHAPE_BUDGET_MS=0 TUNABLE_MAX_TUNING_SAMPLES=1 TUNABLE_VERBOSE=1 \
      TUNABLE_LOG_FILE=one.log TUNABLE_FILENAME=tuned.csv "$host" "$problem" | expect_right 1
    signature=$(sed -n 's/.*measuring \(Gemm_.*\)/\1/p' one.log | head -n 1)
    echo "prepare job ${problem#gemm }" >>commands
    times=1,2,0,0,,,guided # A measured row without the mark of its checks is checked again.
    while read -r plan; do
      { grep ^Validator tuned.csv && echo "$signature,$plan,$times"; } >"$((++number)).csv"
      printf 'api set_option tuning_override_file %s.csv\nlaunch job\nsync\n' "$number" >>commands
      times=0
    done < <(sed -n 's/.* us  //p' one.log | grep -v ^Algorithm)
    rm one.log
  done
  "${shim[@]}" TUNABLE_TUNING=0 TUNABLE_LOG_MASK=2 TUNABLE_LOG_FILE=log \
    "${sanitizer[@]}" --tool "$1" --kernel-name kns=tunable_ "$host" <commands | sed '/^{/d'
  for kind in Restaged Interleaved Folded Direct Split Transposed Symmetric Buffered Skinny Streamed Wide Copied \
    Emulated Precise Gathered Mended; do
    echo "$kind plans run: $(grep -c ": $kind .*(winner, status 0)" log)"
    grep -q ": $kind .*(winner, status 0)" log
  done
}

# No kernel is filtered out: with a filter, racecheck crashes on some of cuBLAS's own.
watch_plan() {
  local tool=$1 problem=${2%%: *} plan=${2#*: } files
  files=$(mktemp -d -p .)
  echo "$tool: $2"
  touch "$files/plan.csv"
  "${shim[@]}" TUNABLE_TUNING=0 TUNABLE_FILENAME="$files/plan.csv" TUNABLE_RECORD_UNTUNED=1 \
    TUNABLE_UNTUNED_FILENAME="$files/untuned.csv" "$host" "$problem" "api write_file" >/dev/null
  echo "$(<"$files/untuned.csv"),$plan,0" >>"$files/plan.csv"
  "${shim[@]}" TUNABLE_TUNING=0 TUNABLE_FILENAME="$files/plan.csv" TUNABLE_STATS_FILE="$files/stats.json" \
    "${sanitizer[@]}" --tool "$tool" "$host" "$problem" | expect_right 1
  grep -Eq '"reason": ?"winner"' "$files/stats.json" || {
    echo "The plan didn't run: $(grep '"reason":' "$files/stats.json")" >&2
    return 1
  }
}

# Most of the sanitizer's time is the host's, so the checks run side by side.
checks=()
start() {
  ("$@"; echo "passed after $SECONDS s") >"check.${#checks[@]}" 2>&1 &
  checks+=($!)
}

for tool in "${tools[@]}"; do
  if [[ $tool == memcheck ]]; then
    start watch_tunings "$tool"
  else
    for row in "${forced[@]}"; do start watch_plan "$tool" "$row"; done
  fi
done

failures=0
for i in "${!checks[@]}"; do
  wait "${checks[i]}" || echo "FAILED, as number $((++failures))" >>"check.$i"
  cat "check.$i"
done
echo "$failures of ${#checks[@]} checks failed"
((failures == 0))
