#include "shim/store/archive.hpp"

#include <fcntl.h>

#include <algorithm>
#include <bit>
#include <map>
#include <stdexcept>
#include <unordered_set>
#include <utility>

#include "shim/base/file_pattern.hpp"
#include "shim/base/hash.hpp"
#include "shim/base/log.hpp"
#include "shim/store/file_group.hpp"
#include "shim/store/override_file.hpp"
#include "shim/store/shipped_results.hpp"
#include "shim/store/unguarded.hpp"
#include "shim/store/untuned_file.hpp"
#include "shim/store/user_cache.hpp"

namespace tunable {
namespace {

// All that is known for one platform. Nothing in it is ever removed, so references stay valid while the
// mutex is let go. The maps are by path.
struct PlatformWinners {
  // The results file's, and then those of RESULTS_PATH.
  std::vector<const WinnerTable*> sources() const {
    std::vector<const WinnerTable*> tables{&winners};
    tables.insert(tables.end(), shipped_in_force.begin(), shipped_in_force.end());
    return tables;
  }

  WinnerTable winners;  // Those that belong in the results file.
  std::map<std::pair<std::string, Trust>, FileGroup> groups;
  std::map<std::string, WinnerTable> overrides;
  std::map<std::string, WinnerTable> shipped;
  std::vector<const WinnerTable*> shipped_in_force;
  std::vector<const Winner*> arrivals;  // From all sources, as far as `visit_since` has taken them.
  std::map<const WinnerTable*, std::size_t> arrivals_taken;
  const WinnerTable* pinned = nullptr;  // The overrides last in force.
  bool is_met = false;                  // Otherwise it only holds files read before the first GEMM.
};

Trust trust_in(const std::string& pattern, const std::string& default_name) {
  return pattern == default_name ? Trust::own_files : Trust::any_owner;
}

void warn_of_unwritten(const std::string& path, const std::string& trouble, bool is_cached) {
  log::warn_once(path, format("{}; winners {}, unless TUNABLE_FILENAME names a writable file", trouble,
                              is_cached ? "are kept only in the cache" : "last only for this run"));
}

std::uint64_t restrictions_digest(const Settings& settings) {
  Hash digest;
  digest.add(settings.deny.text()).add(settings.numerics ? 1 + static_cast<int>(*settings.numerics) : 0);
  digest.add(settings.enabled)
      .add(settings.restage, settings.kernels)
      .add(settings.respect_algo)
      .add(settings.workspace_config_is_set);
  digest.add(std::bit_cast<std::uint64_t>(settings.min_gain), settings.scratch_limit_is_set);
  digest.add(settings.max_workspace).add(settings.scratch_limit).add(settings.solution_selection_method);
  digest.add(settings.streamk_dynamic_grid).add(settings.streamk_fixed_grid).add(settings.streamk_max_cus);
  return digest.value();
}

}  // namespace

struct Archive::State {
  PlatformWinners& meet(const Device& device) {
    const auto is_it = [&](const Device& met) {
      return met.ordinal == device.ordinal && met.platform == device.platform;
    };
    if (std::ranges::none_of(devices, is_it)) devices.push_back(device);
    for (const auto& [path, platform] : std::exchange(read_early, {})) {
      const std::string objection = difference(platform, device.platform);
      if (!objection.empty()) log::warn_once(path, format("{} is not used: {}", path, objection));
    }
    PlatformWinners& known = platforms[device.platform];
    known.is_met = true;
    return known;
  }

  // Null without persistence.
  FileGroup* unread_group(const Settings& settings, const Device& device) {
    PlatformWinners& known = meet(device);
    if (keeps_nothing(settings.filename)) return nullptr;
    const std::string path = expand_pattern(settings.filename, device.ordinal);
    const Trust trust = trust_in(settings.filename, default_names.results);
    return &known.groups.try_emplace({path, trust}, path, device.platform, trust, known.winners)
                .first->second;
  }

  // The same, but reads the files the first time.
  FileGroup* group(const Settings& settings, const Device& device) {
    FileGroup* files = unread_group(settings, device);
    if (files != nullptr && files->is_unread()) files->catch_up();
    return files;
  }

