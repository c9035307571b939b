find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(tunable ${sources})
target_link_libraries(tunable PRIVATE tunable_formats tunable_places tunable_cuda_headers CLI11::CLI11 nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
target_link_options(tunable PRIVATE -Wl,--gc-sections)
if(NOT TUNABLE_SANITIZE)
  target_link_options(tunable PRIVATE -static-libstdc++ -static-libgcc)
endif()
# Parsing arguments takes no time, but optimising the parser does.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
