add_test_program(fakes_tests ${CMAKE_CURRENT_SOURCE_DIR} test_runner tunable_cuda_headers ${CMAKE_DL_LIBS})
get_filename_component(toolkit_libraries ${CUDA_cublasLt_LIBRARY} DIRECTORY)
target_compile_definitions(fakes_tests PRIVATE TOOLKIT_LIBRARIES="${toolkit_libraries}")
add_dependencies(fakes_tests fakes gemm_host)
