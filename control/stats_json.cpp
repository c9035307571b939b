#include "control/stats_json.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "shim/base/file_pattern.hpp"
#include "shim/base/format.hpp"
#include "shim/base/launchers.hpp"
#include "shim/base/stopwatch.hpp"
#include "shim/hooks/runtime.hpp"
#include "shim/plan/plan_text.hpp"
#include "shim/problem/effect_json.hpp"
#include "shim/problem/signature_text.hpp"

namespace tunable::control {
namespace {

using Json = nlohmann::ordered_json;

constexpr int stats_format = 1;

// Since the library was loaded, or this process was forked.
Stopwatch process_clock;

[[gnu::constructor]] void restart_clock_in_children() {
  pthread_atfork(nullptr, nullptr, [] { process_clock = {}; });
}

std::string outcome_name(Reason reason) {
  return std::string(outcome_names[static_cast<std::size_t>(info(reason).outcome)]);
}

void add_calls(Json& json, const Statistics& statistics) {
  json["calls"] = std::accumulate(statistics.calls.begin(), statistics.calls.end(), std::uint64_t{0});
  std::array<std::uint64_t, std::size(outcome_names)> by_outcome{};
  Json by_reason;
  for (const ReasonInfo& reason : reasons) {
    const std::uint64_t calls = statistics.calls[static_cast<std::size_t>(reason.reason)];
    by_outcome[static_cast<std::size_t>(reason.outcome)] += calls;
    by_reason[std::string(reason.name)] = calls;
  }
  for (std::size_t i = 0; i < by_outcome.size(); ++i)
    json["outcomes"][std::string(outcome_names[i])] = by_outcome[i];
  json["reasons"] = std::move(by_reason);
}

Json json_of(const Device& device) {
  Json json;
  json["ordinal"] = device.ordinal;
  json["gpu"] = device.platform.gpu;
  json["capability"] = device.platform.capability;
  json["multiprocessors"] = device.platform.multiprocessors;
  json["cublaslt"] = device.platform.cublas_lt;
  json["clock_mhz"] = device.platform.clocks.core_mhz;
  json["bandwidth_gb_s"] = device.platform.clocks.bandwidth;
  json["fp64_ratio"] = device.platform.clocks.fp64_ratio;
  return json;
}

Json json_of(const SignatureStatistics& entry) {
  Json json;
  json["op"] = op_text(entry.signature);
  json["params"] = params_text(entry.signature);
  json["device"] = entry.device.ordinal;
  json["kernel"] = to_text(entry.plan);
  json["outcome"] = outcome_name(entry.reason);
  json["reason"] = std::string(info(entry.reason).name);
  json["calls"] = entry.calls;
  json["tuned_calls"] = entry.tuned_calls;
  json["default_ms"] = entry.default_ms;
  json["tuned_ms"] = entry.time_ms;
  json["tuning_ms"] = entry.tuning_ms;
  return json;
}

template <typename Item>
Json json_of(const std::vector<Item>& items) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(json_of(item));
  return list;
}

}  // namespace

Statistics sorted_statistics() {
  Statistics statistics = runtime::statistics();
  std::ranges::stable_sort(statistics.signatures, std::greater(), &SignatureStatistics::calls);
  return statistics;
}

std::string stats_json(bool has_exited) {
  const Statistics statistics = sorted_statistics();
  const Settings& settings = runtime::options().current();
  Archive& archive = runtime::archive();
  const std::vector<Device> devices = archive.devices();

  Json json;
  json["format"] = stats_format;
  json["version"] = TUNABLE_VERSION;
  json["pid"] = getpid();
  json["host"] = host_name();
  json["rank"] = process_rank();
  json["exited"] = has_exited;
  json["interposed"] = runtime::is_interposed();
  json["started_ms"] = process_clock.started_ms();
  json["wall_ms"] = process_clock.elapsed_ms();
  json["invariant"] = settings.wants_invariance();
  add_calls(json, statistics);
  json["tuning"]["signatures"] = statistics.signatures_tuned;
  json["tuning"]["attempts"] = statistics.tuning_attempts;
  json["tuning"]["time_ms"] = statistics.tuning_ms;
  json["effect"] = statistics.effect;
  json["device_memory_bytes"] = statistics.scratch_bytes;
  json["results_file"] = devices.empty() ? "" : archive.results_path(settings, devices[0]);
  json["plans_digest"] = format("{:016x}", archive.digest(settings));
  json["devices"] = json_of(devices);
  json["signatures"] = json_of(statistics.signatures);
  // Paths needn't be UTF-8.
  return json.dump(2, ' ', false, Json::error_handler_t::replace);
}

}  // namespace tunable::control
