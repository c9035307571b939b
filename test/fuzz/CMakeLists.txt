# Only in the Clang build that run.sh configures.
if(NOT TUNABLE_SANITIZE MATCHES "fuzzer-no-link")
  return()
endif()

function(add_fuzzer name library)
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE ${library})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endfunction()

add_fuzzer(results tunable_store)
add_fuzzer(options tunable_model)
add_fuzzer(importers tunable_formats)
