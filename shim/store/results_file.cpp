#include "shim/store/results_file.hpp"

#include <dirent.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <tuple>

#include "shim/base/file_pattern.hpp"
#include "shim/base/format.hpp"
#include "shim/base/text.hpp"
#include "shim/store/result_row.hpp"

namespace tunable {
namespace {

constexpr std::size_t most_validators = 1000;

// Returns what is wrong with the line, or nothing.
std::string take_record(CsvRecord& record, ResultsFile& file) {
  drop_leading_empty_cells(record);
  if (is_heading(record)) return {};
  if (is_validator(record)) {
    Validator validator{std::string(record[1]), std::string(record[2])};
    if (std::ranges::find(file.validators, validator) != file.validators.end()) return {};
    // Dropping one could hide that the file mixes platforms.
    if (file.validators.size() == most_validators) throw std::length_error("has too many Validator lines");
    file.validators.push_back(std::move(validator));
    return {};
  }
  Parsed<Winner> row = parse_row(record);
  if (row.value) file.winners.push_back(*row.value);
  return std::move(row.error);
}

std::strong_ordering compare_keys(const Winner& left, const Winner& right) {
  const auto familiar = [](const Signature& s) {
    return std::tie(s.a.type, s.trans_a, s.trans_b, s.m, s.n, s.k);
  };
  if (const auto order = familiar(left.signature) <=> familiar(right.signature); order != 0) return order;
  if (const int order = std::memcmp(&left.signature, &right.signature, sizeof(Signature))) return order <=> 0;
  return std::tie(right.breadth, left.restriction) <=> std::tie(left.breadth, right.restriction);
}

template <typename Prefers>
std::deque<Winner> best_of_each_key(const std::deque<Winner>& winners, const Prefers& prefers) {
  std::vector<const Winner*> sorted;
  sorted.reserve(winners.size());
  for (const Winner& winner : winners) sorted.push_back(&winner);
  std::stable_sort(sorted.begin(), sorted.end(),
                   [](auto left, auto right) { return compare_keys(*left, *right) < 0; });
  std::deque<Winner> best;
  for (const Winner* winner : sorted) {
    if (best.empty() || compare_keys(best.back(), *winner) != 0) {
      best.push_back(*winner);
    } else if (prefers(*winner, best.back())) {
      best.back() = *winner;
    }
  }
  return best;
}

}  // namespace

void drop_leading_empty_cells(CsvRecord& record) {
  const auto first = std::ranges::find_if(record.fields, [](std::string_view cell) { return !cell.empty(); });
  record.fields.erase(record.fields.begin(), first);
}

bool is_heading(const CsvRecord& record) {
  return equal_ignoring_case(record[0], "op") && equal_ignoring_case(record[1], "params");
}

bool is_validator(const CsvRecord& record) { return equal_ignoring_case(record[0], "Validator"); }

ResultsFile read_results(const std::string& path) {
  CsvReader reader{LineReader(path)};
  return read_results(reader);
}

ResultsFile read_results(CsvReader& reader) try {
  ResultsFile file;
  for (CsvRecord record; reader.next(record);) {
    std::string problem = take_record(record, file);
    if (problem.empty()) continue;
    ++file.skipped_lines;
    file.ends_torn = !record.terminated;
    if (file.problems.size() < ResultsFile::most_problems)
      file.problems.push_back({record.line, std::move(problem)});
  }
  return file;
} catch (const std::length_error& error) {
  throw std::runtime_error(format("{} {}", reader.lines().name(), error.what()));
}

std::string sibling_file(const std::string& path, const Platform& platform) {
  return insert_before_extension(path, "." + platform_tag(platform));
}

std::string private_file(const std::string& path, const Platform& platform) {
  return insert_before_extension(path, format(".{}.{}-{}", platform_tag(platform), host_name(), getpid()));
}

PrivateNames::PrivateNames(const std::string& path, const Platform& platform)
    : sibling_(sibling_file(path, platform).substr(path.rfind('/') + 1)) {
  const std::string tag = platform_tag(platform);
  const std::size_t split = sibling_.rfind(tag) + tag.size();
  start_ = sibling_.substr(0, split) + '.';
  extension_ = sibling_.substr(split);
}

bool PrivateNames::include(std::string_view name) const {
  return name.starts_with(start_) && name.ends_with(extension_) && name != sibling_ &&
         name.find('/') == std::string_view::npos;
}

std::vector<std::string> private_files(const std::string& path, const Platform& platform) {
  const std::string folder = path.substr(0, path.rfind('/') + 1);
  const PrivateNames names(path, platform);
  std::vector<std::string> found;
  const auto closer = [](DIR* listing) { closedir(listing); };
  const std::unique_ptr<DIR, decltype(closer)> listing(opendir(folder.empty() ? "." : folder.c_str()),
                                                       closer);
  while (const dirent* entry = listing ? readdir(listing.get()) : nullptr) {
    if (names.include(entry->d_name)) found.push_back(folder + entry->d_name);
  }
  return found;
}

std::vector<std::string> companion_files(const std::string& path, const Platform& platform) {
  std::vector<std::string> found = private_files(path, platform);
  found.push_back(sibling_file(path, platform));
  std::erase_if(found, [](const std::string& companion) {
    struct stat status {};
    return stat(companion.c_str(), &status) != 0 || !S_ISREG(status.st_mode);
  });
  std::ranges::sort(found);
  return found;
}

std::deque<Winner> compact(const std::deque<Winner>& winners) {
  return best_of_each_key(winners, [](const Winner&, const Winner&) { return false; });
}

std::deque<Winner> merge(const std::deque<Winner>& winners) {
  return best_of_each_key(winners, [](const Winner& later, const Winner& kept) {
    const auto slowness = [](const Winner& winner) { return std::pair(winner.time_ms == 0, winner.time_ms); };
    return later.time_ms != kept.time_ms ? slowness(later) < slowness(kept)
                                         : row_text(later) < row_text(kept);
  });
}

std::string results_text(const Platform& platform, const std::deque<Winner>& winners) {
  std::string text = header_text(platform);
  for (const Winner& winner : winners) text.append(row_text(winner)).append("\n");
  return text;
}

void write_results(const std::string& path, const Platform& platform, const std::deque<Winner>& winners) {
  write_results_text(path, results_text(platform, winners));
}

void write_results_text(const std::string& path, std::string_view text) {
  if (std::ssize(text) > largest_file) {
    throw std::runtime_error(
        format("{} would be larger than the limit of {}", path, size_text(largest_file)));
  }
  replace_file(path, text);
}

}  // namespace tunable
