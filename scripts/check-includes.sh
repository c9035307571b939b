#!/usr/bin/env bash
# Checks that each layer includes only itself and the layers before it, and that those before the kernels
# need no CUDA header. The argument is the tree to check, by default this one.
set -euo pipefail
cd "${1:-$(dirname "$0")/..}"

layers=(shim/base shim/problem shim/plan shim/options shim/store shim/tuning shim/policy shim/dispatch
  shim/kernels shim/device shim/cublas shim/kinds shim/trials shim/calls shim/hooks control
  tools/process tools/formats tools/report tools/tune tools/bench tools/cli test)

grep -rnE '^\s*#\s*include' --include='*.[ch]' --include='*.[ch]pp' --include='*.cu' --include='*.cuh' \
  shim control tools test |
  awk -F : -v names="${layers[*]}" '
    function layer_of(path, i) {
      for (i = 1; i <= count; ++i) if (index(path, layers[i] "/") == 1) return i
      return 0
    }
    function complain(why) {
      print $1 ":" $2 ": " why
      failed = 1
    }
    BEGIN { count = split(names, layers, " ") }
    match($3, /["<][^">]+/) {
      header = substr($3, RSTART + 1, RLENGTH - 1)
      own = layer_of($1)
      if (own == 0) complain("this folder is no known layer")
      else if (header ~ /\.\.\//) complain("name " header " from the root of the repository")
      else if (layer_of(header) > own) complain(layers[own] " may not include " header)
      else if (own < layer_of("shim/kernels/") && header ~ /^(cuda|cublas|library_types|driver_types)/)
        complain(layers[own] " must build without the CUDA header " header)
    }
    END { exit failed }'
