#!/usr/bin/env bash
# Installs what is missing, on Debian or Ubuntu. When nothing is, it needs neither root nor the network.
#
#   scripts/dependencies.sh GROUP...
#
#   build   the library, the command and the demo
#   python  virtual environments, to install with pip
#   test    tools that some tests use; one that can't be had only makes those tests skip, except in CI
#   lint    what scripts/lint.sh runs
#   wheel   what scripts/wheel.sh runs
#   aarch64 a cross-compiler and an emulator
#   cache   a compiler cache
#   ci      Clang's sanitizers and fuzzer, a real cuBLAS 12, and with micromamba the oldest nvcc
#
# Python packages go into a virtual environment of their own, build-tools/, and conda-forge's into build-conda/.
set -euo pipefail
cd "$(dirname "$0")/.."
venv=build-tools conda=build-conda

has_command() { command -v "$1" >/dev/null; }
has_header() { printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" | c++ -E -x c++ - &>/dev/null; }
has_wheel() { compgen -G "$venv/lib/python*/site-packages/$1.dist-info" >/dev/null; }
has_conda_command() { [[ -x $conda/bin/$1 ]]; }
has_catch2() { has_header catch2/catch.hpp || has_header catch2/catch_test_macros.hpp; }
has_venv() { python3 -c 'import ensurepip, venv' &>/dev/null; }
has_browser() { has_command chromium || has_command chromium-browser || has_command google-chrome; }
has_fuzzer() { has_command clang++-22 && compgen -G "$(clang++-22 -print-runtime-dir)/*fuzzer*" >/dev/null; }

# Each line is a package (NAME==VERSION from PyPI, NAME=VERSION from conda-forge, else from apt), and
# a test for what it gives: users may have that from elsewhere.
packages_of() {
  case "$1" in
    build)
      cat <<'LIST'
g++ has_command c++
cmake has_command cmake
ninja-build has_command ninja
libspdlog-dev has_header spdlog/spdlog.h
libfmt-dev has_header fmt/core.h
libxxhash-dev has_header xxhash.h
nlohmann-json3-dev has_header nlohmann/json.hpp
libcli11-dev has_header CLI/CLI.hpp
libboost-dev has_header boost/math/distributions/students_t.hpp
libprotobuf-dev has_header google/protobuf/message.h
protobuf-compiler has_command protoc
zlib1g-dev has_header zlib.h
catch2 has_catch2
LIST
      ;;
    python) echo 'python3-venv has_venv' ;;
    test)
      cat <<'LIST'
python3-venv has_venv
openmpi-bin has_command mpirun
chromium has_browser
git has_command git
pkg-config has_command pkg-config
kernel_tuner==1.5.0 has_wheel kernel_tuner-1.5.0
ipykernel==7.4.0 has_wheel ipykernel-7.4.0
nbclient==0.11.0 has_wheel nbclient-0.11.0
LIST
      ;;
    lint)
      cat <<'LIST'
python3-venv has_venv
git has_command git
clang-format-14 has_command clang-format-14
clang-tidy-22 has_command clang-tidy-22
clang-22 has_command clang++-22
shellcheck has_command shellcheck
ruff==0.14.0 has_wheel ruff-0.14.0
mypy==1.18.2 has_wheel mypy-1.18.2
LIST
      ;;
    wheel)
      cat <<'LIST'
python3-venv has_venv
patchelf has_command patchelf
auditwheel==6.4.2 has_wheel auditwheel-6.4.2
LIST
      ;;
    aarch64)
      cat <<'LIST'
g++-aarch64-linux-gnu has_command aarch64-linux-gnu-g++
qemu-user has_command qemu-aarch64
LIST
      ;;
    cache) echo ccache has_command ccache ;;
    ci)
      cat <<'LIST'
python3-venv has_venv
clang-22 has_command clang++-22
libclang-rt-22-dev has_fuzzer
nvidia-cublas-cu12==12.9.1.4 has_wheel nvidia_cublas_cu12-12.9.1.4
cuda-nvcc-impl=12.0 has_conda_command nvcc
LIST
      ;;
    *)
      echo "dependencies.sh: unknown group '$1': choose build, python, test, lint, wheel, aarch64, cache or ci" >&2
      return 2
      ;;
  esac
}

apt_get() {
  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq \
    -o Acquire::Retries=1 -o Acquire::http::Timeout=20 -o DPkg::Lock::Timeout=120 "$@" >&2
}

updated=false
install_packages() {
  has_command apt-get || return 1
  # One unreachable repository fails the update, although the package may be in another.
  $updated || apt_get update || true
  updated=true
  apt_get install -y --no-install-recommends "$@"
}

install_wheel() {
  [[ -x $venv/bin/pip ]] || python3 -m venv "$venv" || return 1
  "$venv/bin/pip" install --quiet --disable-pip-version-check --retries 1 "$1" >&2
}

install_from_conda() {
  local action=create
  [[ ! -d $conda/conda-meta ]] || action=install
  micromamba "$action" --quiet --yes --prefix "$PWD/$conda" --override-channels --channel conda-forge "$1" >&2
}

install_group() {
  local group=$1 list row name packages=() wheels=() from_conda=() failed=()
  list=$(packages_of "$group")
  while read -ra row -u 3; do
    "${row[@]:1}" && continue
    echo "Installing ${row[0]}" >&2
    case ${row[0]} in
      *==*) wheels+=("${row[0]}") ;;
      *=*) from_conda+=("${row[0]}") ;;
      *) packages+=("${row[0]}") ;;
    esac
  done 3<<<"$list"
  # All at once is quicker, but one that can't be had fails the others too.
  if ((${#packages[@]} > 0)) && ! install_packages "${packages[@]}"; then
    for name in "${packages[@]}"; do install_packages "$name" || failed+=("$name"); done
  fi
  for name in "${wheels[@]}"; do install_wheel "$name" || failed+=("$name"); done
  for name in "${from_conda[@]}"; do install_from_conda "$name" || failed+=("$name"); done
  ((${#failed[@]} > 0)) || return 0

  if [[ $group == test && -z ${CI:-} ]]; then
    echo "Couldn't install ${failed[*]}: the tests that need them will be skipped." >&2
  else
    echo "Couldn't install ${failed[*]}. Install these, or your system's equivalents, and run this again." >&2
    return 1
  fi
}

(($# > 0)) || set -- build
for group in "$@"; do
  install_group "$group"
done
