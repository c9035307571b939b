#!/usr/bin/env bash
# Cross-compiles the library for aarch64, as on GH200 and GB200, and runs the loader's tests under qemu.
set -euo pipefail
cd "$(dirname "$0")/../.."
scripts/dependencies.sh build aarch64
export QEMU_LD_PREFIX=/usr/aarch64-linux-gnu

# Only headers are used of the packages that CMake finds for this machine.
native=/usr/lib/$(cc -print-multiarch)
BUILD_DIR=build-aarch64 CC=aarch64-linux-gnu-gcc CXX=aarch64-linux-gnu-g++ scripts/build.sh \
  -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_CROSSCOMPILING_EMULATOR="$(command -v qemu-aarch64)" \
  -DCMAKE_PREFIX_PATH="$native/cmake" -DCMAKE_LIBRARY_PATH="$native" -DTUNABLE_WERROR=ON loader
# qemu can't run this machine's own programs, set-uid ones or a sanitizer, and it aborts when threads follow a fork.
ctest --test-dir build-aarch64 --parallel "$(nproc)" --output-on-failure --no-tests=error -L '^loader$' \
  -E 'without CUDA|set-uid|AddressSanitizer|A fork while another thread tunes|Sixteen threads'
