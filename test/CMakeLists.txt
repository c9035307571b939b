include(Catch)

# Tests spend their time compiling, not running.
add_compile_options(-O0)

if(Catch2_VERSION VERSION_LESS 3)
  file(CONFIGURE OUTPUT catch_main.cpp CONTENT "#define CATCH_CONFIG_MAIN\n#include <catch2/catch.hpp>\n")
  add_library(catch_main STATIC ${CMAKE_CURRENT_BINARY_DIR}/catch_main.cpp)
  target_link_libraries(catch_main PUBLIC Catch2::Catch2)
  target_compile_options(catch_main PRIVATE -fno-sanitize=all)  # As version 3, which comes compiled.
else()
  add_library(catch_main INTERFACE)
  target_link_libraries(catch_main INTERFACE Catch2::Catch2WithMain)
endif()

set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_SOURCE_DIR}/no_cache.cmake)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/bin)

# add_test_program(NAME FOLDER LIBRARY...): every source in FOLDER, with one CTest entry for each case.
# A case that prints "skipped: " is reported as skipped.
function(add_test_program name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE catch_main ${ARGN})
  target_compile_definitions(${name} PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}" BUILD_DIR="${PROJECT_BINARY_DIR}")
  set_property(GLOBAL APPEND PROPERTY test_programs ${name})
  catch_discover_tests(${name} TEST_PREFIX "${name}: "
                       PROPERTIES LABELS ${name} TIMEOUT 600 SKIP_REGULAR_EXPRESSION "skipped: ")
endfunction()

# Each folder of unit/ tests the folder of shim/ with its name.
file(GLOB layers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*)
foreach(layer ${layers})
  add_test_program(unit_${layer} unit/${layer} tunable_core)
endforeach()
target_compile_definitions(unit_calls PRIVATE TOOLKIT_CUBLASLT="${CUDA_cublasLt_LIBRARY}")

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  get_filename_component(folder ${suite} DIRECTORY)
  add_subdirectory(${folder})
endforeach()

add_dependencies(tools loader_host plugin_12 plugin_13)

get_property(programs GLOBAL PROPERTY test_programs)
share_headers(test_headers TARGETS ${programs} preload_anywhere HEADERS ${CMAKE_CURRENT_SOURCE_DIR}/catch.hpp)
target_link_libraries(test_headers PRIVATE Catch2::Catch2)
share_headers(host_headers TARGETS gemm_host loader_host test_runner HEADERS <random> <thread>)
