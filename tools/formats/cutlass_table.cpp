// The CSV file of cutlass_profiler --output. Each operand is given as "type:layout", and any may be
// row-major.
#include <algorithm>
#include <utility>

#include "tools/formats/named_call.hpp"
#include "tools/formats/spelling.hpp"

namespace tunable {
namespace {

using enum Argument;

constexpr Spelling<bool> row_major[] = {
    {"row", true}, {"t", true}, {"column", false}, {"col", false}, {"n", false}};

// Its other names for types are ours too.
constexpr Spelling<std::string_view> types[] = {{"s8", "int8"},  {"s32", "int32"},  {"cf32", "c32"},
                                                {"cf64", "c64"}, {"fe4m3", "e4m3"}, {"fe5m2", "e5m2"}};

constexpr Spelling<std::string_view> functions[] = {{"", "gemm_ex"},
                                                    {"gemm", "gemm_ex"},
                                                    {"universal", "gemm_ex"},
                                                    {"batched", "gemm_ex"},
                                                    {"array", "gemm_batched_ex"}};

std::string_view type_named(std::string_view name) { return find_spelling(types, name).value_or(name); }

struct Tensor {
  std::string_view type;
  bool is_row_major;
};

Tensor tensor_of(std::string_view cell) {
  const std::string_view element = type_named(take_until(cell, ':'));
  return {element, meaning_of(row_major, cell, "layout")};
}

bool is_header(const CsvRecord& record) {
  return std::ranges::any_of(record.fields,
                             [](std::string_view field) { return bare_name(field) == "operationkind"; });
}

Problem problem_of(const std::vector<std::string>& header, const CsvRecord& record) {
  if (!record.problem.empty()) throw UnusableRow(record.problem);
  const auto cell = [&](std::string_view heading) {
    const auto place = std::ranges::find(header, bare_name(heading));
    return place == header.end() ? std::string_view() : record[place - header.begin()];
  };
  if (!equal_ignoring_case(cell("operationkind"), "gemm"))
    throw UnsupportedRow(format("the operation {} isn't supported", excerpt(cell("operationkind"))));
  Tensor a = tensor_of(cell("a")), b = tensor_of(cell("b"));
  const Tensor d = tensor_of(cell(cell("d").empty() ? "c" : "d"));

  NamedArguments arguments;
  arguments[function] = meaning_of(functions, cell("gemm_kind"), "gemm_kind");
  for (const auto& [argument, heading] :
       {std::pair{m, "m"}, {n, "n"}, {k, "k"}, {batch, "batch_count"}, {beta, "beta"}})
    arguments[argument] = cell(heading);
  // A row-major D is the column-major product of the transposes, in the other order.
  if (d.is_row_major) {
    for (const Argument size : {m, n}) arguments.size(size);  // Refused under their own names.
    std::swap(arguments[m], arguments[n]);
    std::swap(a, b);
  }
  arguments[trans_a] = a.is_row_major == d.is_row_major ? "N" : "T";
  arguments[trans_b] = b.is_row_major == d.is_row_major ? "N" : "T";
  arguments[a_type] = a.type;
  arguments[b_type] = b.type;
  arguments[d_type] = d.type;
  arguments[compute_type] = type_named(cell("accum"));
  return blas_problem(arguments, {});
}

bool recognises(const Input& input) {
  CsvReader reader(input.head_lines());
  for (CsvRecord record; reader.next(record);) {
    if (is_header(record)) return true;
  }
  return false;
}

void read(Input& input, Tally& tally) {
  CsvReader reader(input.lines());
  std::vector<std::string> header;
  for (CsvRecord record; reader.next(record);) {
    if (is_header(record)) {
      header.clear();
      for (const std::string_view field : record.fields) header.push_back(bare_name(field));
      reader.keep_delimiter(record.delimiter);
    } else if (!header.empty()) {
      tally.take_or_skip(record.line, [&] { return problem_of(header, record); });
    }
  }
  if (tally.reading().rows == 0 && tally.reading().skipped.empty()) tally.refuse(0, "the table has no rows");
}

}  // namespace

const Importer cutlass_importer{"CUTLASS profiler table", recognises, read};

}  // namespace tunable