  // With tuning off nothing will make the file, so its name is most likely mistyped.
  void read_for_gemm(const Settings& settings, const Device& device) {
    FileGroup* files = unread_group(settings, device);
    if (files == nullptr || !files->is_unread()) return;
    files->catch_up();
    if (settings.may_tune() || settings.filename == default_names.results || !files->is_missing()) return;
    const std::string path = files->append_path();
    log::warn_once(
        "missing " + path,
        format("the results file {} doesn't exist and tuning is off, so it gives no winners", path));
  }

  const WinnerTable* overrides(const Settings& settings, const Device& device) {
    PlatformWinners& known = meet(device);
    if (keeps_nothing(settings.override_file)) return known.pinned = nullptr;
    const std::string path = expand_pattern(settings.override_file, device.ordinal);
    if (!known.overrides.contains(path)) known.overrides.emplace(path, read_overrides(path, device.platform));
    return known.pinned = &known.overrides.at(path);
  }

  void read_shipped(const Settings& settings, const Device& device) {
    PlatformWinners& known = meet(device);
    known.shipped_in_force.clear();
    for (const std::string& pattern : settings.results_path) {
      const std::string place = expand_pattern(pattern, device.ordinal);
      if (!known.shipped.contains(place))
        known.shipped.emplace(place, read_shipped_results(place, device.platform));
      if (const WinnerTable& table = known.shipped.at(place); table.arrivals() > 0)
        known.shipped_in_force.push_back(&table);
    }
    // With tuning on it is no loss, and the user may have no say in what a cluster ships.
    if (!settings.may_tune() && !settings.results_path.empty() && known.shipped_in_force.empty() &&
        known.winners.arrivals() == 0) {
      warn_of_no_shipped_results(device.platform);
    }
  }

  std::optional<UserCache> cache(const Settings& settings, const Device& device) const {
    if (!settings.may_tune() || keeps_nothing(settings.filename) || keeps_nothing(settings.cache_dir) ||
        !settings.cache_dir.starts_with('/')) {
      return std::nullopt;
    }
    return UserCache(expand_pattern(settings.cache_dir, device.ordinal),
                     trust_in(settings.cache_dir, default_names.cache));
  }

  // Returns why the results file couldn't take it, or nothing.
  std::string keep(FileGroup* files, const Device& device, const Winner& winner,
                   std::unique_lock<std::mutex>& guard) {
    meet(device).winners.insert(winner, Provenance::measured);
    try {
      if (files != nullptr) files->append(winner, guard);
    } catch (const std::runtime_error& error) {
      return error.what();
    }
    return {};
  }

  void merge_file(const std::string& path, Trust trust, EarlyCheck check,
                  std::unique_lock<std::mutex>& guard) {
    const OpenFile file = open_trusted(path, O_RDONLY, trust);
    CsvReader reader{LineReader(file, {0, 0})};
    ResultsFile content = read_results(reader);
    const Parsed<Platform> platform = platform_of(content.validators);
    if (!platform.value) throw std::runtime_error(format("{} is not used: {}", path, platform.error));
    if (devices.empty() && check != nullptr) {
      const std::string objection = unguarded(guard, [&] { return check(platform.value.value()); });
      if (!objection.empty()) throw std::runtime_error(format("{} is not used: {}", path, objection));
    }
    PlatformWinners& known = platforms[*platform.value];
    if (devices.empty()) {
      read_early.emplace(path, *platform.value);
    } else if (!known.is_met) {
      throw std::runtime_error(
          format("{} is not used: {}", path, difference(*platform.value, devices[0].platform)));
    }
    report_skipped_lines(path, content);
    log::write(log::Channel::info, "read {} winners from {}", content.winners.size(), path);
    known.winners.insert_rows(content.winners);
  }

