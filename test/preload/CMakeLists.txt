# Runs programs in temporary folders, with chosen preloads and libraries.
file(GLOB runner_sources CONFIGURE_DEPENDS runner/*.cpp)
add_library(test_runner STATIC ${runner_sources})
