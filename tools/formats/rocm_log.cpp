// The logs of rocBLAS and hipBLASLt: a benchmark's command line for each call, or a profile with an entry
// "- { name: value, ... }" for each distinct call. Both come mixed with the application's own output, so
// a profile can't be left to a YAML parser.
#include <algorithm>

#include "tools/formats/named_call.hpp"
#include "tools/formats/profile_entry.hpp"
#include "tools/formats/spelling.hpp"

namespace tunable {
namespace {

using enum Argument;
constexpr std::size_t nowhere = std::string_view::npos;

// What each benchmark runs unless it is told otherwise.
struct Benchmark {
  std::string_view command, function, precision;
};
constexpr Benchmark benchmarks[] = {{"hipblaslt-bench", "matmul", "f16_r"},
                                    {"rocblas-bench", "gemm", "f32_r"}};

constexpr Spelling<std::string_view> short_flags[] = {
    {"f", "function"}, {"r", "precision"}, {"i", "iters"}, {"j", "cold_iters"}, {"v", "verify"}};

Problem problem_of(NamedArguments arguments, const Tally& tally) {
  for (const Argument transposition : {trans_a, trans_b}) {
    if (!arguments.has(transposition)) arguments[transposition] = "N";
  }
  if (!arguments.has(calls)) arguments[calls] = "1";
  return blas_problem(arguments, tally.assumptions(), SmallLayouts::raised);
}

bool is_flag(std::string_view word) { return word.starts_with('-') && !parse_decimal(word); }

bool is_switch(std::string_view name) {
  const Argument argument = argument_named(name).value_or(irrelevant);
  constexpr Argument switches[] = {bias,    gradient, aux,     out_of_place, grouped, alpha_vector,
                                   scale_a, scale_b,  scale_c, scale_d,      amax_d,  irrelevant};
  return std::ranges::find(switches, argument) != std::end(switches);
}

Problem command_problem(const Benchmark& benchmark, std::string_view text, Tally& tally) {
  // A shell's comment, pipe or redirection ends the command; "2>" begins at its digit.
  const std::size_t end = text.find_first_of("#|;&<>");
  text = text.substr(0, end != nowhere && text.substr(0, end + 1).ends_with(" 2>") ? end - 1 : end);
  NamedArguments arguments;
  for (std::string_view word = take_word(text); !word.empty(); word = take_word(text)) {
    if (!is_flag(word)) throw UnusableRow(format("{} follows no flag", excerpt(word)));
    word.remove_prefix(word.starts_with("--") ? 2 : 1);
    const std::string_view name = take_until(word, '=');
    if (std::string_view rest = text; word.empty() && !is_flag(take_word(rest))) word = take_word(text);
    if (word.empty() && !is_switch(name)) throw UnusableRow(format("{} has no value", excerpt(name)));
    set_argument(arguments, find_spelling(short_flags, name).value_or(name), word.empty() ? "1" : word,
                 tally);
  }
  if (!arguments.has(function)) arguments[function] = benchmark.function;
  if (arguments.first_of({precision, a_type}).empty()) arguments[precision] = benchmark.precision;
  return problem_of(arguments, tally);
}

// Calls `visit` with each benchmark and its flags. Threads that share a stream may leave several on one line.
template <typename Visit>
void for_each_command(std::string_view line, const Visit& visit) {
  if (trim(line).starts_with('#')) return;
  for (const Benchmark& benchmark : benchmarks) {
    for (std::size_t start = line.find(benchmark.command); start != nowhere;) {
      const std::size_t from = start + benchmark.command.size();
      start = line.find(benchmark.command, from);
      std::string_view flags = line.substr(from, start - from);
      if (flags.ends_with("./")) flags.remove_suffix(2);  // The next command's.
      if (!flags.starts_with('-') && trim(flags).starts_with('-')) visit(benchmark, flags);
    }
  }
}

bool names_a_routine(std::string_view text) {
  if (trim(text).starts_with('#')) return false;
  const std::size_t key = text.find("function");
  if (key == nowhere) return false;
  text.remove_prefix(key);
  if (take_until(text, ':').size() > std::string_view("function'").size()) return false;
  const std::string_view routine = unquoted(text.substr(0, text.find_first_of(",}")));
  return routine.starts_with("rocblas_") || routine == "matmul";
}

void read_record(std::int64_t line, std::string_view text, Tally& tally) {
  for_each_command(text, [&](const Benchmark& benchmark, std::string_view flags) {
    tally.take_or_skip(line, [&] { return command_problem(benchmark, flags, tally); });
  });
  if (!names_a_routine(text)) return;
  if (text.find('{') == nowhere) return tally.skip(line, "write each entry as - { name: value, ... }");
  for (take_until(text, '{'); !text.empty();) {
    const std::string_view entry = take_until(text, '{');
    if (names_a_routine(entry))
      tally.take_or_skip(line, [&] { return problem_of(read_profile_entry(entry, tally), tally); });
  }
}

// Calls `visit` with each line, joined with those that continue it: after a backslash, or indented within
// braces. Returns the number of lines that were too long.
template <typename Visit>
std::uint64_t for_each_record(LineReader lines, const Visit& visit) {
  std::uint64_t overlong = 0;
  std::int64_t first = 0;
  std::string record;
  for (Line line; lines.next(line);) {
    overlong += line.too_long;
    const bool is_escaped = record.ends_with('\\');
    if (is_escaped) record.pop_back();
    const bool is_open = record.find('{') != nowhere && record.find('}') == nowhere;
    if (std::ssize(record) > longest_line || !(is_escaped || (is_open && line.text.starts_with(' ')))) {
      visit(first, record);
      record.clear();
      first = line.number;
    }
    record.append(" ").append(trim(line.text));
  }
  visit(first, record);
  return overlong;
}

bool recognises(const Input& input) {
  bool found = false;
  for_each_record(input.head_lines(), [&](std::int64_t, std::string_view text) {
    found |= names_a_routine(text);
    // A table may have the command that it came from for a title, but without sizes.
    for_each_command(text, [&](const Benchmark&, std::string_view flags) {
      found |= flags.find(" -n") != nowhere || flags.find(" --sizen") != nowhere;
    });
  });
  return found;
}

void read(Input& input, Tally& tally) {
  tally.note_overlong(
      for_each_record(input.lines(unlimited_size),
                      [&](std::int64_t line, std::string_view text) { read_record(line, text, tally); }));
}

}  // namespace

const Importer rocm_log_importer{"rocBLAS or hipBLASLt log", recognises, read};

}  // namespace tunable
