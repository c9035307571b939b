// Questions about the graph that a stream is being captured into.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <unordered_set>
#include <vector>

#include "shim/device/driver.hpp"

namespace tunable {

struct Capture {
  std::uint64_t id = 0;
  CUgraph graph = nullptr;
};

// Nothing if the stream isn't being captured. A capture that is already broken has no graph.
std::optional<Capture> capture_of(const Driver& driver, CUstream stream);

// The nodes that the stream's next node will depend on. Nothing if the driver won't tell.
std::optional<std::vector<CUgraphNode>> last_nodes(const Driver& driver, CUstream stream);

// Decides whether the one kernel that is launched while this lives starts early. In a graph that costs a
// little, unless the kernel before lets its follower in, as those launched in this way do. Allocates nothing.
class EarlyStart {
 public:
  EarlyStart(const Driver& driver, CUstream stream, bool is_allowed);
  EarlyStart(const EarlyStart&) = delete;
  EarlyStart& operator=(const EarlyStart&) = delete;
  ~EarlyStart();

  bool pays() const { return pays_; }

 private:
  const Driver& driver_;
  CUstream stream_;
  bool is_captured_ = false, pays_ = false;
};

// The nodes that end before the stream's next one starts. Coming from one stream doesn't order two nodes,
// since an application can set the dependencies itself. The graph is walked only as far as each question
// needs.
class Predecessors {
 public:
  Predecessors(const Driver& driver, CUstream stream);

  // False also for a node that lies too far back to look for.
  bool contains(CUgraphNode node);

 private:
  void add(const std::vector<CUgraphNode>& nodes);
  std::vector<CUgraphNode> dependencies_of(CUgraphNode node) const;

  const Driver& driver_;
  std::unordered_set<CUgraphNode> found_;
  std::deque<CUgraphNode> unexplored_;
};

}  // namespace tunable
