#include "tools/formats/run_statistics.hpp"

#include <algorithm>

#include "shim/problem/effect_json.hpp"
#include "tools/formats/json_input.hpp"

namespace tunable {
namespace {

using Json = nlohmann::ordered_json;
using Counts = std::map<std::string, std::uint64_t>;

const ReasonInfo* find_reason(std::string_view name) {
  const auto* found = std::ranges::find(reasons, name, &ReasonInfo::name);
  return found == std::end(reasons) ? nullptr : found;
}

void add_calls(SignatureCalls& sum, const SignatureCalls& part) {
  if (part.calls > sum.calls) sum.reason = part.reason;
  sum.calls += part.calls;
  sum.tuned_calls += part.tuned_calls;
  sum.tuning_ms += part.tuning_ms;
  if (part.default_ms <= 0 || sum.calls == 0) return;
  const double weight =
      sum.default_ms > 0 ? static_cast<double>(part.calls) / static_cast<double>(sum.calls) : 1;
  sum.default_ms += weight * (part.default_ms - sum.default_ms);
  sum.tuned_ms += weight * (part.tuned_ms - sum.tuned_ms);
}

void add_effect(Effect& sum, const Effect& part) {
  sum.gpu_saved_ms += part.gpu_saved_ms;
  sum.saved_ms += part.saved_ms;
  sum.host_ms += part.host_ms;
  sum.idle_share = std::max(sum.idle_share, part.idle_share);
  sum.stalls += part.stalls;
  sum.longest_wait_ms = std::max(sum.longest_wait_ms, part.longest_wait_ms);
  sum.graphs += part.graphs;
  sum.graphs_save_ms += part.graphs_save_ms;
  sum.most_of_a_graph_ms = std::max(sum.most_of_a_graph_ms, part.most_of_a_graph_ms);
}

// A process has one value where a sum has a list.
void read_names(const Json& json, const std::string& key, std::set<std::string>& names) {
  names = json.value(key + "s", std::set{json.value(key, "")});
  names.erase("");
}

RunStatistics statistics_of(const Json& json) {
  RunStatistics statistics;
  statistics.outcomes = json.at("outcomes").get<Counts>();
  statistics.reasons = json.at("reasons").get<Counts>();
  statistics.processes = json.value("processes", statistics.calls() > 0 ? 1U : 0U);
  statistics.unfinished = json.value("unfinished", json.value("exited", true) ? 0 : statistics.processes);
  statistics.wants_invariance = json.value("invariant", false);
  json.at("tuning").at("signatures").get_to(statistics.signatures_tuned);
  json.at("tuning").at("time_ms").get_to(statistics.tuning_ms);
  read_names(json, "results_file", statistics.results_files);
  if (statistics.processes > 0) read_names(json, "plans_digest", statistics.plans_digests);
  for (const Json& row : json.at("signatures")) {
    const auto text = [&](const char* key) { return row.at(key).get<std::string>(); };
    add_calls(
        statistics.signatures[{text("op"), text("params"), text("kernel")}],
        {text("reason"), row.at("calls").get<std::uint64_t>(), row.at("tuned_calls").get<std::uint64_t>(),
         row.at("default_ms").get<double>(), row.at("tuned_ms").get<double>(), row.value("tuning_ms", 0.0)});
  }
  for (const Json& device : json.value("devices", Json::array())) {
    statistics.platforms.insert(
        {device.value("gpu", ""),
         device.value("capability", 0),
         device.value("multiprocessors", 0),
         device.value("cublaslt", std::int64_t{0}),
         {device.value("clock_mhz", 0), device.value("bandwidth_gb_s", 0), device.value("fp64_ratio", 0)}});
  }
  // Without an effect, all that is known is each signature's saving.
  const double saved_ms = statistics.saved_ms();
  statistics.effect = json.value("effect", Effect{.gpu_saved_ms = saved_ms, .saved_ms = saved_ms});
  const auto add_times = [&](const Json& process, double tuning_ms, double saved, double host_ms) {
    statistics.times.push_back(
        {process.value("started_ms", 0.0), process.value("wall_ms", 0.0), tuning_ms, saved, host_ms});
  };
  for (const Json& process : json.value("times", Json::array()))
    add_times(process, process.at("tuning_ms").get<double>(), process.at("saved_ms").get<double>(),
              process.value("host_ms", 0.0));
  if (statistics.times.empty())
    add_times(json, statistics.tuning_ms, statistics.effect.saved_ms, statistics.effect.host_ms);
  return statistics;
}

}  // namespace

void RunStatistics::add_file(const std::string& path) {
  RunStatistics part = read_json(path, "the statistics of a run", statistics_of);
  processes += part.processes;
  unfinished += part.unfinished;
  wants_invariance = wants_invariance || part.wants_invariance;
  for (const auto& [name, count] : part.outcomes) outcomes[name] += count;
  for (const auto& [name, count] : part.reasons) reasons[name] += count;
  signatures_tuned += part.signatures_tuned;
  tuning_ms += part.tuning_ms;
  add_effect(effect, part.effect);
  results_files.merge(part.results_files);
  plans_digests.merge(part.plans_digests);
  platforms.merge(part.platforms);
  times.insert(times.end(), part.times.begin(), part.times.end());
  for (const auto& [key, row] : part.signatures) add_calls(signatures[key], row);
}

std::string RunStatistics::json() const {
  Json rows = Json::array();
  for (const auto& [key, row] : signatures) {
    const auto& [op, params, kernel] = key;
    rows.push_back({{"op", op},
                    {"params", params},
                    {"kernel", kernel},
                    {"reason", row.reason},
                    {"calls", row.calls},
                    {"tuned_calls", row.tuned_calls},
                    {"default_ms", row.default_ms},
                    {"tuned_ms", row.tuned_ms},
                    {"tuning_ms", row.tuning_ms}});
  }
  Json devices = Json::array(), process_times = Json::array();
  for (const Platform& platform : platforms) {
    devices.push_back({{"gpu", platform.gpu},
                       {"capability", platform.capability},
                       {"multiprocessors", platform.multiprocessors},
                       {"cublaslt", platform.cublas_lt},
                       {"clock_mhz", platform.clocks.core_mhz},
                       {"bandwidth_gb_s", platform.clocks.bandwidth},
                       {"fp64_ratio", platform.clocks.fp64_ratio}});
  }
  for (const ProcessTimes& process : times) {
    process_times.push_back({{"started_ms", process.started_ms},
                             {"wall_ms", process.wall_ms},
                             {"tuning_ms", process.tuning_ms},
                             {"saved_ms", process.saved_ms},
                             {"host_ms", process.host_ms}});
  }
  const Json document{{"format", 1},
                      {"processes", processes},
                      {"unfinished", unfinished},
                      {"invariant", wants_invariance},
                      {"calls", calls()},
                      {"outcomes", outcomes},
                      {"reasons", reasons},
                      {"tuning", {{"signatures", signatures_tuned}, {"time_ms", tuning_ms}}},
                      {"saved_ms", saved_ms()},
                      {"effect", effect},
                      {"results_files", results_files},
                      {"plans_digests", plans_digests},
                      {"devices", std::move(devices)},
                      {"times", std::move(process_times)},
                      {"signatures", std::move(rows)}};
  return document.dump(2) + "\n";
}

std::uint64_t RunStatistics::calls() const {
  std::uint64_t sum = 0;
  for (const auto& [name, count] : outcomes) sum += count;
  return sum;
}

std::uint64_t RunStatistics::calls(Outcome outcome) const {
  const auto found = outcomes.find(std::string(outcome_names[static_cast<int>(outcome)]));
  return found == outcomes.end() ? 0 : found->second;
}

std::uint64_t RunStatistics::calls_that_may_vary() const {
  std::uint64_t sum = 0;
  for (const Reason reason : {Reason::not_invariant, Reason::disabled}) {
    if (const auto found = reasons.find(std::string(info(reason).name)); found != reasons.end())
      sum += found->second;
  }
  for (const auto& [key, row] : signatures) {
    const auto& [op, params, kernel] = key;
    if (params.find(" invariant=") == std::string::npos && !op.starts_with("Gemm_int8_")) sum += row.calls;
  }
  return sum;
}

std::vector<ReasonCount> RunStatistics::misses() const {
  std::vector<ReasonCount> counts;
  for (const auto& [name, count] : reasons) {
    const ReasonInfo* known = find_reason(name);
    if (count == 0 || (known != nullptr && known->outcome <= Outcome::default_won)) continue;
    counts.push_back(
        {known == nullptr ? "other" : outcome_text(known->outcome), name, sentence_of(name), count});
  }
  std::ranges::stable_sort(counts, std::greater(), &ReasonCount::calls);
  return counts;
}

double RunStatistics::saved_ms() const {
  double sum = 0;
  for (const auto& [key, row] : signatures) {
    if (row.default_ms > 0 && row.tuned_ms > 0)
      sum += static_cast<double>(row.tuned_calls) * (row.default_ms - row.tuned_ms);
  }
  return sum;
}

std::string outcome_text(Outcome outcome) {
  std::string text(outcome_names[static_cast<int>(outcome)]);
  std::ranges::replace(text, '_', ' ');
  return text;
}

std::string sentence_of(const std::string& reason) {
  const ReasonInfo* known = find_reason(reason);
  return known == nullptr ? reason : std::string(known->sentence);
}

}  // namespace tunable