  std::mutex mutex;
  std::vector<Device> devices;
  std::map<Platform, PlatformWinners> platforms;
  std::map<std::string, Platform> read_early;  // Still to be compared with the first GEMM's platform.
  std::map<std::pair<std::string, Trust>, UntunedFile> untuned;
  DefaultNames default_names;
  LibraryFinder find_library = nullptr;
};

Archive::Archive() : state_(std::make_unique<State>()) {}
Archive::~Archive() = default;

void Archive::set_default_names(DefaultNames names) {
  const std::lock_guard guard(state_->mutex);
  state_->default_names = std::move(names);
}

void Archive::set_library_finder(LibraryFinder finder) {
  const std::lock_guard guard(state_->mutex);
  state_->find_library = finder;
}

Archive::Found Archive::find(const Settings& settings, const Device& device, const Signature& signature) {
  const std::lock_guard guard(state_->mutex);
  state_->read_for_gemm(settings, device);
  state_->read_shipped(settings, device);
  Found found;
  for (const WinnerTable* source : state_->meet(device).sources())
    std::ranges::copy(source->find(signature), std::back_inserter(found.winners));
  if (const WinnerTable* overrides = state_->overrides(settings, device)) {
    if (const auto rows = overrides->find(signature); !rows.empty()) found.pinned = rows.front();
  }
  return found;
}

void Archive::refresh(const Settings& settings, const Device& device) {
  const std::lock_guard guard(state_->mutex);
  FileGroup* group = state_->group(settings, device);
  if (group != nullptr && settings.may_tune()) group->catch_up();
}

void Archive::add(const Settings& settings, const Device& device, const Winner& winner,
                  std::optional<Sizes> varying) {
  std::unique_lock guard(state_->mutex);
  FileGroup* group = state_->group(settings, device);
  const std::string file_trouble = state_->keep(group, device, winner, guard);
  if (group == nullptr) return;
  const std::string path = group->append_path();
  const std::optional<UserCache> cache = state_->cache(settings, device);
  guard.unlock();

  bool is_cached = false;
  try {
    if (cache && varying) cache->add(settings, device.platform, winner, varying);
    if (cache && !winner.varying) cache->add(settings, device.platform, winner);
    is_cached = cache.has_value();
  } catch (const std::runtime_error& error) {
    log::write(log::Channel::error, "the cache: {}", error.what());
    // Where nothing can be written, the warning about the results file says all.
    if (file_trouble.empty()) {
      log::warn_once("cache",
                     format("{}; other folders won't get this run's winners. Set TUNABLE_CACHE_DIR to a "
                            "folder for the cache, or to nothing",
                            error.what()));
    }
  }
  if (!file_trouble.empty()) warn_of_unwritten(path, file_trouble, is_cached);
}

std::vector<Winner> Archive::find_cached(const Settings& settings, const Device& device,
                                         const Signature& signature, std::optional<Sizes> varying) {
  std::unique_lock guard(state_->mutex);
  const std::optional<UserCache> cache = state_->cache(settings, device);
  guard.unlock();
  return cache ? cache->find(settings, device.platform, signature, varying) : std::vector<Winner>{};
}

void Archive::add_unmeasured(const Settings& settings, const Device& device, const Winner& winner) {
  std::unique_lock guard(state_->mutex);
  FileGroup* group = state_->group(settings, device);
  if (group == nullptr) return;
  // The ranks of a job all take the same winner at the same moment.
  group->catch_up();
  const auto is_like_it = [&](const Winner& row) { return says_the_same(row, winner); };
  const bool is_written =
      std::ranges::any_of(state_->meet(device).winners.find(winner.signature), is_like_it);
  const std::string trouble = state_->keep(is_written ? nullptr : group, device, winner, guard);
  // A read-only working directory loses nothing here, and would be warned of in every run.
  if (!trouble.empty() && settings.filename != state_->default_names.results)
    warn_of_unwritten(group->append_path(), trouble, true);
}

void Archive::record_untuned(const Settings& settings, const Device& device, const Signature& signature) {
  if (keeps_nothing(settings.untuned_filename)) return;
  const std::string path = expand_pattern(settings.untuned_filename, device.ordinal);
  std::unique_lock guard(state_->mutex);
  try {
    const Trust trust = trust_in(settings.untuned_filename, state_->default_names.untuned);
    UntunedFile& file = state_->untuned.try_emplace({path, trust}, path, trust).first->second;
    file.record(signature, {settings.filename, settings.override_file}, guard);
    if (const std::int64_t version = device.platform.cublas_lt; file.lacks_note_of(version))
      file.note_library(version, state_->find_library == nullptr ? "" : state_->find_library(version));
  } catch (const std::runtime_error& error) {
    log::warn_once("untuned " + path,
                   format("{}; set TUNABLE_UNTUNED_FILENAME to a writable file", error.what()));
  }
}

std::size_t Archive::visit_since(const Platform& platform, std::size_t seen,
                                 const std::function<void(const Winner&)>& visit) {
  const std::lock_guard guard(state_->mutex);
  PlatformWinners& known = state_->platforms[platform];
  for (const WinnerTable* source : known.sources()) {
    for (std::size_t& taken = known.arrivals_taken[source]; taken < source->arrivals(); ++taken)
      known.arrivals.push_back(&source->arrival(taken));
  }
  for (; seen < known.arrivals.size(); ++seen) visit(*known.arrivals[seen]);
  return known.arrivals.size();
}

std::string Archive::results_path(const Settings& settings, const Device& device) {
  if (keeps_nothing(settings.filename)) return {};
  const std::string path = expand_pattern(settings.filename, device.ordinal);
  const std::lock_guard guard(state_->mutex);
  // Asking must not read the file: that is left to the next GEMM.
  const auto& groups = state_->platforms[device.platform].groups;
  const auto group = groups.find({path, trust_in(settings.filename, state_->default_names.results)});
  return group == groups.end() ? path : group->second.append_path();
}

void Archive::read_file(const Settings& settings, const std::optional<std::string>& path, EarlyCheck check) {
  std::unique_lock guard(state_->mutex);
  const std::string& pattern = path ? *path : settings.filename;
  if (pattern.empty()) throw std::runtime_error("there is no file to read: the file name is empty");
  if (path || state_->devices.empty() || keeps_nothing(pattern)) {
    const bool is_literal = path && !is_absent(*path);
    const int ordinal = state_->devices.empty() ? 0 : state_->devices[0].ordinal;
    return state_->merge_file(is_literal ? pattern : expand_pattern(pattern, ordinal),
                              path ? Trust::any_owner : trust_in(pattern, state_->default_names.results),
                              check, guard);
  }
  for (const Device& device : std::vector(state_->devices))
    state_->unread_group(settings, device)->catch_up_fully();
  state_->group(settings, Device(state_->devices[0]))->require_readable();
}

void Archive::write_file(const Settings& settings) {
  std::unique_lock guard(state_->mutex);
  if (keeps_nothing(settings.filename))
    throw std::runtime_error("nothing was written: no results file is set");
  if (state_->devices.empty()) {
    throw std::runtime_error(
        "nothing was written: the platform (GPU and cuBLAS) is unknown until the first GEMM");
  }
  std::vector<FileGroup*> written;
  for (const Device& device : std::vector(state_->devices)) {
    FileGroup* group = state_->group(settings, device);
    if (std::ranges::find(written, group) == written.end()) written.emplace_back(group)->rewrite(guard);
  }
}

void Archive::mark_files_unread() {
  const std::lock_guard guard(state_->mutex);
  for (auto& [platform, known] : state_->platforms) {
    for (auto& [path, group] : known.groups) group.mark_unread();
  }
}

std::vector<Winner> Archive::winners() {
  const std::lock_guard guard(state_->mutex);
  std::vector<Winner> winners;
  for (const auto& [platform, known] : state_->platforms) {
    if (!known.is_met && !state_->devices.empty()) continue;
    std::vector<const WinnerTable*> sources = known.sources();
    if (known.pinned != nullptr) sources.insert(sources.begin(), known.pinned);
    std::unordered_set<Signature, SignatureHash> listed;
    for (const WinnerTable* source : sources) {
      for (const Winner& winner : source->best_of_each()) {
        if (listed.insert(winner.signature).second) winners.push_back(winner);
      }
    }
  }
  return winners;
}

std::vector<Device> Archive::devices() {
  const std::lock_guard guard(state_->mutex);
  return state_->devices;
}

std::uint64_t Archive::digest(const Settings& settings) {
  const std::lock_guard guard(state_->mutex);
  Hash digest;
  digest.add(restrictions_digest(settings));
  for (const auto& [platform, known] : state_->platforms) {
    if (!known.is_met) continue;
    digest.add(validators_text(platform))
        .add(known.winners.digest())
        .add(known.pinned ? known.pinned->digest() : 0);
    for (const WinnerTable* shipped : known.shipped_in_force) digest.add(shipped->digest());
  }
  return digest.value();
}

std::mutex& Archive::mutex() { return state_->mutex; }

}  // namespace tunable
