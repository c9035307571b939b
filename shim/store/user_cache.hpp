// This user's winners for every platform and working directory, so that a machine tunes a product once.
#pragma once

#include <cstdint>
#include <ctime>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "shim/options/settings.hpp"
#include "shim/problem/platform.hpp"
#include "shim/store/ownership.hpp"

namespace tunable {

// An entry is a small results file for one platform and set of options, and one signature or else one layer
// whose sizes vary, which `varying` names. It is replaced by renaming and ends in a checksum, so hosts can
// share the folder without locks, and a damaged entry is only a miss.
class UserCache {
 public:
  // Each subfolder is bounded by itself, so that no process ever has to list them all.
  static constexpr unsigned subfolders = 32;
  static constexpr std::size_t most_in_a_subfolder = 256;

  struct Holding {
    std::uint64_t entries = 0;
    std::uint64_t faster = 0;  // The entries whose winner isn't Default.
    std::time_t last_used = 0;
  };
  struct Contents {
    std::map<Platform, Holding> platforms;
    std::uint64_t unusable = 0;  // Damaged, unreadable or left by a killed writer.
    std::int64_t disk_bytes = 0;
  };

  UserCache(std::string folder, Trust trust) : folder_(std::move(folder)), trust_(trust) {}

  // What was measured under the same options, best first. How far it searched is for the caller to judge.
  std::vector<Winner> find(const Settings& settings, const Platform& platform, const Signature& signature,
                           std::optional<Sizes> varying = {}) const;

  // The classes that were met under these options and never measured, on each platform.
  std::map<Platform, std::vector<Winner>> pending(const Settings& settings) const;

  // These throw std::runtime_error, with the cause. They leave alone every file that isn't the cache's own.
  void add(const Settings& settings, const Platform& platform, const Winner& winner,
           std::optional<Sizes> varying = {}) const;
  Contents contents() const;
  std::size_t clear() const;  // Returns the number of files removed.

 private:
  std::string subfolder(unsigned number) const;
  std::string entry_path(const Settings& settings, const Platform& platform, const Signature& signature,
                         std::optional<Sizes> varying) const;

  std::string folder_;
  Trust trust_;
};

}  // namespace tunable
