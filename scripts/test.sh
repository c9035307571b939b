#!/usr/bin/env bash
# Builds everything and runs the tests. Those that need a GPU are skipped where there is none.
#
#   scripts/test.sh [CTEST_OPTION...]      such as -L loader, or -R 'some words'
#
# BUILD_DIR and JOBS are as for build.sh.
set -euo pipefail
cd "$(dirname "$0")/.."
build=${BUILD_DIR:-build}

scripts/dependencies.sh build test
scripts/build.sh -DTUNABLE_BUILD_TESTS=ON
if [[ -x build-tools/bin/python ]]; then
  export KERNEL_TUNER_PYTHON=${KERNEL_TUNER_PYTHON:-$PWD/build-tools/bin/python}
  export NOTEBOOK_PYTHON=${NOTEBOOK_PYTHON:-$PWD/build-tools/bin/python}
fi
ctest --test-dir "$build" --parallel "${JOBS:-$(nproc)}" --output-on-failure --no-tests=error "$@"

# CTest names the skipped tests, but doesn't say why.
grep -ho 'skipped: .*' "$build/Testing/Temporary/LastTest.log" | sort | uniq -c || true
