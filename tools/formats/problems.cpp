#include "tools/formats/problems.hpp"

#include <unordered_map>

#include "shim/model/format.hpp"
#include "shim/model/text.hpp"
#include "tools/formats/importer.hpp"

namespace tunable {
namespace {

// Why a file that no importer knows can't be read.
[[noreturn]] void refuse_unknown(const std::string& head, const Tally& tally) {
  if (head.starts_with("\x1f\x8b"))
    tally.refuse(0, "the file is compressed; try: zcat FILE | tunable import -");
  if (head.starts_with("PK\x03\x04"))
    tally.refuse(0, "this is a workbook or an archive; save the table as CSV");
  if (head.find("hlo_fingerprint") != std::string::npos) {
    tally.refuse(0,
                 "this XLA dump has fingerprints in place of shapes; dump it again with "
                 "--xla_gpu_use_new_autotune_cache_format=false in XLA_FLAGS");
  }
  LineReader lines = LineReader::of_text("", head);
  for (Line line; lines.next(line);) {
    if (trim(line.text).empty() && !line.too_long) continue;
    tally.refuse(
        line.number,
        format("{} begins no known format: a results or untuned file (ours, PyTorch's or TensorPlay's), "
               "a table with the columns type, op, m, n and k, a cuBLASLt log, or XLA autotuning results",
               line.too_long ? "an overlong line" : excerpt(line.text)));
  }
  tally.refuse(0, "the file is empty");
}

const Importer* recognise(const Input& input) {
  for (const Importer* importer : importers) {
    if (importer->recognises(input)) return importer;
  }
  return nullptr;
}

void read_input(Input& input, Tally& tally) {
  const Importer* recognised = recognise(input);
  // A program may print any amount before cuBLASLt logs its first call.
  const Importer& importer = recognised != nullptr ? *recognised : cublaslt_log_importer;
  const std::string head(input.head());
  Reading& reading = tally.reading();
  reading.format = importer.format;
  importer.read(input, tally);

  if (reading.rows > 0) return;
  if (!reading.skipped.empty()) {
    throw BadInput(format("{}{}: no row of this {} can be used", explain_skipped(reading), reading.path,
                          reading.format));
  }
  if (recognised == nullptr) refuse_unknown(head, tally);
  if (recognised == &cublaslt_log_importer) {
    tally.refuse(0,
                 "this cuBLASLt log has no [Trace] line of a product; record it with CUBLASLT_LOG_LEVEL=2");
  }
}

}  // namespace

Reading read_problems(const std::string& path, const ProblemVisitor& visit) {
  Reading reading;
  try {
    Input input(path);
    reading.path = input.name();
    Tally tally(reading, visit);
    read_input(input, tally);
  } catch (const std::runtime_error& error) {
    throw BadInput(error.what());
  }
  return reading;
}

std::string explain_skipped(const Reading& reading) {
  std::string text;
  for (const std::string& note : reading.notes) text += format("{}: {}\n", reading.path, note);
  for (const Skipped& skipped : reading.skipped) {
    const std::string rows =
        skipped.rows == 1 ? "1 row" : format("{} rows, this being the first", skipped.rows);
    text += format("{}:{}: skipped {}: {}\n", reading.path, skipped.first_line, rows, skipped.cause);
  }
  return text;
}

ProblemSet collect_problems(const std::vector<std::string>& paths) {
  ProblemSet set;
  std::unordered_map<Signature, std::size_t, SignatureHash> places;
  const ProblemVisitor keep = [&](const Problem& problem) {
    const auto [place, is_new] = places.try_emplace(problem.signature, set.problems.size());
    if (is_new) return set.problems.push_back(problem);
    Problem& kept = set.problems[place->second];
    kept.calls += problem.calls;
    if (kept.name.empty()) kept.name = problem.name;
    if (!kept.seed) kept.seed = problem.seed;
    if (!kept.winner) {
      kept.winner = problem.winner;
      kept.platform = problem.platform;
    }
  };
  for (const std::string& path : paths) set.readings.push_back(read_problems(path, keep));
  return set;
}

}  // namespace tunable
