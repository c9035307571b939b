# One static library a layer, made of every source in its folder. Each may include only the layers
# that it links.
function(add_layer name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(tunable_${name} STATIC ${sources})
  target_link_libraries(tunable_${name} PUBLIC ${ARGN})
endfunction()

add_layer(model Threads::Threads)
target_include_directories(tunable_model SYSTEM PUBLIC
                           $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)
# Only the log sees spdlog, and as headers alone: its target would link the shared fmt.
target_include_directories(tunable_model SYSTEM PRIVATE
                           $<TARGET_PROPERTY:spdlog::spdlog_header_only,INTERFACE_INCLUDE_DIRECTORIES>)
set_source_files_properties(model/log.cpp PROPERTIES
  COMPILE_DEFINITIONS "FMT_HEADER_ONLY;SPDLOG_FMT_EXTERNAL")

add_layer(store tunable_model)
add_layer(tuning tunable_model)

# The CUDA headers without the libraries, which are found at run time.
add_library(tunable_cuda_headers INTERFACE)
target_include_directories(tunable_cuda_headers SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS})
