#include "shim/options/options.hpp"

#include <algorithm>
#include <stdexcept>

#include "shim/base/file_pattern.hpp"
#include "shim/base/folders.hpp"
#include "shim/options/environment.hpp"
#include "shim/options/log_settings.hpp"

namespace tunable {
namespace {

const Option& option_named(std::string_view name) {
  const auto found = find_option(name);
  if (!found.value) throw std::invalid_argument(found.error);
  return **found.value;
}

std::string with_cache_home(const std::string& pattern) {
  constexpr std::string_view variable = "$XDG_CACHE_HOME";
  if (!pattern.starts_with(variable)) return pattern;
  const std::string home = cache_home();
  return home.empty() ? "" : literal_pattern(home) + pattern.substr(variable.size());
}

}  // namespace

Settings with_absolute_paths(Settings settings) {
  settings.cache_dir = with_cache_home(settings.cache_dir);
  for (const Option& option : option_table) {
    if (option.type.path == nullptr) continue;
    std::string& pattern = settings.*option.type.path;
    if (option.type.path != &Settings::log_file || !log::names_a_stream(pattern))
      pattern = absolute_pattern(pattern);
  }
  for (std::string& pattern : settings.results_path) pattern = absolute_pattern(pattern);
  return settings;
}

Options::Options() {
  const Environment environment = read_environment();
  as_given_ = environment.settings;
  sources_.assign(environment.sources.begin(), environment.sources.end());
  publish(with_absolute_paths(environment.settings));
  for (const std::string& warning : environment.warnings) log::warn_once(warning, warning);
  for (const Option& option : option_table) {
    const std::string& variable = sources_[index_of(option)];
    if (!variable.empty()) log::write(log::Channel::info, "{}={}", variable, option.type.show(as_given_));
  }
}

void Options::set(std::string_view name, std::string_view value) { change(name, &value); }

void Options::reset(std::string_view name) { change(name, nullptr); }

std::string Options::get(std::string_view name) const {
  const std::lock_guard lock(mutex_);
  return option_named(name).type.show(as_given_);
}

std::string Options::source(std::string_view name) const {
  const std::lock_guard lock(mutex_);
  const std::string& source = sources_[index_of(option_named(name))];
  return source.empty() ? "default" : source;
}

void Options::change(std::string_view name, const std::string_view* value) {
  const Option& option = option_named(name);
  const std::lock_guard lock(mutex_);
  Settings next = current();
  for (Settings* settings : {&next, &as_given_}) {
    if (value == nullptr) {
      option.type.reset(*settings);
    } else if (const std::string error = option.assign(*settings, *value); !error.empty()) {
      throw std::invalid_argument(format("{}: {}", option.name, error));
    }
  }
  sources_[index_of(option)] = value == nullptr ? "" : "api";
  publish(with_absolute_paths(next));
  log::write(log::Channel::info, "{} is now '{}'", option.name, option.type.show(as_given_));
}

void Options::publish(const Settings& settings) {
  auto snapshot = std::ranges::find(snapshots_, settings);
  if (snapshot == snapshots_.end()) snapshot = snapshots_.insert(snapshots_.begin(), settings);
  log::configure(*snapshot);
  current_.store(&*snapshot, std::memory_order_release);
}

}  // namespace tunable
