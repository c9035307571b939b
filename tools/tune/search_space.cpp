#include "tools/tune/search_space.hpp"

#include <algorithm>
#include <stdexcept>

#include "shim/base/format.hpp"
#include "shim/base/text.hpp"
#include "shim/plan/registry.hpp"

namespace tunable::offline {
namespace {

class NarrowedCatalog final : public Catalog {
 public:
  NarrowedCatalog(std::unique_ptr<Catalog> whole, const SearchSpace& space)
      : whole_(std::move(whole)), space_(space) {}

  std::vector<Algorithm> suggestions() override {
    std::vector<Algorithm> offered = whole_->suggestions();
    std::erase_if(offered, [this](const Algorithm& algorithm) { return !space_.allows(algorithm); });
    return offered;
  }
  std::vector<AlgorithmFamily> families() override {
    std::vector<AlgorithmFamily> offered = whole_->families();
    space_.narrow(offered);
    return offered;
  }
  bool accepts(const Algorithm& algorithm) override {
    return space_.allows(algorithm) && whole_->accepts(algorithm);
  }

 private:
  std::unique_ptr<Catalog> whole_;
  const SearchSpace& space_;
};

class NarrowedTrials final : public Trials {
 public:
  NarrowedTrials(Trials& whole, const SearchSpace& space) : whole_(whole), space_(space) {}

  const Signature& signature() const override { return whole_.signature(); }
  const Platform& platform() const override { return whole_.platform(); }
  DefaultInfo default_info() override { return whole_.default_info(); }
  std::unique_ptr<Catalog> catalog(const Signature& product) override {
    return std::make_unique<NarrowedCatalog>(whole_.catalog(product), space_);
  }
  std::optional<Needs> inspect(const Plan& plan) override { return whole_.inspect(plan); }
  std::optional<double> time(const Plan& plan, int runs, Company company) override {
    return whole_.time(plan, runs, company);
  }
  double latest_host_time() const override { return whole_.latest_host_time(); }
  std::string fault_of(const Plan& plan) override { return whole_.fault_of(plan); }

 private:
  Trials& whole_;
  const SearchSpace& space_;
};

// The library's attributes have narrower ranges here than in a file.
Parsed<std::int64_t> parse_value(const NamedParameter& parameter, std::string_view word) {
  if (std::ranges::count(algorithm_fields, parameter.name(), &AlgorithmField::name) == 0)
    return parameter.parse(word);
  const bool is_split = parameter.name() == "splitk";
  const std::optional<std::int64_t> value = parse_integer(word);
  const int least = is_split ? -1 : 0;
  if (value && *value >= least && *value <= INT16_MAX) return {is_split && *value == 0 ? 1 : *value, {}};
  return Parsed<std::int64_t>::failure(
      format("{} isn't a whole number from {} to {}", excerpt(word), least, INT16_MAX));
}

}  // namespace

SearchSpace::SearchSpace(const std::vector<std::string>& parameters) {
  for (const std::string& parameter : parameters) {
    const auto refusal = [&](const std::string& cause) {
      return std::invalid_argument(format("--param {}: {}", excerpt(parameter), cause));
    };
    std::string_view rest = parameter;
    const std::string name = to_lower(trim(take_until(rest, '=')));
    const auto [named, names] = NamedParameter::find(name);
    if (!named) throw refusal("the name " + names);
    if (trim(rest).empty()) throw refusal(format("give the values to try, as in {}=1,2", name));
    std::vector<std::int64_t>& values = parameters_[name];
    while (!rest.empty()) {
      const auto [value, error] = parse_value(*named, trim(take_until(rest, ',')));
      if (!value) throw refusal(error);
      values.push_back(*value);
    }
    std::ranges::sort(values);
    values.erase(std::unique(values.begin(), values.end()), values.end());
  }
}

std::uint32_t SearchSpace::digest() const {
  if (parameters_.empty()) return 0;
  std::string text;
  for (const auto& [name, words] : parameter_words()) {
    for (const std::string& word : words) text += format("{}={};", name, word);
  }
  return stored_digest(text);
}

std::map<std::string, std::vector<std::string>> SearchSpace::parameter_words() const {
  std::map<std::string, std::vector<std::string>> words;
  for (const auto& [name, values] : parameters_) {
    const std::optional<NamedParameter> named = NamedParameter::find(name).value;
    for (const std::int64_t value : values) words[name].push_back(named ? named->show(value) : "");
  }
  return words;
}

bool SearchSpace::allows(const Algorithm& algorithm) const {
  bool family_crashed = false, stands_apart = false;
  for (const auto& [name, member] : algorithm_fields) {
    const auto named = parameters_.find(name);
    if (named != parameters_.end() && !std::ranges::binary_search(named->second, algorithm.*member))
      return false;

    std::optional<std::int32_t> common;
    bool agreed = true;
    for (const Plan& plan : crashed_) {
      const std::optional<Algorithm> crashed = plan.algorithm();
      if (!crashed || crashed->id != algorithm.id) continue;
      agreed = agreed && common.value_or((*crashed).*member) == (*crashed).*member;
      common = (*crashed).*member;
    }
    family_crashed = common.has_value();
    stands_apart = stands_apart || (agreed && common != algorithm.*member);
  }
  return !family_crashed || stands_apart;
}

bool SearchSpace::allows(const Plan& plan) const {
  for (const auto& [name, values] : parameters_) {
    const std::optional<std::int64_t> value = plan.value_of(name);
    if (!value || !std::ranges::binary_search(values, *value)) return false;
  }
  if (const std::optional<Algorithm> algorithm = plan.algorithm()) return allows(*algorithm);
  return std::ranges::find(crashed_, plan) == crashed_.end();
}

std::unique_ptr<Trials> SearchSpace::narrow(Trials& trials) const {
  return std::make_unique<NarrowedTrials>(trials, *this);
}

void SearchSpace::narrow(std::vector<AlgorithmFamily>& families) const {
  const auto named = [this](const char* name) {
    const auto found = parameters_.find(name);
    return found == parameters_.end() ? std::vector<std::int32_t>{}
                                      : std::vector<std::int32_t>(found->second.begin(), found->second.end());
  };
  const auto is_left_out = [&](const char* name) {
    return [values = named(name)](std::int32_t value) {
      return !values.empty() && !std::ranges::binary_search(values, value);
    };
  };
  for (AlgorithmFamily& family : families) {
    std::erase_if(family.tiles, is_left_out("tile"));
    std::erase_if(family.stages, is_left_out("stages"));
    family.only_clusters = named("cluster");
    family.only_splits = named("splitk");
    family.only_swizzles = named("swizzle");
    family.only_inners = named("inner");
  }
  std::erase_if(families, [&](const AlgorithmFamily& family) {
    return is_left_out("id")(family.id) || family.tiles.empty() || family.stages.empty();
  });
}

}  // namespace tunable::offline
