add_test_program(tools . test_runner tunable_report nlohmann_json::nlohmann_json)
add_dependencies(tools tunable tunable-gpu gemm_host fakes)
string(COMPARE NOTEQUAL "${TUNABLE_SANITIZE}" "" is_sanitized)
set_property(SOURCE input_limits.cpp PROPERTY COMPILE_DEFINITIONS IS_SANITIZED=${is_sanitized})
