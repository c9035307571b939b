#include "test/unit/tuning/landscape.hpp"

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <memory>
#include <stdexcept>

#include "shim/problem/geometry.hpp"
#include "test/unit/support/gzipped.hpp"

namespace tunable::test {
namespace {

// NOLINTBEGIN(bugprone-unchecked-string-to-number-conversion)

Algorithm unsplit(Algorithm algorithm) {
  algorithm.splitk = 1;
  algorithm.reduction = algorithm.swizzle = 0;
  return algorithm;
}

void add_once(std::vector<std::int32_t>& values, std::int32_t value) {
  const auto place = std::ranges::lower_bound(values, value);
  if (place == values.end() || *place != value) values.insert(place, value);
}

Signature suite_signature(const std::string& name) {
  std::ifstream suite(SOURCE_DIR "/tools/bench/suites/aligned.csv");
  for (std::string line; std::getline(suite, line);) {
    char type[8], op[3];
    long m = 0, n = 0, k = 0;
    if (!line.starts_with(name + ",") ||
        std::sscanf(line.c_str() + name.size(), ",%7[^,],%2[^,],%ld,%ld,%ld", type, op, &m, &n, &k) != 5) {
      continue;
    }
    const std::map<std::string, DataType> types = {{"bf16", DataType::bf16}, {"fp16", DataType::f16},
                                                   {"fp8", DataType::e4m3},  {"tf32", DataType::f32},
                                                   {"fp32", DataType::f32},  {"fp64", DataType::f64}};
    const auto transpose = [](char letter) {
      return letter == 'T' ? Transpose::transposed : Transpose::none;
    };
    Signature signature = tight_signature(types.at(type), transpose(op[0]), transpose(op[1]), m, n, k);
    if (std::string(type) == "tf32") signature.compute = ComputeType::tf32;
    if (is_fp8(signature.a.type)) signature.c.type = signature.d.type = DataType::bf16;
    return signature;
  }
  throw std::runtime_error("the aligned suite has no row " + name);
}

std::vector<Landscape> read_landscapes() {
  std::vector<Landscape> landscapes;
  for (const std::string& line : test::gzipped_lines("landscapes-h100.csv.gz")) {
    char name[64];
    Algorithm row;
    int rank = 0;
    double time_us = 0;
    if (std::sscanf(line.c_str(), "%63[^,],%d,%d,%d,%d,%d,%d,%d,%d,%d,%lf", name, &rank, &row.id, &row.tile,
                    &row.stages, &row.cluster, &row.custom, &row.splitk, &row.reduction, &row.swizzle,
                    &time_us) != 11) {
      continue;
    }
    if (landscapes.empty() || landscapes.back().name != name) {
      landscapes.emplace_back().name = name;
      landscapes.back().problem = {suite_signature(name),
                                   {"NVIDIA H100 80GB HBM3", 90, 132, 130100, {1980, 3352}}};
    }
    landscapes.back().add(row, time_us, rank);
  }
  return landscapes;
}

// NOLINTEND(bugprone-unchecked-string-to-number-conversion)

}  // namespace

void Landscape::add(const Algorithm& algorithm, double time_us, int heuristic_rank) {
  double& recorded = times_us.try_emplace(times_us.end(), algorithm, time_us)->second;
  recorded = std::min(recorded, time_us);
  best_us = std::min(best_us, time_us);
  if (heuristic_rank > 0) suggestions_[heuristic_rank] = algorithm;
  if (algorithm.splitk == 1) unsplit_.insert(unsplit_.end(), unsplit(algorithm));
  AlgorithmFamily& family = families_[algorithm.id];
  family.id = algorithm.id;
  add_once(family.tiles, algorithm.tile);
  add_once(family.stages, algorithm.stages);
  family.custom_max = std::max(family.custom_max, algorithm.custom);
  family.can_split |= algorithm.splitk > 1;
  family.can_swizzle |= algorithm.swizzle != 0;
}

std::vector<Algorithm> Landscape::suggestions() {
  std::vector<Algorithm> ranked;
  ranked.reserve(suggestions_.size());
  for (const auto& [rank, algorithm] : suggestions_) ranked.push_back(algorithm);
  return ranked;
}

std::vector<AlgorithmFamily> Landscape::families() {
  std::vector<AlgorithmFamily> listed;
  listed.reserve(families_.size());
  for (const auto& [id, family] : families_) listed.push_back(family);
  return listed;
}

bool Landscape::accepts(const Algorithm& algorithm) {
  ++checks;
  return unsplit_.contains(unsplit(algorithm)) || times_us.contains(algorithm);
}

std::vector<Landscape>& recorded_landscapes() {
  static std::vector<Landscape> landscapes = read_landscapes();
  return landscapes;
}

std::optional<double> Replay::time(const Algorithm& algorithm) {
  asked.push_back(algorithm);
  const auto row = landscape_.times_us.find(algorithm);
  if (row == landscape_.times_us.end()) return std::nullopt;
  const double seen = row->second * (1 + noise_ * std::normal_distribution<>()(random_));
  true_by_seen_.emplace(seen, row->second);
  return seen;
}

double Replay::shortfall(std::size_t finalists) const {
  double best_us = 1e300;
  for (auto row = true_by_seen_.begin(); row != true_by_seen_.end() && finalists-- > 0; ++row) {
    best_us = std::min(best_us, row->second);
  }
  return best_us / landscape_.best_us;
}

std::size_t Replay::kernels() const {
  std::set<std::tuple<int, int, int, int>> loaded;
  for (const Algorithm& algorithm : asked)
    loaded.emplace(algorithm.id, algorithm.tile, algorithm.stages, algorithm.custom);
  return loaded.size();
}

}  // namespace tunable::test
