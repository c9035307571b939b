# Linked statically, so that the programs run where protobuf isn't installed.
set(Protobuf_USE_STATIC_LIBS ON)
find_package(Protobuf REQUIRED)

set(schema ${CMAKE_CURRENT_SOURCE_DIR}/xla_autotuning.proto)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
add_custom_command(OUTPUT ${generated}/xla_autotuning.pb.cc ${generated}/xla_autotuning.pb.h
                   COMMAND protobuf::protoc --cpp_out=${generated} -I${CMAKE_CURRENT_SOURCE_DIR}
                           -I${Protobuf_INCLUDE_DIR} ${schema}
                   DEPENDS ${schema} VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(tunable_formats STATIC ${sources} ${generated}/xla_autotuning.pb.cc)
target_include_directories(tunable_formats SYSTEM PRIVATE ${generated})
target_link_libraries(tunable_formats PUBLIC tunable_store PRIVATE protobuf::libprotobuf nlohmann_json::nlohmann_json)
