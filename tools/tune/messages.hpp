// What the pool and its workers say to each other.
//   To a worker:    {op, params, seeds, crashed} for each problem
//   From a worker:  {gpu} once; then for each problem any number of {running} and {candidate}, and
//                   {winner} or {failed}
#pragma once

#include <cmath>
#include <nlohmann/json.hpp>

#include "shim/plan/plan_text.hpp"
#include "tools/process/forked_process.hpp"
#include "tools/tune/tuning_record.hpp"

namespace tunable {

inline void to_json(Message& json, const Plan& plan) { json = to_text(plan); }
inline void from_json(const Message& json, Plan& plan) {
  plan = parse_plan(json.get<std::string>()).value.value();
}

// JSON has no NaN, and `waves` is whatever the library says.
inline void to_json(Message& json, const Needs& needs) {
  json = {needs.workspace, needs.staging, std::isfinite(needs.waves) ? needs.waves : 0, needs.launches};
}
inline void from_json(const Message& json, Needs& needs) {
  needs = {json.at(0), json.at(1), json.at(2), json.at(3)};
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Candidate, plan, needs, times_us, failure, fault)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Clocks, core_mhz, bandwidth, fp64_ratio)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Platform, gpu, capability, multiprocessors, cublas_lt, clocks)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Device, platform, ordinal)

namespace offline {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GpuDescription, device, pci_bus_id, driver)
}  // namespace offline

}  // namespace tunable
