#pragma once

#include <memory>
#include <string>

#include "shim/model/settings.hpp"
#include "tools/tune/record.hpp"
#include "tools/tune/space.hpp"

namespace tunable::offline {

// The file of docs/tuning-log.md.
class TuningLog {
 public:
  // Takes in an earlier run's entries. Throws std::runtime_error if the file is something else, or
  // can't be written: better now than after an hour of tuning.
  TuningLog(std::string path, const Settings& settings, const Space& space, int rank);
  ~TuningLog();

  // Also saves, as often as that stays cheap, so that little is lost to a kill.
  void add(const Record& record);
  void save();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tunable::offline
