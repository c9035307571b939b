# Script mode: compiles SOURCE with NVCC into OUTPUT.fatbin and OUTPUT.ptx. ONLY names its one architecture, if any;
# otherwise OLDEST is the lowest capability that it runs on.
#
# Kernels for one architecture are left out if this nvcc can't build them well: both files are then empty. That is
# an error if REQUIRED. PORTABLE asks for it. If the environment's KERNEL_IMAGE_CACHE names a folder, builds share their
# images there.
cmake_minimum_required(VERSION 3.22)

set(from_source -std=c++20 -I${ROOT} ${SOURCE})
set(results left_out ptx fatbin)  # The first holds the reason, if there is one.

function(nvcc)
  execute_process(COMMAND ${NVCC} ${ARGN} OUTPUT_VARIABLE answer COMMAND_ERROR_IS_FATAL ANY)
  set(answer "${answer}" PARENT_SCOPE)
endfunction()

function(compile_for_one_gpu)
  execute_process(COMMAND ${NVCC} ${from_source} -fatbin -Xfatbin=-compress-all
                          -gencode=arch=compute_${ONLY},code=sm_${ONLY} -o ${OUTPUT}.fatbin
                  RESULT_VARIABLE status OUTPUT_VARIABLE said ERROR_VARIABLE said)
  set(shortcomings "Unsupported gpu architecture '[^']*'" "Not a name of any known instruction: '[^']*'"
                   "wgmma.mma_async instructions are serialized")
  list(JOIN shortcomings "|" pattern)
  if(said MATCHES "${pattern}")
    file(WRITE ${OUTPUT}.left_out "${CMAKE_MATCH_0}")
    file(WRITE ${OUTPUT}.fatbin "")
  elseif(NOT status EQUAL 0)
    message(NOTICE "${said}")
    message(FATAL_ERROR "${NVCC} failed: ${status}")
  elseif(said)
    message(NOTICE "${said}")
  endif()
endfunction()

function(compile_for_any_gpu)
  nvcc(${from_source} -arch=compute_${OLDEST} -ptx -o ${OUTPUT}.ptx)
  # A driver refuses PTX that names a later version than its own. The kernels use nothing that CUDA 12.0
  # lacks, which assembling them under that version's number proves.
  file(READ ${OUTPUT}.ptx text)
  string(REGEX REPLACE "\n\\.version [0-9.]+" "\n.version 8.0" text "${text}")
  string(REGEX REPLACE "\\.pragma \"used_bytes_mask[^\"]*\";" "" text "${text}")  # A later version's hint.
  file(WRITE ${OUTPUT}.ptx "${text}")

  # Other GPUs get theirs from the driver's compiler.
  nvcc(--list-gpu-code)
  string(REGEX MATCHALL "sm_[0-9]+" codes "${answer}")
  list(FILTER codes INCLUDE REGEX "^sm_(80|90|100|120)$")
  list(TRANSFORM codes PREPEND -gencode=arch=compute_${OLDEST},code=)
  nvcc(-fatbin -Xfatbin=-compress-all ${codes} ${OUTPUT}.ptx -o ${OUTPUT}.fatbin)
endfunction()

# A hash of all that decides the image, and of no path.
function(cache_key key)
  nvcc(--version)
  set(all "${answer} ${ONLY} ${OLDEST} $ENV{NVCC_PREPEND_FLAGS} $ENV{NVCC_APPEND_FLAGS}")
  file(READ ${OUTPUT}.d rule)
  string(REGEX REPLACE "^[^:]*:|\\\\\n" " " rule "${rule}")
  separate_arguments(inputs UNIX_COMMAND "${rule}")
  foreach(input ${inputs} ${CMAKE_CURRENT_FUNCTION_LIST_FILE})
    file(SHA1 ${input} hash)
    string(APPEND all ${hash})
  endforeach()
  string(SHA1 hash "${all}")
  set(${key} ${hash} PARENT_SCOPE)
endfunction()

nvcc(${from_source} -arch=compute_${OLDEST} -M -MT ${OUTPUT}.fatbin -o ${OUTPUT}.d)
if(PORTABLE)
  file(WRITE ${OUTPUT}.ptx "")
  file(WRITE ${OUTPUT}.fatbin "")
  return()
endif()
if(NOT "$ENV{KERNEL_IMAGE_CACHE}" STREQUAL "")
  cache_key(key)
  set(cached $ENV{KERNEL_IMAGE_CACHE}/${key})
  # A build that needs the same image waits for this one.
  file(LOCK ${cached}.lock)
endif()

if(cached AND EXISTS ${cached}.done)
  foreach(result ${results})
    file(COPY_FILE ${cached}.${result} ${OUTPUT}.${result})
  endforeach()
else()
  file(WRITE ${OUTPUT}.left_out "")
  file(WRITE ${OUTPUT}.ptx "")
  if(ONLY)
    compile_for_one_gpu()
  else()
    compile_for_any_gpu()
  endif()
  if(cached)
    foreach(result ${results})
      file(COPY_FILE ${OUTPUT}.${result} ${cached}.${result})
    endforeach()
    file(TOUCH ${cached}.done)
  endif()
endif()

file(READ ${OUTPUT}.left_out reason)
if(reason)
  get_filename_component(name ${SOURCE} NAME)
  if(REQUIRED)
    file(REMOVE ${OUTPUT}.fatbin)
    message(FATAL_ERROR "This nvcc can't build ${name} well: ${reason}")
  endif()
  message(NOTICE "warning: the kernels of ${name} are left out, because this nvcc says: ${reason}. "
                 "The library works without them; a later CUDA Toolkit builds them.")
endif()
