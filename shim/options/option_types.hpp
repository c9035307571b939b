#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "shim/options/settings.hpp"

namespace tunable {

// How one member of Settings is read from text and shown.
struct OptionType {
  std::string_view placeholder;  // For help: "BOOL", "N", "SIZE", "PATH", "same|bitwise"...
  // Returns what is wrong with the text, such as "isn't 0 or 2", and then changes nothing. Empty on success.
  std::string (*assign)(Settings& settings, std::string_view text);
  std::string (*show)(const Settings& settings);
  // Gives the member the value that it has in a fresh Settings.
  void (*reset)(Settings& settings);
  std::string Settings::*path = nullptr;  // Only for file name patterns.

  bool is_boolean() const { return placeholder == "BOOL"; }
};

namespace option {

std::string assign_boolean(bool& value, std::string_view text);
std::string assign_integer(std::int64_t& value, std::string_view text, std::int64_t most);
std::string assign_either(std::int64_t& value, std::string_view text, std::int64_t one, std::int64_t other);
std::string assign_size(std::int64_t& value, std::string_view text);
std::string assign_fraction(double& value, std::string_view text);
std::string assign(std::string& value, std::string_view text);
std::string assign(std::vector<std::string>& value, std::string_view text);
std::string assign(Search& value, std::string_view text);
std::string assign(std::optional<Numerics>& value, std::string_view text);
std::string assign(RequireTuned& value, std::string_view text);
std::string assign(DenyList& value, std::string_view text);

std::string show(bool value);
std::string show(std::int64_t value);
std::string show(double value);
std::string show(const std::string& value);
std::string show(const std::vector<std::string>& value);
std::string show(Search value);
std::string show(std::optional<Numerics> value);
std::string show(RequireTuned value);
std::string show(const DenyList& value);
std::string show_size(std::int64_t value);

template <auto member>
std::string show_member(const Settings& settings) {
  return show(settings.*member);
}

template <auto member>
void reset_member(Settings& settings) {
  settings.*member = Settings().*member;
}

template <auto member, auto parse, auto... bounds>
std::string assign_with(Settings& settings, std::string_view text) {
  return parse(settings.*member, text, bounds...);
}

template <auto member>
std::string assign_member(Settings& settings, std::string_view text) {
  return assign(settings.*member, text);
}

template <auto member>
std::string show_size_member(const Settings& settings) {
  return show_size(settings.*member);
}

template <auto member>
constexpr OptionType by_type(std::string_view placeholder) {
  return {placeholder, assign_member<member>, show_member<member>, reset_member<member>};
}

template <auto member>
constexpr OptionType boolean{"BOOL", assign_with<member, assign_boolean>, show_member<member>,
                             reset_member<member>};
template <auto member, std::int64_t most = INT32_MAX>
constexpr OptionType integer{"N", assign_with<member, assign_integer, most>, show_member<member>,
                             reset_member<member>};
template <auto member, std::int64_t one, std::int64_t other>
constexpr OptionType either{"N", assign_with<member, assign_either, one, other>, show_member<member>,
                            reset_member<member>};
template <auto member>
constexpr OptionType size{"SIZE", assign_with<member, assign_size>, show_size_member<member>,
                          reset_member<member>};
template <auto member>
constexpr OptionType fraction{"FRACTION", assign_with<member, assign_fraction>, show_member<member>,
                              reset_member<member>};
template <auto member>
constexpr OptionType path{"PATH", assign_member<member>, show_member<member>, reset_member<member>, member};

constexpr OptionType scratch_limit{"SIZE",
                                   [](Settings& settings, std::string_view text) {
                                     std::string error = assign_size(settings.scratch_limit, text);
                                     if (error.empty()) settings.scratch_limit_is_set = true;
                                     return error;
                                   },
                                   show_size_member<&Settings::scratch_limit>,
                                   [](Settings& settings) {
                                     reset_member<&Settings::scratch_limit>(settings);
                                     reset_member<&Settings::scratch_limit_is_set>(settings);
                                   }};
constexpr OptionType results_path = by_type<&Settings::results_path>("PATHS");
constexpr OptionType search = by_type<&Settings::search>("heuristic|auto|guided|brute_force");
constexpr OptionType numerics = by_type<&Settings::numerics>("same|bitwise|emulate|invariant");
constexpr OptionType require_tuned = by_type<&Settings::require_tuned>("0|warn|1");
constexpr OptionType deny_list = by_type<&Settings::deny>("RULES");

}  // namespace option
}  // namespace tunable
