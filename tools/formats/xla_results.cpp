// XLA's AutotuneResults, both ways. An entry of ours holds a row of the results file: op and params in
// `hlo`, the kernel in `other.name`, and the further columns as a string in `other.config`.
#include <google/protobuf/empty.pb.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/text_format.h>
#include <google/protobuf/wrappers.pb.h>

#include "shim/base/format.hpp"
#include "shim/base/text.hpp"
#include "shim/plan/plan_text.hpp"
#include "shim/problem/signature_text.hpp"
#include "shim/store/result_row.hpp"
#include "shim/store/validators.hpp"
#include "tools/formats/exports.hpp"
#include "tools/formats/hlo_call.hpp"
#include "tools/formats/importer.hpp"
#include "tools/formats/xla_messages.hpp"

namespace tunable {
namespace {

namespace protobuf = google::protobuf;
using Entry = xla::AutotuneResults::Entry;

constexpr int xla_version = 3;

// "TUNABLESHIM_FORMAT: 1; GPU: NVIDIA H100 80GB HBM3; ...".
std::string device_text(const Platform& platform) {
  std::string text;
  for (const auto& [key, value] : validators_of(platform))
    text += format("{}{}: {}", text.empty() ? "" : "; ", key, value);
  return text;
}

Platform platform_in(std::string_view device) {
  std::vector<Validator> validators;
  while (!device.empty()) {
    std::string_view pair = take_until(device, ';');
    const std::string_view key = trim(take_until(pair, ':'));
    validators.push_back({std::string(key), std::string(trim(pair))});
  }
  const Parsed<Platform> platform = platform_of(validators);
  if (!platform.value) throw UnusableRow(platform.error);
  return *platform.value;
}

xla::AutotuneResults message_of(const Results& results) {
  xla::AutotuneResults message;
  message.set_version(xla_version);
  for (const Winner& winner : results.winners) {
    Entry& entry = *message.add_results();
    entry.set_device(device_text(results.platform));
    entry.set_hlo(to_text(winner.signature));
    entry.set_version(format_version);
    const std::string kernel = to_text(winner.plan);
    set_result(*entry.mutable_result(), kernel, winner.time_ms, winner.workspace);
    set_text(*entry.mutable_result()->mutable_other()->mutable_config(),
             row_text(winner).substr(entry.hlo().size() + kernel.size() + 2));
  }
  return message;
}

Problem problem_of(const Entry& entry) {
  const xla::AutotuneResult& result = entry.result();
  if (!entry.device().starts_with(format_key)) return {signature_of_hlo(entry.hlo(), result.scratch_bytes())};
  protobuf::StringValue columns;
  if (!result.other().config().UnpackTo(&columns)) throw UnusableRow("the entry has lost its config");
  const Parsed<Winner> winner =
      parse_row(format("{},{},{}", entry.hlo(), result.other().name(), columns.value()));
  if (!winner.value) throw UnusableRow(winner.error);
  return {
      .signature = winner.value->signature, .winner = winner.value, .platform = platform_in(entry.device())};
}

void take_entries(const xla::AutotuneResults& message, Tally& tally) {
  if (message.version() > xla_version) {
    tally.reading().notes.push_back(
        format("version {} is read as version {}", message.version(), xla_version));
  }
  std::uint64_t number = 0;
  for (const Entry& entry : message.results())
    tally.take_or_skip(++number, [&] { return problem_of(entry); });
}

// The tag of `version`, a small number, and then the tag of `results` unless there are none.
bool recognises_binary(const Input& input) {
  const std::string_view head = input.head();
  return head.size() >= 2 && head[0] == '\x08' && (head.size() == 2 || head[2] == '\x22');
}

void read_binary(Input& input, Tally& tally) {
  xla::AutotuneResults message;
  if (!message.ParseFromString(input.bytes()))
    tally.refuse(0, "these XLA autotuning results are damaged or cut short");
  take_entries(message, tally);
}

bool recognises_text(const Input& input) {
  LineReader lines = input.head_lines();
  for (Line line; lines.next(line);) {
    std::string_view text = trim(line.text);
    if (text.empty() || text.starts_with('#')) continue;
    if (text.starts_with("results")) return text.find('{') != std::string_view::npos;
    return trim(take_until(text, ':')) == "version" && parse_integer(take_word(text));
  }
  return false;
}

// A dump may spell out configs of types that only XLA knows. As an Empty, such a one is passed over.
struct AnyFinder : protobuf::TextFormat::Finder {
  const protobuf::Descriptor* FindAnyType(const protobuf::Message&, const std::string&,
                                          const std::string& name) const override {
    const protobuf::Descriptor* text = protobuf::StringValue::descriptor();
    return name == text->full_name() ? text : protobuf::Empty::descriptor();
  }
};

struct FirstError : protobuf::io::ErrorCollector {
  void AddError(int line, protobuf::io::ColumnNumber, const std::string& message) override {
    if (!problem) problem = LineProblem{line + 1, message};
  }
  std::optional<LineProblem> problem;
};

void read_text(Input& input, Tally& tally) {
  constexpr int deepest_nesting = 64;
  const std::string text = input.text('\n', "a line");
  const AnyFinder finder;
  FirstError errors;
  protobuf::TextFormat::Parser parser;
  parser.AllowUnknownField(true);
  parser.SetRecursionLimit(deepest_nesting);
  parser.SetFinder(&finder);
  parser.RecordErrorsTo(&errors);
  xla::AutotuneResults message;
  if (!parser.ParseFromString(text, &message)) {
    const LineProblem problem = errors.problem.value_or(LineProblem{0, "the text can't be parsed"});
    tally.refuse(problem.line, problem.cause);
  }
  take_entries(message, tally);
}

}  // namespace

const Importer xla_binary_importer{"XLA dump", recognises_binary, read_binary};
const Importer xla_text_importer{"XLA text dump", recognises_text, read_text};

std::string results_as_xla(const Results& results) { return message_of(results).SerializeAsString(); }

std::string results_as_xla_text(const Results& results) {
  std::string text;
  protobuf::TextFormat::PrintToString(message_of(results), &text);
  return text;
}

}  // namespace tunable
