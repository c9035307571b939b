// Files of `op,params` rows: our untuned file, and PyTorch's and TensorPlay's results and untuned files.
// The three tools share a default file name, so each row is read as the tool that wrote it.
#include "shim/base/format.hpp"
#include "shim/base/text.hpp"
#include "shim/plan/plan_text.hpp"
#include "shim/problem/signature_text.hpp"
#include "tools/formats/importer.hpp"
#include "tools/formats/profile_entry.hpp"
#include "tools/formats/tunableop_rows.hpp"

namespace tunable {
namespace {

enum class Writer : std::uint8_t { nobody, shim, pytorch, tensorplay };

Writer writer_of(const CsvRecord& record) {
  const std::string op = to_lower(record[0]);
  if (op.find("tunableop_") != std::string::npos && op.find(' ') == std::string::npos) {
    return equal_ignoring_case(record[1].substr(0, 2), "ta") ? Writer::tensorplay : Writer::pytorch;
  }
  return op.starts_with("gemm_") && record[1].find('=') != std::string_view::npos ? Writer::shim
                                                                                  : Writer::nobody;
}

// With PYTORCH_TUNABLEOP_BLAS_LOG=1 a row ends in "BLAS_PARAMS: - { name: value, ... }", unquoted. Gives what
// follows the brace.
std::optional<std::string> blas_params_of(const CsvRecord& record) {
  std::string text;
  for (const std::string_view field : record.fields) {
    if (!text.empty() || equal_ignoring_case(field.substr(0, 11), "BLAS_PARAMS"))
      text.append(field).push_back(',');
  }
  return text.empty() ? std::nullopt : std::optional(text.substr(text.find('{') + 1));
}

Problem problem_of(const CsvRecord& record, Tally& tally) {
  if (!record.problem.empty()) throw UnusableRow(record.problem);
  switch (writer_of(record)) {
    case Writer::pytorch: {
      const std::optional<std::string> logged = blas_params_of(record);
      return pytorch_problem(record[0], record[1], record[2],
                             logged ? read_profile_entry(*logged, tally) : NamedArguments());
    }
    case Writer::tensorplay:
      return tensorplay_problem(record[0], record[1], record[2]);
    case Writer::shim: {
      const Parsed<Signature> signature = parse_signature(record[0], record[1]);
      if (!signature.value) throw UnusableRow(signature.error);
      // Rows of a results file that has lost its validators.
      const std::optional<Plan> plan = parse_plan(record[2]).value;
      return {.signature = *signature.value, .seed = plan && !plan->is_default() ? plan : std::nullopt};
    }
    case Writer::nobody:
      break;
  }
  throw UnusableRow(format("{} isn't the op of a product, followed by its params", excerpt(record[0])));
}

template <Writer writer>
bool recognises(const Input& input) {
  CsvReader reader(input.head_lines());
  for (CsvRecord record; reader.next(record);) {
    if (writer == Writer::pytorch && record[1] == "PT_VERSION") return true;
    if (writer == Writer::tensorplay && record[1] == "TP_TUNABLEOP_FORMAT") return true;
    if (const Writer first = writer_of(record); first != Writer::nobody) return first == writer;
  }
  return false;
}

void read(Input& input, Tally& tally) {
  CsvReader reader(input.lines());
  for (CsvRecord record; reader.next(record);) {
    const bool is_heading = equal_ignoring_case(record[0], "op") && equal_ignoring_case(record[1], "params");
    if (is_heading || equal_ignoring_case(record[0], "Validator")) continue;
    tally.take_or_skip(record.line, [&] { return problem_of(record, tally); });
  }
}

}  // namespace

const Importer untuned_importer{"untuned file", recognises<Writer::shim>, read};
const Importer pytorch_importer{"PyTorch TunableOp file", recognises<Writer::pytorch>, read};
const Importer tensorplay_importer{"TensorPlay file", recognises<Writer::tensorplay>, read};

}  // namespace tunable
