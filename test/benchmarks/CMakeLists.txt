add_executable(load_winners load_winners.cpp)
# Unoptimised, its copies of inline functions would replace those of the library that it times.
target_compile_options(load_winners PRIVATE -O2)
target_link_libraries(load_winners PRIVATE tunable_store)
