// An `Effect` in the statistics, which the library writes and the command reads.
#pragma once

#include <nlohmann/json.hpp>

#include "shim/problem/effect.hpp"

namespace tunable {

#define TUNABLE_EFFECT_NUMBERS(ROW) \
  ROW(gpu_saved_ms)                 \
  ROW(saved_ms)                     \
  ROW(host_ms) ROW(stalls) ROW(longest_wait_ms) ROW(graphs) ROW(graphs_save_ms) ROW(most_of_a_graph_ms)

inline void to_json(nlohmann::ordered_json& json, const Effect& effect) {
#define ROW(name) json[#name] = effect.name;
  TUNABLE_EFFECT_NUMBERS(ROW)
#undef ROW
  if (effect.idle_share) json["idle_share"] = *effect.idle_share;
}

inline void from_json(const nlohmann::ordered_json& json, Effect& effect) {
#define ROW(name) json.at(#name).get_to(effect.name);
  TUNABLE_EFFECT_NUMBERS(ROW)
#undef ROW
  if (json.contains("idle_share")) effect.idle_share = json["idle_share"].get<double>();
}

}  // namespace tunable
