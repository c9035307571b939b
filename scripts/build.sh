#!/usr/bin/env bash
# Installs missing packages, configures and builds.
#
#   scripts/build.sh [-DOPTION=VALUE...] [TARGET...]
#
# BUILD_DIR names the build folder (build), and JOBS how many compilers run at once (one for each core).
set -euo pipefail
cd "$(dirname "$0")/.."
build=${BUILD_DIR:-build}

options=()
while [[ ${1:-} == -D* ]]; do
  options+=("$1")
  shift
done

scripts/dependencies.sh build

# NVIDIA's packages don't put the toolkit on PATH.
PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin
if ! command -v nvcc >/dev/null; then
  echo "The CUDA Toolkit (12.0 or later) wasn't found: put nvcc on PATH, or set CUDA_HOME." >&2
  exit 1
fi

# A folder that is already configured keeps its generator.
[[ -f $build/CMakeCache.txt ]] || options+=(-GNinja)
cmake -S . -B "$build" --log-level=WARNING "${options[@]}"
cmake --build "$build" --parallel "${JOBS:-$(nproc)}" --target "${@:-all}"
