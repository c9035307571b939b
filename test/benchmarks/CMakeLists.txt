add_executable(load_winners load_winners.cpp)
# Unoptimised, its copies of inline functions would replace those of the library that it times.
target_compile_options(load_winners PRIVATE -O2)
target_link_libraries(load_winners PRIVATE tunable_core)

add_executable(read_descriptors read_descriptors.cpp)
target_compile_options(read_descriptors PRIVATE -O2)
target_link_libraries(read_descriptors PRIVATE tunable_core)
