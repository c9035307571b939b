#include <algorithm>

#include "control/boundary.hpp"
#include "control/stats_json.hpp"
#include "control/tunable.h"
#include "shim/base/format.hpp"
#include "shim/device/machine_gpus.hpp"
#include "shim/hooks/runtime.hpp"
#include "shim/plan/plan_text.hpp"
#include "shim/problem/signature_text.hpp"
#include "shim/store/validators.hpp"

using namespace tunable;
using namespace tunable::control;

namespace {

// Both file operations can take in rows before they fail, so `afterwards` runs either way.
template <typename Action>
void with_archive(const Action& action, void (*afterwards)()) {
  try {
    action(runtime::archive(), runtime::options().current());
  } catch (const std::exception&) {
    afterwards();
    throw;
  }
  afterwards();
}

}  // namespace

int tunable_read_file(const char* filename) {
  return attempt(__func__, [&] {
    with_archive(
        [&](Archive& archive, const Settings& settings) {
          archive.read_file(settings,
                            filename == nullptr ? std::nullopt : std::optional<std::string>(filename),
                            difference_from_every_gpu);
        },
        runtime::reconsider);
  });
}

int tunable_write_file() {
  return attempt(__func__, [] {
    with_archive([](Archive& archive, const Settings& settings) { archive.write_file(settings); },
                 runtime::look_again);
  });
}

size_t tunable_get_results(tunable_result* out, size_t capacity) {
  return guarded(__func__, size_t{0}, [&] {
    const std::vector<Winner> winners = runtime::archive().winners();
    const size_t count = out == nullptr ? 0 : std::min(capacity, winners.size());
    std::vector<std::string>& texts = replies().results;
    texts.clear();
    texts.reserve(3 * count);  // Short strings move with their vector.
    const auto keep = [&](std::string text) { return texts.emplace_back(std::move(text)).c_str(); };
    for (size_t i = 0; i < count; ++i) {
      const Winner& winner = winners[i];
      out[i] = {keep(op_text(winner.signature)), keep(params_text(winner.signature)),
                keep(to_text(winner.plan)), winner.time_ms};
    }
    return winners.size();
  });
}

const char* tunable_get_validators() {
  return reply(__func__, &Replies::validators, [] {
    const std::vector<Device> devices = runtime::archive().devices();
    return devices.empty() ? format("Validator,{},{}\n", format_key, format_version)
                           : validators_text(devices[0].platform);
  });
}

const char* tunable_get_stats() {
  return reply(__func__, &Replies::stats, [] { return stats_json(false); });
}

int tunable_is_interposed() {
  try {
    return runtime::is_interposed() ? 1 : 0;
  } catch (const std::exception& error) {
    remember_failure(__func__, error.what());
    return 0;
  }
}

const char* tunable_version() { return TUNABLE_VERSION; }
