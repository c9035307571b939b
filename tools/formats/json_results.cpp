#include <nlohmann/json.hpp>

#include "shim/base/format.hpp"
#include "shim/base/text.hpp"
#include "shim/options/option_types.hpp"
#include "shim/plan/plan_text.hpp"
#include "shim/problem/signature_text.hpp"
#include "tools/formats/exports.hpp"

namespace tunable {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(const Winner& winner) {
  const Signature& signature = winner.signature;
  const Breadth& breadth = winner.breadth;
  const bool measured = winner.time_ms > 0 && winner.default_ms > 0;
  return {{"op", op_text(signature)},
          {"params", params_text(signature)},
          {"m", signature.m},
          {"n", signature.n},
          {"k", signature.k},
          {"batch", signature.batch},
          {"kernel", to_text(winner.plan)},
          {"time_ms", winner.time_ms},
          {"default_ms", winner.default_ms},
          {"speedup", measured ? Json(winner.default_ms / winner.time_ms) : Json()},
          {"workspace", winner.workspace},
          // By way of text, or 0.1f would show as 0.10000000149.
          {"waves", parse_decimal(format("{}", winner.waves)).value_or(0)},
          {"fallback", to_text(winner.fallback)},
          {"class", winner.varying ? Json(to_text(*winner.varying)) : Json()},
          {"search", option::show(breadth.search)},
          {"limits",
           {{"restaging", breadth.restaging},
            {"max_workspace", breadth.max_workspace},
            {"scratch_limit", breadth.scratch_limit},
            {"budget_ms", breadth.budget_ms == Breadth::unhurried ? Json() : Json(breadth.budget_ms)},
            {"restriction", winner.restriction}}}};
}

}  // namespace

std::string results_as_json(const Results& results) {
  const Platform& platform = results.platform;
  Json winners = Json::array();
  for (const Winner& winner : results.winners) winners.push_back(json_of(winner));
  const Json document{{"format", 1},
                      {"platform",
                       {{"gpu", platform.gpu},
                        {"capability", platform.capability},
                        {"multiprocessors", platform.multiprocessors},
                        {"cublaslt", platform.cublas_lt}}},
                      {"results", std::move(winners)}};
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace tunable
