#include "tools/formats/tuning_log.hpp"

#include <map>
#include <numeric>
#include <set>

#include "tools/formats/json_input.hpp"

namespace tunable {
namespace {

using Json = nlohmann::ordered_json;
using Value = LoggedCandidate::Value;

constexpr int log_version = 1;

LoggedCandidate candidate_of(const Json& json) {
  LoggedCandidate candidate;
  json.at("kernel").get_to(candidate.kernel);
  for (const auto& [name, value] : json.at("config").items()) {
    candidate.config.emplace_back(
        name, value.is_string() ? Value(value.get<std::string>()) : Value(value.get<std::int64_t>()));
  }
  if (!json.at("time_ms").is_null()) candidate.time_ms = json.at("time_ms").get<double>();
  json.at("times_ms").get_to(candidate.times_ms);
  json.at("workspace").get_to(candidate.workspace);
  if (!json.at("failure").is_null()) json.at("failure").get_to(candidate.failure);
  candidate.fault = json.value("fault", "");
  return candidate;
}

LoggedProblem problem_of(const Json& json) {
  LoggedProblem problem;
  json.at("op").get_to(problem.op);
  json.at("params").get_to(problem.params);
  problem.name = json.value("name", "");
  json.at("timestamp").get_to(problem.timestamp);
  std::size_t place = 0;
  for (const char* size : {"m", "n", "k", "batch"}) json.at(size).get_to(problem.sizes[place++]);
  const Json& device = json.at("device");
  device.at("gpu").get_to(problem.gpu);
  device.at("cublaslt").get_to(problem.cublas_lt);
  problem.pci_bus_id = device.value("pci_bus_id", "");
  for (const Json& candidate : json.at("candidates")) problem.candidates.push_back(candidate_of(candidate));
  return problem;
}

// Kernel Tuner wants every parameter in every entry, so those that a kind of plan lacks are -1 or "none".
using Parameters = std::vector<std::pair<std::string, Value>>;

Parameters absent_parameters(const LoggedProblem& problem) {
  Parameters parameters;
  std::set<std::string> seen;
  for (const LoggedCandidate& candidate : problem.candidates) {
    for (const auto& [name, value] : candidate.config) {
      if (!seen.insert(name).second) continue;
      parameters.emplace_back(name, std::holds_alternative<std::string>(value) ? Value("none") : Value(-1));
    }
  }
  return parameters;
}

Json json_of(const Value& value) {
  return std::visit([](const auto& held) { return Json(held); }, value);
}

void add_measurements(Json& entry, const LoggedCandidate& candidate, const std::string& timestamp) {
  if (candidate.time_ms && candidate.failure.empty()) {
    entry["time"] = *candidate.time_ms;
  } else {
    const bool ran = candidate.failure == "wrong_result" || candidate.failure == "crashed";
    entry["time"] = ran ? "RuntimeFailedConfig" : "InvalidConfig";
  }
  entry["times"] = candidate.times_ms;
  entry["benchmark_time"] = std::accumulate(candidate.times_ms.begin(), candidate.times_ms.end(), 0.0);
  // The log has no such times for single candidates.
  for (const char* name : {"compile_time", "verification_time", "strategy_time", "framework_time"})
    entry[name] = 0;
  entry["timestamp"] = timestamp;
}

}  // namespace

std::vector<LoggedProblem> read_tuning_log(const std::string& path) {
  return read_json(path, "a tuning log, as `tunable tune --log` writes", [&](const Json& log) {
    if (log.at("format_version").get<int>() > log_version) {
      throw BadInput(format("{} is a tuning log of a later version", path));
    }
    std::vector<LoggedProblem> problems;
    for (const Json& problem : log.at("problems")) problems.push_back(problem_of(problem));
    return problems;
  });
}

std::string kernel_tuner_cache(const LoggedProblem& problem) {
  const Parameters parameters = absent_parameters(problem);
  std::map<std::string, std::set<Value>> values;
  std::string cache;
  for (const LoggedCandidate& candidate : problem.candidates) {
    const std::map<std::string, Value> config(candidate.config.begin(), candidate.config.end());
    Json entry;
    std::string key;
    for (const auto& [name, absent] : parameters) {
      const Value& value = config.contains(name) ? config.at(name) : absent;
      values[name].insert(value);
      const Json& written = entry[name] = json_of(value);
      key += (key.empty() ? "" : ",") + (written.is_string() ? written.get<std::string>() : written.dump());
    }
    add_measurements(entry, candidate, problem.timestamp);
    cache += format("{}\n{}: {}", cache.empty() ? "" : ",", Json(key).dump(), entry.dump());
  }

  Json keys = Json::array(), tune_params = Json::object();
  for (const auto& [name, absent] : parameters) {
    keys.push_back(name);
    for (const Value& value : values[name]) tune_params[name].push_back(json_of(value));
  }
  std::string text = Json{
      {"device_name", problem.gpu},
      {"kernel_name", problem.op},
      {"problem_size", {problem.sizes[0], problem.sizes[1], problem.sizes[2]}},
      {"params", problem.params},
      {"tune_params_keys", keys},
      {"tune_params", tune_params},
      {"objective",
       "time"}}.dump();
  // Kernel Tuner takes a file for unfinished unless `cache` comes last and it ends in "}\n}".
  text.back() = ',';
  return text + "\n\"cache\": {" + cache + "}\n}";
}

}  // namespace tunable
