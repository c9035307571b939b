#include "shim/store/result_row.hpp"

#include "shim/base/format.hpp"
#include "shim/base/text.hpp"
#include "shim/options/option_types.hpp"
#include "shim/plan/plan_text.hpp"
#include "shim/problem/signature_text.hpp"

namespace tunable {
namespace {

// `search` comes last because no beginning of a search's name is one too: a torn row can't pass for whole.
enum Column : std::uint8_t {
  op,
  params,
  kernel,
  time_ms,
  default_ms,
  workspace,
  waves,
  fallback,
  limits,
  search,
  column_count
};

// What an empty `limits` column means. Part of the format, whatever the options' defaults become.
constexpr Breadth usual_breadth{Search::guided, true, 128 * mib, 512 * mib, Breadth::unhurried};
constexpr std::string_view same_as_kernel = "same";
constexpr double largest_measure = 1e12;

// Whatever is written must read back, so what no clock could have measured becomes "unknown".
double storable(double measure) { return measure >= 1e-12 && measure <= largest_measure ? measure : 0; }

// "Name.1+Other.2".
std::string kinds_text(const Breadth& breadth) {
  std::string text;
  for (const Kind* kind : kinds()) {
    if (const int revision = breadth.revisions[id_of(*kind)])
      text += format("+{}.{}", kind->traits.name, revision);
  }
  return text.erase(0, 1);
}

bool read_kinds(std::string_view text, Breadth& breadth) {
  do {
    std::string_view rest = take_until(text, '+');
    const std::optional<KindId> kind = find_kind(take_until(rest, '.'));
    const std::int64_t revision = parse_integer(rest).value_or(-1);
    if (revision < 0 || revision > UINT8_MAX) return false;
    if (kind) breadth.revisions[*kind] = static_cast<std::uint8_t>(revision);
  } while (!text.empty());
  return true;
}

std::string limits_text(const Winner& winner) {
  const Breadth& breadth = winner.breadth;
  std::string text;
  if (!breadth.restaging) text += " restage=0";
  if (breadth.max_workspace != usual_breadth.max_workspace)
    text += " workspace=" + size_text(breadth.max_workspace);
  if (breadth.scratch_limit != usual_breadth.scratch_limit)
    text += " scratch=" + size_text(breadth.scratch_limit);
  if (breadth.budget_ms != Breadth::unhurried) text += format(" budget_ms={}", breadth.budget_ms);
  if (breadth.min_gain_permille != usual_breadth.min_gain_permille)
    text += format(" min_gain_permille={}", breadth.min_gain_permille);
  if (breadth.trial_memory != usual_breadth.trial_memory)
    text += " trial_memory=" + size_text(breadth.trial_memory);
  if (breadth.revisions != usual_breadth.revisions) text += " kinds=" + kinds_text(breadth);
  if (breadth.checks != Breadth::results_only) text += format(" checks={}", +breadth.checks);
  if (winner.varying) text += " class=" + to_text(*winner.varying);
  if (winner.is_untried) text += " untried=1";
  if (winner.restriction != 0) text += format(" restriction={:#x}", winner.restriction);
  return text.erase(0, 1);
}

// Names that a later version may add are passed over.
bool read_limit(std::string_view name, std::string_view text, Winner& winner) {
  const auto keep = [](std::optional<std::int64_t> value, std::int64_t most, auto& member) {
    if (!value || *value < 0 || *value > most) return false;
    member = static_cast<std::remove_reference_t<decltype(member)>>(*value);
    return true;
  };
  Breadth& breadth = winner.breadth;
  if (equal_ignoring_case(name, "restage")) return keep(parse_integer(text), 1, breadth.restaging);
  if (equal_ignoring_case(name, "workspace")) return keep(parse_size(text), INT64_MAX, breadth.max_workspace);
  if (equal_ignoring_case(name, "scratch")) return keep(parse_size(text), INT64_MAX, breadth.scratch_limit);
  if (equal_ignoring_case(name, "budget_ms")) return keep(parse_integer(text), INT64_MAX, breadth.budget_ms);
  if (equal_ignoring_case(name, "min_gain_permille"))
    return keep(parse_integer(text), 1000, breadth.min_gain_permille);
  if (equal_ignoring_case(name, "trial_memory"))
    return keep(parse_size(text), INT64_MAX, breadth.trial_memory);
  if (equal_ignoring_case(name, "kinds")) return read_kinds(text, breadth);
  // An earlier spelling of the search `auto`.
  if (bool is_quick = false; equal_ignoring_case(name, "quick")) {
    if (!keep(parse_integer(text), 1, is_quick)) return false;
    if (is_quick && breadth.search == Search::heuristic) breadth.search = Search::automatic;
  }
  if (equal_ignoring_case(name, "checks")) return keep(parse_integer(text), UINT8_MAX, breadth.checks);
  if (equal_ignoring_case(name, "class")) return (winner.varying = parse_sizes(text)).has_value();
  if (equal_ignoring_case(name, "untried")) return keep(parse_integer(text), 1, winner.is_untried);
  if (equal_ignoring_case(name, "restriction"))
    return keep(parse_integer(text), UINT32_MAX, winner.restriction);
  return !text.empty();
}

// Each of these returns what is wrong, or nothing.
template <typename Number>
std::string read_measure(std::string_view name, std::string_view text, Number& measure) {
  const double value = parse_cell_decimal(text).value_or(-1);
  if (value < 0 || value > largest_measure)
    return format("{} is {}, not a number from 0 up", name, excerpt(text));
  measure = static_cast<Number>(storable(value));
  return {};
}

std::string read_details(const CsvRecord& record, Winner& winner) {
  if (auto error = read_measure("default_ms", record[default_ms], winner.default_ms); !error.empty())
    return error;
  if (auto error = read_measure("waves", record[waves], winner.waves); !error.empty()) return error;
  winner.workspace = parse_cell_integer(record[workspace]).value_or(-1);
  if (winner.workspace < 0 || winner.workspace > gib * mib) {
    return format("workspace is {}, not a whole number of bytes in plain digits", excerpt(record[workspace]));
  }
  if (equal_ignoring_case(record[fallback], same_as_kernel)) {
    winner.fallback = winner.plan;
  } else if (!record[fallback].empty()) {
    const auto plan = parse_plan(record[fallback]);
    if (!plan.value) return format("fallback: {}", plan.error);
    winner.fallback = *plan.value;
  }
  winner.breadth = usual_breadth;
  if (const std::string error = option::assign(winner.breadth.search, record[search]); !error.empty())
    return format("the search {} {}", excerpt(record[search]), error);
  std::string_view rest = record[limits];
  for (std::string_view word = take_word(rest); !word.empty(); word = take_word(rest)) {
    std::string_view value = word;
    const std::string_view name = take_until(value, '=');
    if (!read_limit(name, value, winner)) return format("the limit {} can't be read", excerpt(word));
  }
  return {};
}

std::string read_row(const CsvRecord& record, Winner& winner) {
  if (!record.problem.empty()) return record.problem;
  const auto signature = parse_signature(record[op], record[params]);
  if (!signature.value) return signature.error;
  winner.signature = *signature.value;
  if (record[kernel].empty()) return "the row has no kernel";
  const auto plan = parse_plan(record[kernel]);
  if (!plan.value) return plan.error;
  winner.plan = *plan.value;

  winner.breadth = Breadth::narrowest();
  const bool is_whole = record.fields.size() >= column_count;
  if (!is_whole && record[time_ms].empty()) {
    // Without a column after it, the plan must be one that can't be the start of a longer one.
    const Plan& typed = winner.plan;
    const bool is_complete =
        typed.is_default() || typed.algorithm().value_or(Algorithm{.inner = 1}).inner == 0;
    return is_complete ? "" : "the row is cut short: it has no time_ms";
  }
  if (auto error = read_measure("time_ms", record[time_ms], winner.time_ms); !error.empty()) return error;
  if (is_whole) return read_details(record, winner);
  if (!parse_cell_decimal(record[default_ms])) return {};
  return format("the row is cut short: it has {} of {} columns", record.fields.size(), +column_count);
}

}  // namespace

std::string row_text(const Winner& winner) {
  const std::string fallback_text = winner.fallback.is_default()     ? ""
                                    : winner.fallback == winner.plan ? std::string(same_as_kernel)
                                                                     : to_text(winner.fallback);
  return format("{},{},{:.6g},{:.6g},{},{:.6g},{},{},{}", to_text(winner.signature), to_text(winner.plan),
                storable(winner.time_ms), storable(winner.default_ms), winner.workspace,
                storable(winner.waves), fallback_text, limits_text(winner),
                option::show(winner.breadth.search));
}

Parsed<Winner> parse_row(const CsvRecord& record) {
  Parsed<Winner> parsed;
  parsed.error = read_row(record, parsed.value.emplace());
  if (!parsed.error.empty()) parsed.value.reset();
  return parsed;
}

Parsed<Winner> parse_row(std::string_view line) {
  CsvReader reader(LineReader::of_text("row", line));
  CsvRecord record;
  return reader.next(record) ? parse_row(record) : Parsed<Winner>::failure("the row is empty");
}

}  // namespace tunable
