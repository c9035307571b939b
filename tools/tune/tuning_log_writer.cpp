#include "tools/tune/tuning_log_writer.hpp"

#include <sys/stat.h>
#include <sys/utsname.h>

#include <ctime>
#include <nlohmann/json.hpp>

#include "shim/base/file_pattern.hpp"
#include "shim/base/format.hpp"
#include "shim/base/open_file.hpp"
#include "shim/base/text.hpp"
#include "shim/options/option_table.hpp"
#include "shim/plan/plan_text.hpp"
#include "shim/problem/signature_text.hpp"
#include "shim/tuning/samples.hpp"
#include "tools/formats/json_input.hpp"

namespace tunable::offline {
namespace {

using Json = nlohmann::ordered_json;
using Clock = std::chrono::steady_clock;

constexpr const char* format_name = "tunableshim-tuning-log";

std::string timestamp(std::time_t when) {
  std::tm parts{};
  char text[32];
  std::strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&when, &parts));
  return text;
}

Json value_json(std::string_view word) {
  const std::optional<std::int64_t> number = parse_integer(word);
  return number ? Json(*number) : Json(std::string(word));
}

Json environment_json(const Settings& settings, const SearchSpace& space, int rank) {
  utsname system{};
  uname(&system);
  Json options;
  for (const Option& option : option_table) options[std::string(option.name)] = option.type.show(settings);
  Json parameters = Json::object();
  for (const auto& [name, words] : space.parameter_words()) {
    for (const std::string& word : words) parameters[name].push_back(value_json(word));
  }
  return {{"tunableshim", TUNABLE_VERSION},
          {"host", host_name()},
          {"os", format("{} {} {}", system.sysname, system.release, system.machine)},
          {"rank", rank},
          {"timestamp", timestamp(std::time(nullptr))},
          {"settings", options},
          {"tune_params", parameters}};
}

Json config_json(std::string_view kernel) {
  Json config = {{"kind", std::string(take_word(kernel))}};
  for (std::string_view word; !(word = take_word(kernel)).empty();) {
    if (word.find('=') == std::string_view::npos) {
      config[std::string(word)] = config_json(kernel);  // An inner plan.
      break;
    }
    const std::string name(take_until(word, '='));
    config[name] = value_json(word);
  }
  return config;
}

Json candidate_json(const Candidate& candidate, const char* failure) {
  std::vector<double> times_ms = candidate.times_us;
  for (double& time : times_ms) time /= 1000;
  const std::string kernel = to_text(candidate.plan);
  return {{"kernel", kernel},
          {"config", config_json(kernel)},
          {"time_ms", failure != nullptr || times_ms.empty() ? Json() : Json(median(times_ms))},
          {"times_ms", times_ms},
          {"workspace", candidate.needs.workspace},
          {"staging", candidate.needs.staging},
          {"waves", candidate.needs.waves},
          {"launches", candidate.needs.launches},
          {"failure", failure != nullptr ? Json(failure) : Json()},
          {"fault", candidate.fault}};
}

Json record_json(const TuningRecord& record) {
  Json candidates = Json::array(), winner;
  for (const Candidate& candidate : record.candidates) {
    constexpr const char* failures[] = {nullptr, "did_not_run", "wrong_result"};
    candidates.push_back(candidate_json(candidate, failures[static_cast<int>(candidate.failure)]));
  }
  for (const Crash& crash : record.crashes) {
    candidates.push_back(candidate_json({.plan = crash.plan, .fault = crash.fault}, "crashed"));
  }
  if (record.winner) {
    winner = {{"kernel", to_text(record.winner->plan)},
              {"time_ms", record.winner->time_ms},
              {"default_ms", record.winner->default_ms}};
  }
  const Signature& signature = record.problem.signature;
  const Platform& platform = record.gpu.device.platform;
  const Json device = {{"ordinal", record.gpu.device.ordinal},
                       {"pci_bus_id", record.gpu.pci_bus_id},
                       {"gpu", platform.gpu},
                       {"capability", platform.capability},
                       {"multiprocessors", platform.multiprocessors},
                       {"cublaslt", platform.cublas_lt},
                       {"driver", record.gpu.driver}};
  return {{"op", op_text(signature)},
          {"params", params_text(signature)},
          {"name", record.problem.name},
          {"m", signature.m},
          {"n", signature.n},
          {"k", signature.k},
          {"batch", signature.batch},
          {"device", device},
          {"timestamp", timestamp(record.finished_at)},
          {"tuning_ms", record.tuning_ms},
          {"error", record.winner ? Json() : Json(record.error)},
          {"winner", winner},
          {"candidates", candidates}};
}

std::string text_of(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

}  // namespace

// Entries are kept as text, a tenth of the size of their trees.
struct TuningLogWriter::State {
  std::string path, environment;
  bool is_stream = false;  // Such as /dev/stdout, where each save would add another document.
  std::vector<std::string> entries;
  std::map<std::string, std::size_t> places;
  Clock::time_point next_save;

  void keep(const Json& entry) {
    const Json& device = entry.at("device");
    const Json key = {entry.at("op"), entry.at("params"), device.at("gpu"), device.at("multiprocessors"),
                      device.at("cublaslt")};
    const auto [place, is_new] = places.try_emplace(text_of(key), entries.size());
    if (is_new) entries.emplace_back();
    entries[place->second] = text_of(entry);
  }

  void read_earlier_run() {
    Input input(path);
    const std::string text = json_text(input);
    try {
      const Json earlier = Json::parse(text);
      if (earlier.at("format") != format_name || earlier.at("format_version") != 1)
        throw std::runtime_error("");
      for (const Json& entry : earlier.at("problems")) keep(entry);
    } catch (const std::exception&) {
      throw std::runtime_error(
          format("{} exists and isn't a tuning log: remove it, or give --log another name", path));
    }
  }
};

TuningLogWriter::TuningLogWriter(std::string path, const Settings& settings, const SearchSpace& space,
                                 int rank)
    : state_(new State) {
  state_->path = std::move(path);
  state_->environment = text_of(environment_json(settings, space, rank));
  struct stat status {};
  const bool exists = stat(state_->path.c_str(), &status) == 0;
  if (exists && S_ISDIR(status.st_mode)) throw_file_error("write", state_->path, EISDIR);
  state_->is_stream = (exists && !S_ISREG(status.st_mode)) || state_->path == "/dev/stdout";
  if (state_->is_stream) return;
  if (exists && status.st_size > 0) state_->read_earlier_run();
  save();
}

TuningLogWriter::~TuningLogWriter() = default;

void TuningLogWriter::add(const TuningRecord& record) {
  state_->keep(record_json(record));
  if (!state_->is_stream && Clock::now() >= state_->next_save) save();
}

void TuningLogWriter::save() {
  const Clock::time_point start = Clock::now();
  std::string text = format("{{\"format\":\"{}\",\"format_version\":1,\n\"environment\":{},\n\"problems\":[",
                            format_name, state_->environment);
  for (const std::string& entry : state_->entries)
    text += (&entry == state_->entries.data() ? "\n" : ",\n") + entry;
  replace_file(state_->path, text + "\n]}\n");
  state_->next_save = Clock::now() + 20 * (Clock::now() - start);
}

}  // namespace tunable::offline
