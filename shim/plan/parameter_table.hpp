// Ties a kind's parameters to the members of its configuration, so that no code reads a plan by position.
#pragma once

#include <array>

#include "shim/plan/parameter.hpp"
#include "shim/plan/plan.hpp"

namespace tunable {

template <typename Config>
struct ParameterRow {
  std::int64_t Config::*member;
  Parameter parameter;
};

// The rows are in the order in which files give them.
template <typename Config, std::size_t Count>
class ParameterTable {
 public:
  static_assert(sizeof(Config) == Count * sizeof(std::int64_t), "each member needs a row");
  static_assert(Count <= std::tuple_size_v<Plan::Values>);

  constexpr explicit ParameterTable(const ParameterRow<Config> (&rows)[Count]) {
    for (std::size_t i = 0; i < Count; ++i) {
      members_[i] = rows[i].member;
      parameters_[i] = rows[i].parameter;
    }
  }

  constexpr std::span<const Parameter> parameters() const { return parameters_; }

  Config config(const Plan::Values& values) const {
    Config config{};
    for (std::size_t i = 0; i < Count; ++i) config.*members_[i] = values[i];
    return config;
  }

  Plan::Values values(const Config& config) const {
    Plan::Values values{};
    for (std::size_t i = 0; i < Count; ++i) values[i] = config.*members_[i];
    return values;
  }

  Plan plan(const Kind& kind, const Config& config) const { return Plan::of(kind, values(config)); }

 private:
  std::array<std::int64_t Config::*, Count> members_{};
  std::array<Parameter, Count> parameters_{};
};

template <typename Config, std::size_t Count>
constexpr ParameterTable<Config, Count> table_of(const ParameterRow<Config> (&rows)[Count]) {
  return ParameterTable<Config, Count>(rows);
}

}  // namespace tunable
