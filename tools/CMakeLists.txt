find_package(CLI11 REQUIRED)
find_package(Boost CONFIG REQUIRED)  # Headers only.
# Linked statically, so that the programs run where protobuf isn't installed.
set(Protobuf_USE_STATIC_LIBS ON)
find_package(Protobuf REQUIRED)

# One static library a folder, made of every source in it.
function(add_tools_library name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(tunable_${name} STATIC ${sources})
  target_link_libraries(tunable_${name} PUBLIC ${ARGN} PRIVATE nlohmann_json::nlohmann_json)
endfunction()

function(add_program name sources)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE CLI11::CLI11 ${ARGN})
  target_link_options(${name} PRIVATE LINKER:--gc-sections)
  if(NOT TUNABLE_SANITIZE)
    target_link_options(${name} PRIVATE -static-libstdc++ -static-libgcc)
  endif()
endfunction()

add_tools_library(process tunable_core)
add_tools_library(formats tunable_core)
add_tools_library(tune tunable_process tunable_formats)
add_tools_library(bench tunable_process tunable_formats)

set(schema ${CMAKE_CURRENT_SOURCE_DIR}/formats/xla_autotuning.proto)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
add_custom_command(OUTPUT ${generated}/xla_autotuning.pb.cc ${generated}/xla_autotuning.pb.h
                   COMMAND protobuf::protoc --cpp_out=${generated} -I${CMAKE_CURRENT_SOURCE_DIR}/formats
                           -I${Protobuf_INCLUDE_DIR} ${schema}
                   DEPENDS ${schema} VERBATIM)
add_custom_target(xla_schema DEPENDS ${generated}/xla_autotuning.pb.h)
add_dependencies(tunable_formats xla_schema)
target_sources(tunable_formats PRIVATE ${generated}/xla_autotuning.pb.cc)
target_include_directories(tunable_formats SYSTEM PRIVATE ${generated})
target_link_libraries(tunable_formats PRIVATE protobuf::libprotobuf)

# These hold no hot loop, and optimising their JSON templates would take most of the build's time.
set_source_files_properties(process/forked_process.cpp tune/tuning_log_writer.cpp tune/worker.cpp
                            tune/worker_pool.cpp bench/autotune.cpp bench/measurements.cpp bench/preloaded.cpp
                            PROPERTIES COMPILE_OPTIONS -O0)

# Nor do the targets below, which only read arguments and lay out text.
add_compile_options(-O0)
add_tools_library(report tunable_process tunable_formats)
target_link_libraries(tunable_report PRIVATE Boost::headers)

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
list(FILTER sources EXCLUDE REGEX "/gpu_main\\.cpp$")
add_program(tunable "${sources}" tunable_report tunable_tune tunable_cuda_headers ${CMAKE_DL_LIBS})

# The subcommands that need a GPU. CUDA's libraries are loaded at run time, so it starts without them.
add_program(tunable-gpu cli/gpu_main.cpp tunable_tune tunable_bench)
add_dependencies(tunable-gpu tunableshim)

share_headers(command_headers TARGETS tunable_report tunable tunable-gpu)
