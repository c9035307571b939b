#pragma once

#include <cuda.h>

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <set>
#include <thread>

#include "test/fakes/gpu.hpp"
#include "test/fakes/script.hpp"

// The simulated machine. One lock guards all of it, and is let go while work runs or a thread waits.
namespace tunable::fake {

struct Stream;
struct Graph;

struct Context {
  std::uint64_t id = 0;
  int device = 0;
  bool alive = false;
  int retains = 0;
  CUresult sticky_error = CUDA_SUCCESS;
  std::shared_ptr<Stream> legacy_stream;
  std::set<std::string> configurations;
  std::int64_t kernel_bytes = 0;
};

// The moment at which a stream has finished its first `count` tasks.
struct Milestone {
  std::shared_ptr<Stream> stream;
  std::uint64_t count = 0;

  bool reached() const;
};

struct Task {
  Work work;
  std::vector<Milestone> after;
  std::function<bool()> ready;        // Polled with the lock held.
  std::function<void(Stream&)> done;  // Called with the lock held.
};

struct Node {
  int depth = 0;  // The longest chain of nodes that ends in this one.
  std::vector<CUgraphNode> dependencies;
};

// What precedes a point of a capture.
struct CapturePoint {
  std::vector<CUgraphNode> last;       // The nodes that the next one depends on.
  std::map<std::uint64_t, int> nodes;  // How many nodes of each stream.
};

struct Capture {
  std::uint64_t id = 0;
  CUstreamCaptureMode mode{};
  std::thread::id thread;
  std::vector<std::shared_ptr<Stream>> streams;  // The first is the origin.
  std::shared_ptr<Graph> graph;
  std::deque<Node> nodes;
  bool invalidated = false;
};

struct Stream : std::enable_shared_from_this<Stream> {
  std::uint64_t id = 0;
  Context* context = nullptr;
  bool blocking = true;  // Ordered with the legacy stream.
  std::deque<Task> queue;
  std::uint64_t submitted = 0, completed = 0;
  bool draining = false;
  double clock_us = 0;
  double slowdown = 1;
  bool timing = false;     // Between a delay kernel and the next synchronisation.
  bool is_a_lane = false;  // It waits for another stream's timed batch, and so is part of it.
  bool ran_a_product_last = false;
  std::shared_ptr<Capture> capture;
  CapturePoint point;

  Milestone end() { return {shared_from_this(), submitted}; }
};

struct Event {
  std::uint64_t context_id = 0;
  bool has_timing = true;
  Milestone milestone;
  std::shared_ptr<double> clock_us;
  bool behind_delay = false;
  std::weak_ptr<Capture> capture;
  CapturePoint point;
};

struct UserObject {
  CUhostFn destroy = nullptr;
  void* argument = nullptr;
  ~UserObject();
};

struct Graph {
  std::multimap<int, Task> nodes;  // By depth, so that a replay interleaves the branches.
  std::vector<std::shared_ptr<UserObject>> objects;
};

struct Pool {
  int device = 0;  // -1: pinned host memory.
  std::int64_t used = 0, reserved = 0;
  std::uint64_t release_threshold = 0;
};

struct Allocation {
  char* start = nullptr;
  std::size_t bytes = 0;
  int device = -1;  // -1: pinned host memory.
  std::uint64_t context_id = 0;
  std::shared_ptr<Pool> pool;
  void* mapping = nullptr;
  std::size_t mapped_bytes = 0;
  ~Allocation();
};

template <typename Object>
using Handles = std::map<const void*, std::shared_ptr<Object>>;

struct Machine {
  std::shared_ptr<const Script> script;
  std::map<std::string, std::int64_t, std::less<>> counters;
  bool started = false;
  std::uint64_t last_id = 0, kernels_run = 0, draws = 0;
  std::array<Context, max_devices> primary_contexts;
  std::array<std::int64_t, max_devices> used_bytes{};
  Handles<Context> contexts;
  Handles<Stream> streams;
  std::vector<std::shared_ptr<Stream>> busy_streams;  // Destroyed ones too.
  Handles<Event> events;
  Handles<Graph> graphs, executables;
  Handles<Pool> pools;
  Handles<Allocation> allocations;
  std::multimap<const void*, std::shared_ptr<UserObject>> user_references;
  std::vector<std::shared_ptr<Capture>> captures;
  std::vector<std::function<void()>> callbacks;  // Due as soon as the lock is let go.
};

Machine& machine();

// May be nested.
class Lock {
 public:
  Lock();
  ~Lock();
  Lock(const Lock&) = delete;
};

void without_lock(const std::function<void()>& action);
void wait_until(const std::function<bool()>& condition);

// Runs one of the application's callbacks, which may not call CUDA.
void call_back(CUhostFn function, void* argument);

// Thrown to leave a driver function.
struct Failure {
  CUresult result;
};

inline void require(bool condition, CUresult otherwise = CUDA_ERROR_INVALID_VALUE) {
  if (!condition) throw Failure{otherwise};
}

[[noreturn]] void fail_as_misuse(CUresult result, const std::string& what);

// The frame of a driver function, which holds the lock while `body` runs.
CUresult driver_call(const std::function<void()>& body, bool needs_start = true);

template <typename Object>
std::shared_ptr<Object> look_up(const Handles<Object>& handles, const void* handle, const char* kind) {
  const auto found = handles.find(handle);
  if (found != handles.end()) return found->second;
  fail_as_misuse(CUDA_ERROR_INVALID_HANDLE, std::string("use of a destroyed or unknown ") + kind);
}

template <typename Handle, typename Object>
Handle enrol(Handles<Object>& handles, const std::shared_ptr<Object>& object) {
  handles[object.get()] = object;
  return reinterpret_cast<Handle>(object.get());
}

// contexts.cpp
Context& current_context();  // Fails with the context's sticky error.
void check_device(int device);

// streams.cpp
std::shared_ptr<Stream> make_stream(Context& context, bool blocking);
std::shared_ptr<Stream> find_stream(CUstream handle);
void synchronize(Stream& stream);
void synchronize_device(Context& context);

// queue.cpp
void enqueue(Stream& stream, Task task);
double random_fraction();

// capture.cpp
CUresult get_dependencies(CUgraphNode node, CUgraphNode* nodes, size_t* count);
void capture_task(Stream& stream, Task task);
void join_capture(Stream& stream, const std::shared_ptr<Capture>& capture, const CapturePoint& point);
[[noreturn]] void invalidate(Capture& capture, const char* call,
                             CUresult result = CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
void forbid_in_capture(Stream& stream, const char* call);
void forbid_implicit_capture(Stream& stream);
void mark_unsafe(const char* call);  // Illegal during captures, unless the thread's mode exempts it.

// memory.cpp
std::shared_ptr<Allocation> allocation_holding(const void* start, std::size_t bytes);
void charge(int device, std::int64_t bytes);
void free_memory_of(const Context& context);
void trim_pools();

}  // namespace tunable::fake
