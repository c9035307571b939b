cmake_minimum_required(VERSION 3.22)
file(STRINGS control/python/tunableshim/_version.py version REGEX "^__version__")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(tunableshim VERSION ${version} LANGUAGES C CXX ASM
        DESCRIPTION "Faster cuBLAS matrix products for unmodified CUDA programs")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

option(TUNABLE_BUILD_TESTS "Build the tests, if Catch2 is installed" ON)
option(TUNABLE_WERROR "Treat warnings as errors" OFF)
set(TUNABLE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_package(CUDAToolkit 12.0 REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(TUNABLE_VERSION="${PROJECT_VERSION}")
add_compile_options(-ffunction-sections -fdata-sections
                    "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wno-missing-field-initializers>"
                    $<$<BOOL:${TUNABLE_WERROR}>:-Werror>)
add_compile_options(-fPIC)  # Programs too, so that they can share precompiled headers with libraries.
if(TUNABLE_SANITIZE)
  # cuBLAS's enums take values that the headers of one version lack.
  add_compile_options(-fsanitize=${TUNABLE_SANITIZE} -fno-sanitize=enum -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
  add_link_options(-fsanitize=${TUNABLE_SANITIZE})
  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    # Hooks call through pointers of their own types, and a preloaded library needs the shared runtime.
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-runtime-dir OUTPUT_VARIABLE runtime
                    OUTPUT_STRIP_TRAILING_WHITESPACE)
    add_compile_options(-fno-sanitize=function)
    add_link_options(-shared-libsan LINKER:-rpath,${runtime})
  endif()
endif()
include(cmake/kernel_images.cmake)
include(cmake/precompiled_headers.cmake)

add_subdirectory(shim)
add_subdirectory(control)
add_subdirectory(tools)
include(control/install.cmake)
get_directory_property(shim_targets DIRECTORY shim BUILDSYSTEM_TARGETS)
share_headers(optimised_headers TARGETS ${shim_targets} tunable_control tunable_process tunable_formats
                                        tunable_tune tunable_bench)

if(TUNABLE_BUILD_TESTS)
  find_package(Catch2 QUIET)
  if(Catch2_FOUND)
    enable_testing()
    add_subdirectory(test)
  else()
    message(STATUS "Catch2 was not found: the tests won't be built")
  endif()
endif()
