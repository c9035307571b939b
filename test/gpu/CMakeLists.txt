# The checks that need a GPU to themselves. Each exits with 77 where it can't run.
# Python can't start with a sanitized library preloaded, and neither can compute-sanitizer.
if(TUNABLE_SANITIZE)
  return()
endif()

# add_gpu_test(NAME COMMAND...)
function(add_gpu_test name)
  add_test(NAME "gpu: ${name}" COMMAND ${ARGN} WORKING_DIRECTORY ${PROJECT_BINARY_DIR})
  set_tests_properties("gpu: ${name}" PROPERTIES LABELS gpu RUN_SERIAL ON TIMEOUT 1800 SKIP_RETURN_CODE 77)
endfunction()

add_gpu_test(sanitizer ${CMAKE_CURRENT_SOURCE_DIR}/sanitize.sh ${PROJECT_BINARY_DIR})
add_gpu_test(launches ${CMAKE_CURRENT_SOURCE_DIR}/launches.sh ${PROJECT_BINARY_DIR})

find_package(Python3 3.10 QUIET COMPONENTS Interpreter)
if(Python3_FOUND)
  set(python ${Python3_EXECUTABLE} -B)
  set(library lib/libtunableshim.so)  # The tests run in the build folder.
  add_gpu_test(frameworks ${python} ${CMAKE_CURRENT_SOURCE_DIR}/frameworks.py --library ${library})
  add_gpu_test(promises ${python} ${CMAKE_CURRENT_SOURCE_DIR}/promises.py --library ${library})
  add_gpu_test(winners ${python} ${CMAKE_CURRENT_SOURCE_DIR}/winners.py --library ${library})
  add_gpu_test(invariance ${python} ${CMAKE_CURRENT_SOURCE_DIR}/invariance.py --library ${library})
  add_gpu_test(built_in_kernels env LD_PRELOAD=${library} ${python} ${CMAKE_CURRENT_SOURCE_DIR}/built_in_kernels.py)
  add_gpu_test(offline_tuning ${python} ${CMAKE_CURRENT_SOURCE_DIR}/offline_tuning.py --build ${PROJECT_BINARY_DIR})
endif()
