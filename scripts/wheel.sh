#!/usr/bin/env bash
# Builds a manylinux wheel of the last commit into dist/, and prints its path. It installs with no compiler or toolkit.
#
# Drivers for CUDA 12 can't load what nvcc 13 compiles, so the kernels are compiled by conda-forge's nvcc 12.9, which
# needs micromamba. NVCC names another. The wheel asks for the glibc that this system's compiler links against.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
cd "$root"
PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin
scripts/dependencies.sh build wheel
if [[ -z ${NVCC:-} ]]; then
  NVCC=$root/build-conda-wheel/bin/nvcc
  [[ -x $NVCC ]] || micromamba create --quiet --yes --prefix "$root/build-conda-wheel" --override-channels \
    --channel conda-forge cuda-nvcc-impl=12.9 >&2
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git clone --quiet . "$work/source"
CMAKE_ARGS="${CMAKE_ARGS:-} -DTUNABLE_NVCC=$NVCC -DTUNABLE_ALL_KERNELS=ON" \
  build-tools/bin/pip wheel --quiet --disable-pip-version-check --wheel-dir "$work/plain" "$work/source" >&2
build-tools/bin/auditwheel repair --wheel-dir "$work/tagged" "$work"/plain/*.whl >&2
mkdir -p dist
cp "$work"/tagged/*.whl dist
echo "$root/dist/$(basename "$work"/tagged/*.whl)"
