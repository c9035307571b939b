# add_kernel_images(TARGET SOURCE...): embeds each FAMILY.cu, for any GPU; FAMILY.compute_80.cu, for
# those from that capability on; or FAMILY.sm_90a.cu, for that one.
function(add_kernel_images target)
  set(kernels ${PROJECT_SOURCE_DIR}/shim/kernels)
  foreach(source ${ARGN})
    get_filename_component(family ${source} NAME_WE)
    set(only "")
    set(oldest 75)
    if(source MATCHES "\\.sm_([0-9a-z]+)\\.cu$")
      set(only ${CMAKE_MATCH_1})
    elseif(source MATCHES "\\.compute_([0-9]+)\\.cu$")
      set(oldest ${CMAKE_MATCH_1})
    endif()
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${family})
    add_custom_command(
      OUTPUT ${output}.fatbin ${output}.ptx
      COMMAND ${CMAKE_COMMAND} -DNVCC=${CUDAToolkit_NVCC_EXECUTABLE} -DROOT=${PROJECT_SOURCE_DIR} -DSOURCE=${source}
              -DONLY=${only} -DOLDEST=${oldest} -DOUTPUT=${output} -P ${kernels}/compile.cmake
      DEPENDS ${source} ${kernels}/compile.cmake
      DEPFILE ${output}.d
      COMMENT "Compiling the ${family} kernels")
    configure_file(${kernels}/image.S.in ${output}.S @ONLY)
    set_source_files_properties(${output}.S PROPERTIES OBJECT_DEPENDS ${output}.fatbin)
    target_sources(${target} PRIVATE ${output}.S)
  endforeach()
endfunction()
