#!/usr/bin/env bash
# Runs the shim's kernels under compute-sanitizer, while it tunes misaligned and thin products.
#
#   test/gpu/sanitize.sh [BUILD_FOLDER]
set -euo pipefail
build=$(realpath "${1:-$(dirname "$0")/../../build}")
PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin
if ! command -v compute-sanitizer >/dev/null || ! nvidia-smi &>/dev/null; then
  echo "skipped: no GPU, or no compute-sanitizer"
  exit 0
fi

log=$(mktemp)
trap 'rm -f "$log"' EXIT
# The tool counts the instructions that set up a barrier, and one of ours sets up as many as 30.
for tool in memcheck racecheck synccheck; do
  LD_PRELOAD=$build/lib/libtunableshim.so TUNABLE_FILENAME='' TUNABLE_SEARCH=heuristic TUNABLE_SHAPE_BUDGET_MS=0 \
    TUNABLE_NUMERICS=emulate \
    TUNABLE_MAX_TUNING_SAMPLES=1 TUNABLE_VERBOSE=1 TUNABLE_LOG_FILE=$log \
    compute-sanitizer --tool "$tool" --num-cuda-barriers 64 --kernel-name kns=tunable_ --error-exitcode 1 \
    "$build/test/bin/gemm_host" \
    'gemm m=2501 n=1100 k=40 epilogue=bias' \
    'gemm m=301 n=203 k=2099 op=NT beta=1 offset_a=2 offset_b=6 offset_d=14 entry=GemmEx' \
    'gemm m=197 n=197 k=77 op=NN batch=12 type=fp16 stride_a=0 entry=GemmStridedBatchedEx' \
    'gemm m=333 n=301 k=305 op=TT type=fp32 compute=tf32 order=row c=apart beta=2 pointer_mode=device' \
    'gemm m=3 n=5 k=7 batch=999 type=fp16 beta=1' 'gemm m=3 n=3 k=50001 op=NC type=c32' \
    'gemm m=77 n=3 k=64 batch=40 stride_a=0' \
    'gemm m=3 n=3 k=3 batch=999 type=fp32 beta=1 offset_a=4 entry=SgemmBatched' \
    'gemm m=7 n=1 k=9001 op=NT ldb=3 type=fp64 entry=Dgemv' 'gemm m=40 n=33 k=100003 type=fp32' \
    'gemm m=1028 n=516 k=260 op=NN type=int8 suggestion=-1' 'gemm m=2101 n=2101 k=2048 type=fp32 b_is_a=1' \
    'gemm m=520 n=13 k=1032 epilogue=relu_bias' 'gemm m=200 n=150 k=301 op=NN batch=2 beta=1' \
    'gemm m=257 n=255 k=129 type=fp64 ld=259' \
    'gemm m=256 n=256 k=256 type=e4m3 scales=scalar' | grep -v '^{"status":0,.*"fault":""'
done

for kind in Restaged Interleaved Folded Direct Split Transposed Symmetric Buffered Skinny Streamed Wide Copied Emulated; do
  echo "$kind plans run: $(grep -c "us  $kind" "$log")"
  grep -q "us  $kind" "$log"
done
