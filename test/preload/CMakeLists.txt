# Runs programs in temporary folders, with chosen preloads and libraries.
file(GLOB runner_sources CONFIGURE_DEPENDS runner/*.cpp)
add_library(test_runner STATIC ${runner_sources})

find_package(Python3 3.10 QUIET COMPONENTS Interpreter)
if(Python3_FOUND)
  add_test(NAME "gpu: frameworks" COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/test/gpu/frameworks.py
                                          --library ${PROJECT_BINARY_DIR}/lib/libtunableshim.so)
  set_tests_properties("gpu: frameworks" PROPERTIES LABELS frameworks RUN_SERIAL ON TIMEOUT 1800
                                                    SKIP_REGULAR_EXPRESSION "skipped: no ")
endif()
