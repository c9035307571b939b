# The subcommands that need a GPU. CUDA's libraries are loaded at run time, so it starts without them.
find_package(CLI11 REQUIRED)

file(GLOB tune_sources CONFIGURE_DEPENDS ../tune/*.cpp)
add_library(tunable_offline STATIC ${tune_sources} child.cpp inputs.cpp)
target_link_libraries(tunable_offline PUBLIC tunable_cuda tunable_formats PRIVATE nlohmann_json::nlohmann_json)

file(GLOB bench_sources CONFIGURE_DEPENDS ../bench/*.cpp)
add_executable(tunable-gpu main.cpp ${bench_sources})
target_link_libraries(tunable-gpu PRIVATE tunable_offline tunable_places CLI11::CLI11 nlohmann_json::nlohmann_json)
add_dependencies(tunable-gpu tunableshim)
target_link_options(tunable-gpu PRIVATE -Wl,--gc-sections)
if(NOT TUNABLE_SANITIZE)
  target_link_options(tunable-gpu PRIVATE -static-libstdc++ -static-libgcc)
endif()

# These hold no hot loop, and optimising their templates is most of the build's time.
set_source_files_properties(main.cpp ../tune/tuning_log.cpp ../bench/preloaded.cpp ../bench/report.cpp
                            PROPERTIES COMPILE_OPTIONS -O0)
