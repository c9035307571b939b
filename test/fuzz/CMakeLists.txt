# libFuzzer comes with Clang.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang OR NOT TUNABLE_SANITIZE MATCHES address)
  return()
endif()

# Only the readers report their coverage, which would slow the other tests. The flag is spelt out, since
# -fsanitize=fuzzer-no-link would need precompiled headers of its own.
set(coverage -fsanitize=function -fsanitize-coverage=inline-8bit-counters,pc-table,indirect-calls,trace-cmp)
target_compile_options(tunable_readers PRIVATE ${coverage})
target_compile_options(tunable_formats PRIVATE ${coverage})

function(add_fuzzer name library)
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE ${library})
  # The shared runtime must be the first library, but libFuzzer puts libstdc++ before it.
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer -static-libsan)
  target_compile_options(fuzz_${name} PRIVATE ${coverage})
endfunction()

add_fuzzer(results tunable_core)
add_fuzzer(options tunable_core)
add_fuzzer(importers tunable_formats)
