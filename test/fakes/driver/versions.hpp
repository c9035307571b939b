#pragma once

#include <cuda.h>

// Older forms that the driver still exports, and that the headers of CUDA 13 no longer declare.
#undef cuEventElapsedTime
extern "C" {
CUresult cuCtxCreate_v2(CUcontext* handle, unsigned flags, CUdevice device);
CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end);
CUresult cuEventElapsedTime_v2(float* milliseconds, CUevent start, CUevent end);
CUresult cuStreamGetCaptureInfo_v2(CUstream handle, CUstreamCaptureStatus* status, cuuint64_t* id,
                                   CUgraph* graph, const CUgraphNode** dependencies, size_t* count);
}
