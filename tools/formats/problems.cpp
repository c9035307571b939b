#include "tools/formats/problems.hpp"

#include <new>
#include <unordered_map>

#include "shim/base/format.hpp"
#include "shim/base/text.hpp"
#include "tools/formats/framework_call.hpp"
#include "tools/formats/importer.hpp"

namespace tunable {
namespace {

// Files that are close to a known format, each with a mark that one of its lines has.
struct NearMiss {
  std::string_view mark, advice;
};
constexpr NearMiss near_misses[] = {
    {"hlo_fingerprint",
     "this XLA dump has fingerprints in place of shapes; dump it again with "
     "--xla_gpu_use_new_autotune_cache_format=false in XLA_FLAGS"},
    {"! cuBLAS (v",
     "this is a classic cuBLAS log, from CUBLAS_LOGINFO_DBG; record one with CUBLASLT_LOG_LEVEL=2 "
     "CUBLASLT_LOG_FILE=x.log instead, which holds the classic calls too"},
    {"rocblas_create_handle", "this is a rocBLAS trace; record the log with ROCBLAS_LAYER=2 or 4 instead"},
    {"][HIPBLASLT][", "this is a hipBLASLt trace; record the log with HIPBLASLT_LOG_MASK=32 or 64 instead"},
};

// Why a file that no importer knows can't be read.
[[noreturn]] void refuse_unknown(const std::string& head, const Tally& tally) {
  if (head.starts_with("\x1f\x8b"))
    tally.refuse(0, "the file is compressed; try: zcat FILE | tunable import -");
  if (head.starts_with("PK\x03\x04"))
    tally.refuse(0, "this is a workbook or an archive; save the table as CSV");
  LineReader marked = LineReader::of_text("", head);
  for (Line line; marked.next(line);) {
    // A binary dump may be one overlong line.
    const std::string_view text = line.too_long ? std::string_view(head) : line.text;
    for (const NearMiss& miss : near_misses) {
      if (text.find(miss.mark) != std::string_view::npos) tally.refuse(0, miss.advice);
    }
  }
  LineReader lines = LineReader::of_text("", head);
  if (!lines.is_utf16() && head.find('\0') != std::string::npos)
    tally.refuse(0, "the file is binary, or UTF-16 without a byte order mark; save text as UTF-8");
  for (Line line; lines.next(line);) {
    if (trim(line.text).empty() && !line.too_long) continue;
    if (line.text.starts_with('"') && line.text.find('"', 1) > line.text.find(','))
      tally.refuse(line.number,
                   "the whole row is one quoted cell; split the text into columns, and save it again");
    tally.refuse(
        line.number,
        format("{} begins no known format: a results or untuned file (ours, PyTorch's or TensorPlay's), "
               "a table with the columns m, n and k, a log of cuBLASLt, hipBLASLt or rocBLAS, or XLA "
               "autotuning results",
               line.too_long ? format("a line past the limit of {}", size_text(longest_line))
                             : excerpt(line.text)));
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

std::string check_type_name(const std::string& name) {
  return find_precision(name) ? "" : unknown_type(name);
}

Reading read_problems(const std::string& path, const ProblemVisitor& visit, const Assumptions& assumptions) {
  Reading reading;
  try {
    Input input(path);
    reading.path = input.name();
    Tally tally(reading, visit, assumptions);
    read_input(input, tally);
  } catch (const std::runtime_error& error) {
    throw BadInput(error.what());
  } catch (const std::bad_alloc&) {
    throw BadInput(format("{} needs more memory than this process may have", path));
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
