set(TUNABLE_NVCC "" CACHE FILEPATH "The nvcc that compiles the kernels, if not the CUDA Toolkit's")
option(TUNABLE_ALL_KERNELS "Fail, rather than leave out kernels that nvcc can't build well" OFF)
option(TUNABLE_PORTABLE_KERNELS "Leave out the kernels that are for one architecture" OFF)

# add_kernel_images(TARGET SOURCE...): embeds each FAMILY.cu, for any GPU, and FAMILY.compute_80.cu, for those from
# that capability on, as the image FAMILY; and FAMILY.sm_90a.cu, for that one, as FAMILY_sm_90a.
function(add_kernel_images target)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/compile_kernels.cmake)
  set(nvcc ${CUDAToolkit_NVCC_EXECUTABLE})
  if(TUNABLE_NVCC)
    set(nvcc ${TUNABLE_NVCC})
  endif()
  foreach(source ${ARGN})
    get_filename_component(image ${source} NAME_WE)
    set(only "")
    set(oldest 75)
    set(portable OFF)
    if(source MATCHES "\\.sm_([0-9a-z]+)\\.cu$")
      set(only ${CMAKE_MATCH_1})
      set(portable ${TUNABLE_PORTABLE_KERNELS})
      string(APPEND image _sm_${only})
    elseif(source MATCHES "\\.compute_([0-9]+)\\.cu$")
      set(oldest ${CMAKE_MATCH_1})
    endif()
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${image})
    add_custom_command(
      OUTPUT ${output}.fatbin ${output}.ptx
      COMMAND ${CMAKE_COMMAND} -DNVCC=${nvcc} -DROOT=${PROJECT_SOURCE_DIR} -DSOURCE=${source} -DONLY=${only}
              -DOLDEST=${oldest} -DPORTABLE=${portable} -DREQUIRED=${TUNABLE_ALL_KERNELS} -DOUTPUT=${output} -P ${script}
      DEPENDS ${source} ${script}
      DEPFILE ${output}.d
      COMMENT "Compiling the ${image} kernels")
    configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/image.S.in ${output}.S @ONLY)
    set_source_files_properties(${output}.S PROPERTIES OBJECT_DEPENDS ${output}.fatbin)
    target_sources(${target} PRIVATE ${output}.S)
  endforeach()
endfunction()
