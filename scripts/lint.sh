#!/usr/bin/env bash
# Runs every formatter and linter, and goes on after a failure. With files, checks only those.
#
#   scripts/lint.sh [FILE...]
#
# The check of the library needs a finished build. BUILD_DIR and JOBS are as for build.sh.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
files=()
for file in "$@"; do
  files+=("$(realpath -e --relative-to="$root" "$file")")
done
cd "$root"
build=${BUILD_DIR:-build}

scripts/dependencies.sh lint
if (($# == 0)); then
  mapfile -t files < <(git ls-files --cached --others --exclude-standard | grep -vxFf <(git ls-files --deleted))
fi

failed=()
check() {
  echo "== $1"
  "${@:2}" || failed+=("$1")
}

# check_files NAME PATTERN COMMAND...: runs COMMAND on the files that match, if any do.
check_files() {
  local chosen
  mapfile -t chosen < <(printf '%s\n' "${files[@]}" | grep -E "$2")
  ((${#chosen[@]} == 0)) || check "$1" "${@:3}" "${chosen[@]}"
}

# Headers are checked through the sources that include them. Before version 22 the checks also went through
# every system header, which took five times as long. Clang can't read GCC's precompiled headers, so it gets a
# folder of its own, in which only those and the generated sources are built.
tidy() {
  BUILD_DIR=$build/tidy CC=clang-22 CXX=clang++-22 scripts/build.sh -DCMAKE_CXX_COMPILER_LAUNCHER= \
    precompiled_headers xla_schema || return
  printf '%s\0' "$@" | xargs -0 -n 1 -P "${JOBS:-$(nproc)}" clang-tidy-22 -p "$build/tidy" --quiet \
    2> >(grep -vE '^[0-9]+ warnings? generated' >&2)
}

check_files clang-format '\.(c|h|cpp|hpp|cu|cuh)$' clang-format-14 --dry-run --Werror
check_files shellcheck '\.sh$|^\.ci/run$' shellcheck
check_files ruff '\.py$' build-tools/bin/ruff check --quiet
check_files 'ruff format' '\.py$' build-tools/bin/ruff format --check --quiet
check_files mypy '^(control|docs|tools|scripts)/.*\.py$' build-tools/bin/mypy --strict
if (($# == 0)); then
  check includes scripts/check-includes.sh
  check library scripts/check-library.sh "$build/lib/libtunableshim.so"
fi
check_files clang-tidy '\.cpp$' tidy

if ((${#failed[@]} > 0)); then
  echo "Failed: ${failed[*]}" >&2
  exit 1
fi
