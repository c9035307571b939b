# The program that scripts/demo.sh runs. It knows nothing of the shim or the fakes.
add_executable(demo_program demo_program.cpp)
target_link_libraries(demo_program PRIVATE CUDA::cublas CUDA::cuda_driver)
target_compile_options(demo_program PRIVATE -O2)
# A run path that LD_LIBRARY_PATH can override, and without the toolkit's stub of the driver.
get_filename_component(cublas_folder ${CUDA_cublas_LIBRARY} DIRECTORY)
set_target_properties(demo_program PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH ${cublas_folder})
target_link_options(demo_program PRIVATE LINKER:--enable-new-dtags)
