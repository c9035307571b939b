#!/usr/bin/env bash
# Installs the project in each way that the manual offers, outside the checkout, and uses what was installed
# on the fake libraries. The Python packages are made from the last commit. Needs a finished build, and PyPI.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
build=$(cd "$root" && realpath "${BUILD_DIR:-build}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
# Laid out as the tests' build is, so that a compiler cache recognises the sources.
export PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin TMPDIR=$work SKBUILD_BUILD_DIR=build CCACHE_BASEDIR=$work
# The tests count tunings, and must leave the user's own cache of winners alone.
export TUNABLE_CACHE_DIR='' TUNABLE_RESULTS_PATH=''

# try_package NAME REQUIREMENT
try_package() (
  echo "== $1"
  python3 -m venv "$1"
  "$1/bin/pip" install --quiet --disable-pip-version-check "$2"
  export PATH=$work/$1/bin:$PATH LD_LIBRARY_PATH=$build/test/fakes
  cp -r "$root/test/python" "$1/tests"
  cd "$1/tests"
  tunable run -- python job.py
  grep -q '^Gemm_fp32_TN,m=61 .*,Restaged' tunableshim_results.csv
  rm tunableshim_results.csv
  tunable run --quiet -- python -m unittest --quiet test_control
  python -m unittest --quiet test_without_preload
)

# With the tests' own nvcc, whose kernels are compiled already.
wheel=$(NVCC=$(command -v nvcc) "$root/scripts/wheel.sh")
[[ $wheel == "$root"/dist/tunableshim-$("$build/bin/tunable" --version | cut -d ' ' -f 2)-py3-none-manylinux_*.whl ]]
try_package wheel "$wheel"
try_package git "git+file://$root"

echo "== the wheel holds no CUDA library, and needs nothing that the build did"
package=$(echo wheel/lib/python*/site-packages/tunableshim)
[[ $(find "$package" -name '*.so*' -printf '%f') == libtunableshim.so ]]
cmp "$root/THIRD_PARTY.md" "$package/share/doc/tunableshim/THIRD_PARTY.md"
needed=$(readelf --dynamic "$package"/bin/* "$package"/lib/*.so | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p')
if grep -vE '^(lib[cm]\.so\.6|ld-linux.*)$' <<<"$needed"; then exit 1; fi

echo "== the recipe for a base image"
mkdir image winners home first second
ln -s "$(wheel/bin/python -c 'import tunableshim; print(tunableshim.library_path())')" image/
for job in first second; do
  (cd "$job" && HOME=$work/home LD_PRELOAD=$work/image/libtunableshim.so TUNABLE_FILENAME=$work/winners/results.csv \
    LD_LIBRARY_PATH=$build/test/fakes sh -c '"$0" -B "$1"' "$work/wheel/bin/python" "$root/test/python/job.py") 2>"$job.log"
done
grep -q 'tuning new' first.log
[[ ! -s second.log && -z $(find home first second -mindepth 1) ]]

echo "== a moved installation"
cmake --install "$build" --prefix installed >/dev/null
mv installed moved
cmake -S "$root/test/package/consumer" -B consumer -DCMAKE_PREFIX_PATH="$work/moved" >/dev/null
cmake --build consumer >/dev/null
read -ra flags < <(PKG_CONFIG_PATH=moved/lib/pkgconfig pkg-config --cflags --libs tunableshim)
cc -std=c99 -Wall -Werror "$root/test/package/consumer/main.c" "${flags[@]}" -o with_pkg_config
for program in consumer/consumer ./with_pkg_config; do
  version=$(LD_LIBRARY_PATH=moved/lib $program)
  [[ $version == "$(moved/bin/tunable --version)" ]]
done
echo "passed"
