# The CUDA headers without the libraries, which are found at run time.
add_library(tunable_cuda_headers INTERFACE)
target_include_directories(tunable_cuda_headers SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS})

# A library of every source in some folders. scripts/check-includes.sh keeps the folders in order.
function(add_folders name type)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  add_library(${name} ${type} ${sources})
endfunction()

# Everything links tunable_core. The part that reads users' text is compiled apart, for the fuzzers to instrument.
add_folders(tunable_readers OBJECT base problem plan options store)
add_folders(tunable_core STATIC tuning policy dispatch device cublas kinds trials calls)
target_link_libraries(tunable_readers PUBLIC tunable_cuda_headers Threads::Threads ${CMAKE_DL_LIBS})
target_link_libraries(tunable_core PUBLIC tunable_readers)

target_include_directories(tunable_readers SYSTEM PUBLIC ${XXHASH_INCLUDE_DIR}
                           $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)
# Only the log sees spdlog, and as headers alone: its target would link the shared fmt.
target_include_directories(tunable_readers SYSTEM PRIVATE
                           $<TARGET_PROPERTY:spdlog::spdlog_header_only,INTERFACE_INCLUDE_DIRECTORIES>)
set_source_files_properties(base/log.cpp PROPERTIES
  COMPILE_DEFINITIONS "FMT_HEADER_ONLY;SPDLOG_FMT_EXTERNAL"
  COMPILE_OPTIONS "-Wno-array-bounds;$<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overflow>")  # GCC 13 is mistaken about a buffer in fmt 9.
# A probe's right answers take millions of bit counts. Every CPU that CUDA runs on has the instruction.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set_source_files_properties(trials/exact_probe.cpp PROPERTIES COMPILE_OPTIONS -mpopcnt SKIP_PRECOMPILE_HEADERS ON)
endif()

file(GLOB_RECURSE families CONFIGURE_DEPENDS kernels/*.cu kinds/*.cu)
add_kernel_images(tunable_core ${families})

file(GLOB hook_sources CONFIGURE_DEPENDS hooks/*.cpp hooks/*.S)
add_library(tunableshim SHARED ${hook_sources})
target_link_libraries(tunableshim PRIVATE tunable_control tunable_core)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/hooks/exports.map)
set_target_properties(tunableshim PROPERTIES LINK_DEPENDS ${exports})
# It enters processes with any C++ runtime or none, so it brings its own and hides it. It is never
# unloaded, since the driver may call back into it.
target_link_options(tunableshim PRIVATE
  LINKER:--version-script=${exports},--exclude-libs,ALL,--gc-sections,--as-needed,-Bsymbolic,-z,nodelete)
if(NOT TUNABLE_SANITIZE)
  target_link_options(tunableshim PRIVATE -static-libstdc++ -static-libgcc LINKER:-z,defs)
endif()
