#pragma once

#include <chrono>
#include <deque>
#include <list>
#include <map>

#include "tools/gpu/child.hpp"
#include "tools/tune/progress.hpp"
#include "tools/tune/record.hpp"
#include "tools/tune/space.hpp"

namespace tunable::offline {

// What a crew works for.
class Employer {
 public:
  virtual ~Employer() = default;

  // Asked once for each kind of GPU: the records to fill in, with their problems and seeds.
  virtual std::deque<Record> work_for(const Device& device) = 0;

  virtual void take(Record record) = 0;
};

// A worker process for each GPU. A kernel that faults leaves its CUDA context dead for good, so the
// worker is replaced and the problem begun again without that kernel. This process never starts CUDA.
class Crew {
 public:
  Crew(const Settings& settings, const Space& space, Employer& employer, Progress& progress)
      : settings_(settings), space_(space), employer_(employer), progress_(progress) {}

  // A candidate that takes longer than `patience` counts as a crash; 0: no limit.
  void run(const std::vector<int>& ordinals, std::chrono::seconds patience, bool (*is_interrupted)());

 private:
  struct Seat {
    int ordinal = 0;
    std::optional<Child> worker;  // None once it has retired.
    GpuDescription gpu;
    std::optional<Record> record;
    Plan running;
    std::chrono::steady_clock::time_point heard;
  };

  void hire(Seat& seat);
  void listen(Seat& seat);
  void assign(Seat& seat);
  void finish(Seat& seat);
  void recover(Seat& seat, const std::string& fault);

  const Settings& settings_;
  const Space& space_;
  Employer& employer_;
  Progress& progress_;
  std::list<Seat> seats_;
  std::map<Platform, std::deque<Record>> queues_;
};

}  // namespace tunable::offline
