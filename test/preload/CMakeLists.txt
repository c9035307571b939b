# Runs programs in temporary folders, with chosen preloads and libraries.
file(GLOB runner_sources CONFIGURE_DEPENDS runner/*.cpp)
add_library(test_runner STATIC ${runner_sources})
if(CMAKE_CROSSCOMPILING_EMULATOR)
  target_compile_definitions(test_runner PRIVATE EMULATOR="${CMAKE_CROSSCOMPILING_EMULATOR}" BUILD_DIR="${PROJECT_BINARY_DIR}")
endif()

foreach(plugin torch_cpu no_locks range_printer root_squash)
  add_library(${plugin} MODULE plugins/${plugin}.c)
  target_link_libraries(${plugin} PRIVATE tunable_cuda_headers)
  set_target_properties(${plugin} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/plugins)
endforeach()

# The tests in anywhere/ are compiled once, and run on the fakes (preload) and on a GPU (gpu_preload).
file(GLOB shared_sources CONFIGURE_DEPENDS support/*.cpp anywhere/*.cpp)
add_library(preload_anywhere OBJECT ${shared_sources})
set_source_files_properties(anywhere/differential.cpp PROPERTIES
  COMPILE_DEFINITIONS PORTABLE_KERNELS=$<BOOL:${TUNABLE_PORTABLE_KERNELS}>)
target_link_libraries(preload_anywhere PUBLIC catch_main test_runner nlohmann_json::nlohmann_json)
add_dependencies(preload_anywhere gemm_host tunableshim fakes)

add_test_program(preload simulated preload_anywhere)
add_dependencies(preload torch_cpu no_locks range_printer root_squash)
add_test_program(gpu_preload real preload_anywhere ${CMAKE_DL_LIBS})
