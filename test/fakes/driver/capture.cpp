#include <algorithm>

#include "test/fakes/driver/machine.hpp"
#include "test/fakes/driver/versions.hpp"

using namespace tunable::fake;

namespace {

thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

// The capture that using this stream would drag in: one on a blocking stream, if this is the legacy stream.
Capture* implicit_capture(const Stream& stream) {
  if (stream.context->legacy_stream.get() != &stream) return nullptr;
  for (const auto& capture : machine().captures) {
    for (const auto& member : capture->streams) {
      if (member->blocking && member->context == stream.context) return capture.get();
    }
  }
  return nullptr;
}

bool is_joined(const Capture& capture) {
  CapturePoint& origin = capture.streams.front()->point;
  return std::all_of(capture.streams.begin(), capture.streams.end(), [&](const auto& member) {
    return origin.nodes[member->id] == member->point.nodes[member->id];
  });
}

}  // namespace

namespace tunable::fake {

void invalidate(Capture& capture, const char* call, CUresult result) {
  capture.invalidated = true;
  fail_as_misuse(result, std::string(call) + " during a capture");
}

void forbid_in_capture(Stream& stream, const char* call) {
  if (stream.capture) invalidate(*stream.capture, call);
}

void forbid_implicit_capture(Stream& stream) {
  if (Capture* capture = implicit_capture(stream)) {
    invalidate(*capture, "use of the legacy stream", CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  }
}

void mark_unsafe(const char* call) {
  if (thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED) return;
  for (const auto& capture : machine().captures) {
    const bool forbids = capture->thread == std::this_thread::get_id()
                             ? capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED
                             : capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL && thread_mode == capture->mode;
    if (forbids) invalidate(*capture, call);
  }
}

void break_captures(const char* call) {
  driver_call([&] {
    for (const auto& capture : machine().captures) {
      if (capture->thread == std::this_thread::get_id()) invalidate(*capture, call);
    }
  });
}

void capture_task(Stream& stream, Task task) {
  require(!stream.capture->invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  ++stream.point.nodes[stream.id];
  Node& node = stream.capture->nodes.emplace_back(Node{1, stream.point.last});
  for (CUgraphNode earlier : node.dependencies)
    node.depth = std::max(node.depth, reinterpret_cast<const Node*>(earlier)->depth + 1);
  stream.point.last = {reinterpret_cast<CUgraphNode>(&node)};
  stream.capture->graph->nodes.emplace(node.depth, std::move(task));
}

CUresult get_dependencies(CUgraphNode node, CUgraphNode* nodes, size_t* count) {
  return driver_call([&] {
    const std::vector<CUgraphNode>& all = reinterpret_cast<const Node*>(node)->dependencies;
    *count = nodes != nullptr ? std::min(*count, all.size()) : all.size();
    if (nodes != nullptr) std::copy_n(all.begin(), *count, nodes);
  });
}

void join_capture(Stream& stream, const std::shared_ptr<Capture>& capture, const CapturePoint& point) {
  if (stream.context->legacy_stream.get() == &stream) {
    invalidate(*capture, "use of the legacy stream", CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  }
  if (!stream.capture) {
    stream.capture = capture;
    capture->streams.push_back(stream.shared_from_this());
  }
  if (stream.capture != capture)
    invalidate(*capture, "joining another capture", CUDA_ERROR_STREAM_CAPTURE_MERGE);
  stream.point.last.insert(stream.point.last.end(), point.last.begin(), point.last.end());
  for (const auto& [id, count] : point.nodes)
    stream.point.nodes[id] = std::max(stream.point.nodes[id], count);
}

}  // namespace tunable::fake

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  return driver_call([&] { std::swap(*mode, thread_mode); });
}

CUresult cuStreamBeginCapture(CUstream handle, CUstreamCaptureMode mode) {
  return driver_call([&] {
    const auto stream = find_stream(handle);
    require(stream != stream->context->legacy_stream, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    require(!stream->capture, CUDA_ERROR_ILLEGAL_STATE);
    stream->capture = std::make_shared<Capture>(
        Capture{++machine().last_id, mode, std::this_thread::get_id(), {stream}, std::make_shared<Graph>()});
    machine().captures.push_back(stream->capture);
    enrol<CUgraph>(machine().graphs, stream->capture->graph);
  });
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph* graph) {
  return driver_call([&] {
    *graph = nullptr;
    const auto stream = find_stream(handle);
    const auto capture = stream->capture;
    require(capture != nullptr, CUDA_ERROR_ILLEGAL_STATE);
    require(capture->streams.front() == stream, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
    require(capture->mode == CU_STREAM_CAPTURE_MODE_RELAXED || capture->thread == std::this_thread::get_id(),
            CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
    const bool joined = is_joined(*capture);
    for (const auto& member : capture->streams) {
      member->capture = nullptr;
      member->point = {};
    }
    std::erase(machine().captures, capture);
    machine().graphs.erase(capture->graph.get());
    require(!capture->invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    require(joined, CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
    *graph = enrol<CUgraph>(machine().graphs, capture->graph);
    add_to("graphs");
  });
}

CUresult cuStreamGetCaptureInfo_v2(CUstream handle, CUstreamCaptureStatus* status, cuuint64_t* id,
                                   CUgraph* graph, const CUgraphNode** dependencies, size_t* count) {
  return driver_call([&] {
    const auto stream = find_stream(handle);
    require(!implicit_capture(*stream), CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    *status = CU_STREAM_CAPTURE_STATUS_NONE;
    if (!stream->capture) return;
    *status = CU_STREAM_CAPTURE_STATUS_INVALIDATED;
    if (stream->capture->invalidated) return;
    *status = CU_STREAM_CAPTURE_STATUS_ACTIVE;
    if (id) *id = stream->capture->id;
    if (graph) *graph = reinterpret_cast<CUgraph>(stream->capture->graph.get());
    if (dependencies) *dependencies = stream->point.last.data();
    if (count) *count = stream->point.last.size();
  });
}

#if CUDA_VERSION >= 12030
CUresult cuStreamGetCaptureInfo_v3(CUstream handle, CUstreamCaptureStatus* status, cuuint64_t* id,
                                   CUgraph* graph, const CUgraphNode** dependencies,
                                   const CUgraphEdgeData** edges, size_t* count) {
  if (edges) *edges = nullptr;
  return cuStreamGetCaptureInfo_v2(handle, status, id, graph, dependencies, count);
}
#endif

CUresult cuStreamUpdateCaptureDependencies(CUstream handle, CUgraphNode* nodes,
#if CUDA_VERSION >= 13000
                                           const CUgraphEdgeData* /*edges*/,
#endif
                                           size_t count, unsigned flags) {
  return driver_call([&] {
    const auto stream = find_stream(handle);
    require(stream->capture != nullptr, CUDA_ERROR_ILLEGAL_STATE);
    if (flags == CU_STREAM_SET_CAPTURE_DEPENDENCIES) stream->point.last.clear();
    stream->point.last.insert(stream->point.last.end(), nodes, nodes + count);
  });
}

CUresult cuStreamIsCapturing(CUstream handle, CUstreamCaptureStatus* status) {
  return cuStreamGetCaptureInfo_v2(handle, status, nullptr, nullptr, nullptr, nullptr);
}
