#include "shim/device/capture.hpp"

namespace tunable {
namespace {

constexpr std::size_t most_nodes_to_walk = 1 << 14;

struct CapturedNode {
  std::uint64_t capture = 0;
  CUgraphNode node = nullptr;

  bool operator==(const CapturedNode&) const = default;
};

thread_local constinit CapturedNode latest_early_launch;

// Nothing if the stream isn't being captured. The node is null unless the next one will depend on exactly
// one.
std::optional<CapturedNode> only_last_node(const Driver& driver, CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  cuuint64_t id = 0;
  const CUgraphNode* nodes = nullptr;
  std::size_t count = 0;
  if (driver.cuStreamGetCaptureInfo(stream, &status, &id, nullptr, &nodes, &count) != CUDA_SUCCESS)
    return CapturedNode{};
  if (status == CU_STREAM_CAPTURE_STATUS_NONE) return std::nullopt;
  return CapturedNode{id, count == 1 ? *nodes : nullptr};
}

}  // namespace

std::optional<Capture> capture_of(const Driver& driver, CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  cuuint64_t id = 0;
  CUgraph graph = nullptr;
  const bool known =
      driver.cuStreamGetCaptureInfo(stream, &status, &id, &graph, nullptr, nullptr) == CUDA_SUCCESS;
  if (known && status == CU_STREAM_CAPTURE_STATUS_NONE) return std::nullopt;
  return known && status == CU_STREAM_CAPTURE_STATUS_ACTIVE ? Capture{id, graph} : Capture{};
}

std::optional<std::vector<CUgraphNode>> last_nodes(const Driver& driver, CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  const CUgraphNode* nodes = nullptr;
  std::size_t count = 0;
  if (driver.cuStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &nodes, &count) != CUDA_SUCCESS ||
      status != CU_STREAM_CAPTURE_STATUS_ACTIVE) {
    return std::nullopt;
  }
  return std::vector<CUgraphNode>(nodes, nodes + count);
}

EarlyStart::EarlyStart(const Driver& driver, CUstream stream, bool is_allowed)
    : driver_(driver), stream_(stream) {
  if (!is_allowed) return;
  const std::optional<CapturedNode> before = only_last_node(driver, stream);
  is_captured_ = before.has_value();
  const bool has_programmatic_edges = driver.cuGraphNodeGetDependencies_with_edges != nullptr;
  pays_ = !before || (has_programmatic_edges && before->node != nullptr && *before == latest_early_launch);
}

EarlyStart::~EarlyStart() {
  if (is_captured_) latest_early_launch = only_last_node(driver_, stream_).value_or(CapturedNode{});
}

Predecessors::Predecessors(const Driver& driver, CUstream stream) : driver_(driver) {
  if (const auto nodes = last_nodes(driver, stream)) add(*nodes);
}

bool Predecessors::contains(CUgraphNode node) {
  while (!found_.contains(node) && !unexplored_.empty() && found_.size() < most_nodes_to_walk) {
    add(dependencies_of(unexplored_.front()));
    unexplored_.pop_front();
  }
  return found_.contains(node);
}

void Predecessors::add(const std::vector<CUgraphNode>& nodes) {
  for (CUgraphNode node : nodes) {
    if (found_.insert(node).second) unexplored_.push_back(node);
  }
}

std::vector<CUgraphNode> Predecessors::dependencies_of(CUgraphNode node) const {
  // Any further ones are left out, which can only make fewer nodes count as predecessors.
  std::size_t count = 16;
  std::vector<CUgraphNode> nodes(count);
  std::vector<std::uint64_t> edges(count);  // CUgraphEdgeData, which the headers before 12.3 lack.
  const CUresult result =
      driver_.cuGraphNodeGetDependencies_with_edges != nullptr
          ? driver_.cuGraphNodeGetDependencies_with_edges(node, nodes.data(), edges.data(), &count)
          : driver_.cuGraphNodeGetDependencies(node, nodes.data(), &count);
  nodes.resize(result == CUDA_SUCCESS ? std::min(count, nodes.size()) : 0);
  return nodes;
}

}  // namespace tunable
