# Script mode: compiles SOURCE with NVCC into OUTPUT.fatbin and OUTPUT.ptx. ONLY names its one architecture, if any;
# otherwise OLDEST is the lowest capability that it runs on.
function(nvcc)
  execute_process(COMMAND ${NVCC} ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()
set(from_source -std=c++20 -I${ROOT} ${SOURCE} -MD -MF ${OUTPUT}.d -MT ${OUTPUT}.fatbin)

if(ONLY)
  nvcc(${from_source} -fatbin -Xfatbin=-compress-all -gencode=arch=compute_${ONLY},code=sm_${ONLY} -o ${OUTPUT}.fatbin)
  file(WRITE ${OUTPUT}.ptx "")
  return()
endif()

nvcc(${from_source} -arch=compute_${OLDEST} -ptx -o ${OUTPUT}.ptx)
# A driver refuses PTX that names a later version than its own. The kernels use nothing that CUDA 12.0
# lacks, which assembling them under that version's number proves.
file(READ ${OUTPUT}.ptx text)
string(REGEX REPLACE "\n\\.version [0-9.]+" "\n.version 8.0" text "${text}")
string(REGEX REPLACE "\\.pragma \"used_bytes_mask[^\"]*\";" "" text "${text}")  # A later version's hint.
file(WRITE ${OUTPUT}.ptx "${text}")

# Other GPUs get theirs from the driver's compiler.
execute_process(COMMAND ${NVCC} --list-gpu-code OUTPUT_VARIABLE known COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "sm_[0-9]+" codes "${known}")
list(FILTER codes INCLUDE REGEX "^sm_(80|90|100|120)$")
list(TRANSFORM codes PREPEND -gencode=arch=compute_${OLDEST},code=)
nvcc(-fatbin -Xfatbin=-compress-all ${codes} ${OUTPUT}.ptx -o ${OUTPUT}.fatbin)
