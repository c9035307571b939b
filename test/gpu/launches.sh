#!/usr/bin/env bash
# Runs the test of a launch with a cluster and a tensor map on a real GPU. Exits with 77 if there is none.
#
#   test/gpu/launches.sh [BUILD_FOLDER]
set -euo pipefail
build=${1:-$(dirname "$0")/../../build}
if ! nvidia-smi -L; then
  echo "skipped: no GPU"
  exit 77
fi
KINDS_ON_GPU=1 exec "$build/test/bin/kinds" "a launch*"
