#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "shim/options/settings.hpp"
#include "shim/plan/winner.hpp"
#include "shim/problem/platform.hpp"

namespace tunable {

// Every winner that this process knows, and its sources in their order: the override file, the results file,
// RESULTS_PATH and the cache. Safe to call from any thread.
// On behalf of a GEMM it never throws over a file, and waits for another process only briefly.
class Archive {
 public:
  struct Found {
    std::optional<Winner> pinned;  // From the override file.
    // Best first: measured here, then by source, then the wider search, then the earlier row.
    std::vector<Winner> winners;
  };

  // The file names in the settings that the user didn't choose; empty for those that were named.
  struct DefaultNames {
    std::string results, untuned, cache;
  };

  Archive();
  ~Archive();

  // Under these names, another user's file is left alone.
  void set_default_names(DefaultNames names);

  // Gives the path of the loaded cuBLASLt that has this version, for `record_untuned` to note.
  using LibraryFinder = std::string (*)(std::int64_t version);
  void set_library_finder(LibraryFinder finder);

  // Reads the files that the settings name, the first time that it meets them on this platform.
  Found find(const Settings& settings, const Device& device, const Signature& signature);

  // Takes in what other processes have appended since. Cheap when there is nothing.
  void refresh(const Settings& settings, const Device& device);

  // Keeps a winner measured here, and has it in the results file and the cache before returning. With
  // `varying`, the cache has it among its layer's rows.
  void add(const Settings& settings, const Device& device, const Winner& winner,
           std::optional<Sizes> varying = {});

  // The cache stands in for tuning, so its winners aren't among those of `find`: ask for them just before
  // measuring. There are none with tuning off, or without a results file. With `varying`, they are all of the
  // layer's rows.
  std::vector<Winner> find_cached(const Settings& settings, const Device& device, const Signature& signature,
                                  std::optional<Sizes> varying = {});

  // Has a row that wasn't measured here, such as a cached one, in the results file once.
  void add_unmeasured(const Settings& settings, const Device& device, const Winner& winner);

  // Appends the signature to the untuned file, unless it is there already.
  void record_untuned(const Settings& settings, const Device& device, const Signature& signature);

  // Shows `visit` the platform's winners that arrived after the first `seen`, and returns the new count.
  std::size_t visit_since(const Platform& platform, std::size_t seen,
                          const std::function<void(const Winner&)>& visit);

  // The file that `add` would append to; empty without persistence.
  std::string results_path(const Settings& settings, const Device& device);

  // Says why a file's platform can't be this machine's, or nothing. It is called without the mutex.
  using EarlyCheck = std::string (*)(const Platform& file);

  // For the C API. These two throw std::runtime_error, with the cause. `check` serves before the first GEMM.
  void read_file(const Settings& settings, const std::optional<std::string>& path,
                 EarlyCheck check = nullptr);
  void write_file(const Settings& settings);

  // Makes the next `find` look at its results files again, even with tuning off.
  void mark_files_unread();

  // The best winner of each signature, on every platform met; before any is, of the files read.
  std::vector<Winner> winners();

  // Those that `find` and the others have been given, in the order of their first GEMMs.
  std::vector<Device> devices();

  // Of every winner and override that applies here, and of the settings that restrict plans.
  std::uint64_t digest(const Settings& settings);

  // Held across fork().
  std::mutex& mutex();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tunable
