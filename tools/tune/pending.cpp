#include "tools/tune/pending.hpp"

#include <cstdio>
#include <cstdlib>
#include <numeric>

#include "shim/base/format.hpp"
#include "shim/options/log_settings.hpp"
#include "shim/plan/plan_text.hpp"
#include "shim/problem/signature_text.hpp"
#include "shim/trials/offline.hpp"
#include "shim/tuning/class_tuner.hpp"
#include "tools/tune/library_choice.hpp"
#include "tools/tune/worker.hpp"

namespace tunable::offline {
namespace {

// Returns whether it could be measured.
bool measure(const OfflineGpu& gpu, const Winner& pending, const Settings& settings, const UserCache& cache,
             Progress& progress) {
  const std::string label = "the class of " + to_text(pending.signature);
  const TrialsOpener open = [&](const Signature& member) { return gpu.open_trials(member, settings); };
  try {
    const std::vector<Winner> rows = tune_class(pending.signature, pending.varying.value_or(Sizes{}), open,
                                                settings, {.budget_ms = settings.shape_budget_ms});
    for (const Winner& each : rows) cache.add(settings, gpu.device().platform, each, pending.varying);
    const Winner& row = rows.back();
    progress.finish_one(format("{}: {:.2f}x, {}", label, row.default_ms / row.time_ms, to_text(row.plan)));
    return true;
  } catch (const TuningAbandoned& abandoned) {
    progress.warn(
        format("{} wasn't measured: {} ({})", label, abandoned.what(), info(abandoned.reason).sentence));
    progress.finish_one(label + ": failed");
    return false;
  }
}

}  // namespace

int tune_pending(const TuneArguments& arguments, const UserCache& cache) {
  const Settings& settings = arguments.settings;
  log::configure(settings);
  setenv("TUNABLE_ENABLED", "0", 1);  // A shim that is preloaded here must leave the trials' calls alone.
  std::map<Platform, std::vector<Winner>> pending = cache.pending(settings);
  for (auto& [platform, rows] : pending)
    std::erase_if(rows, [](const Winner& row) { return !can_borrow(row.signature); });
  std::erase_if(pending, [](const auto& each) { return each.second.empty(); });

  std::size_t measured = 0, failed = 0;
  if (!pending.empty()) {
    Progress progress("", arguments.quiet);
    if (const std::string library = choose_libraries({}, arguments.cublas, progress).at(0); !library.empty())
      load_cublas(library);
    std::vector<int> devices = arguments.devices;
    if (devices.empty()) {
      devices.resize(count_gpus());
      std::iota(devices.begin(), devices.end(), 0);
    }
    for (std::size_t i = 0; i < devices.size() && !pending.empty(); ++i) {
      const OfflineGpu gpu(devices[i]);
      const auto own = pending.extract(gpu.device().platform);
      if (!own) continue;
      progress.add_work(own.mapped().size());
      for (const Winner& row : own.mapped())
        ++(measure(gpu, row, settings, cache, progress) ? measured : failed);
    }
    for (const auto& [platform, rows] : pending) {
      progress.warn(
          format("left pending: {} for {} with cuBLASLt {}. Run this on such a GPU, and give that library "
                 "as --cublas.",
                 rows.size(), platform.gpu, platform.cublas_lt));
    }
  }
  if (!arguments.quiet)
    std::fputs(format("size classes: {} measured, {} failed\n", measured, failed).c_str(), stderr);
  return failed == 0 ? 0 : 1;
}

}  // namespace tunable::offline
