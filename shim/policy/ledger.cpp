#include "shim/policy/ledger.hpp"

#include <algorithm>
#include <cmath>

#include "shim/problem/floor.hpp"
#include "shim/problem/geometry.hpp"
#include "shim/tuning/class_tuner.hpp"

namespace tunable {
namespace {

constexpr Sizes batch = Sizes{}.with(Size::batch), m = batch.with(Size::m), n = batch.with(Size::n),
                k = batch.with(Size::k);

// Narrowest first. A model has layers of many widths, so only a long run of those shows that they vary.
struct Kinship {
  Sizes sizes;
  std::int64_t limits;  // How many are tuned at first sight, in multiples of FAMILY_LIMIT.
};
constexpr std::int64_t limits_of_one_size = 3;
constexpr Kinship kinships[] = {{n, 1},
                                {m, limits_of_one_size},
                                {k, limits_of_one_size},
                                {m.with(Size::n), 6},
                                {k.with(Size::n), 6},
                                {m.with(Size::k), 6},
                                {m.with(Size::n).with(Size::k), 32}};

// Equal sizes that change together, as attention's do, count as one.
bool are_equal(const Signature& signature, Sizes sizes) {
  std::optional<std::int64_t> first;
  return std::ranges::all_of(std::array{Size::m, Size::n, Size::k}, [&](Size size) {
    if (sizes.has(size) && !first) first = size_of(signature, size);
    return !sizes.has(size) || first == size_of(signature, size);
  });
}

Size main_size(Sizes varying) { return varying.has(Size::n) ? Size::n : Size::batch; }

// The further apart the first few sizes lie, the further the rest will reach. Large ones cost most to
// measure, and a warm-up that counts down has begun with the largest.
SizeRange likely_sizes(SizeRange seen, std::int64_t earliest, std::int64_t latest) {
  const bool counts_down = latest < earliest && earliest == seen.last && latest == seen.first;
  const auto first = static_cast<double>(seen.first), last = static_cast<double>(seen.last);
  const double reach = std::max(std::pow(last / first, 2), 1.5);
  return {static_cast<std::int64_t>(first / reach) + 1,
          counts_down ? seen.last : static_cast<std::int64_t>(last * std::min(reach, 2.0))};
}

double distance(const Signature& x, const Signature& y) {
  double sum = 0;
  for (const Size size : all_sizes)
    sum += std::abs(std::log2(static_cast<double>(size_of(x, size)) / static_cast<double>(size_of(y, size))));
  return sum;
}

}  // namespace

Placement Ledger::meet(const Signature& signature, const Standing& standing, ClassRow stored,
                       std::int64_t family_limit) {
  if (family_limit == 0 || early_.contains(hash(signature))) return {};

  // Slices of one array start anywhere, so alignments vary with the sizes.
  Signature aligned = signature;
  for (const Matrix matrix : all_matrices) operand(aligned, matrix).alignment = 0;
  // A weight gradient's n is a layer's width, and sizes that can't borrow a plan have no other way to one.
  const bool n_is_a_width = signature.trans_a == Transpose::none && signature.trans_b != Transpose::none;
  const std::int64_t fewest_limits = n_is_a_width || !can_borrow(signature) ? limits_of_one_size : 1;
  // A layer that takes one token of each sequence, as a pooler does, isn't the layer that takes them all.
  const Storage b = storage(signature, Matrix::b);
  const bool is_gathered = b.ld != b.width;
  const bool is_shown = stored.row != nullptr && !stored.row->is_pending();
  const Sizes shown = is_shown ? stored.row->varying.value_or(Sizes{}) : Sizes{};
  std::vector<Family*> open;
  for (const auto& [sizes, limits] : kinships) {
    const bool is_one_size = are_equal(signature, sizes);
    Family& family =
        families_[Hash().add(hash(pattern_of(aligned, sizes)), is_one_size, is_gathered).value()];
    // An earlier run has shown which sizes vary, and so a restart needn't learn it again.
    if (is_shown && (shown.bits & ~sizes.bits) == 0) {
      family.is_known_to_vary = true;
      if (family.members++ == 0) family.first = signature;
      family.varying.bits |= shown.bits;
    }
    const std::int64_t allowed =
        std::max(fewest_limits, is_one_size ? std::min(limits, limits_of_one_size) : limits);
    if (family.is_known_to_vary || family.members / allowed >= family_limit)
      return join_full_family(signature, standing, stored, family);
    open.push_back(&family);
  }
  // A layer's next size says nothing about the number of layers, so it counts only with its closest kin.
  bool has_kin = false;
  for (Family* family : open) {
    if (family->members > 0 && std::exchange(has_kin, true)) continue;
    if (family->members++ == 0) family->first = signature;
    note_sizes(signature, *family);
  }
  early_.insert(hash(signature));
  return {};
}

void Ledger::note_sizes(const Signature& signature, Family& family) {
  for (const Size size : all_sizes) {
    if (size_of(signature, size) != size_of(family.first, size)) family.varying = family.varying.with(size);
  }
  family.n = {std::min(family.n.first, signature.n), std::max(family.n.last, signature.n)};
  family.batch = {std::min(family.batch.first, signature.batch),
                  std::max(family.batch.last, signature.batch)};
}

Placement Ledger::join_full_family(const Signature& signature, const Standing& standing, ClassRow stored,
                                   Family& family) {
  note_sizes(signature, family);
  const Size along = main_size(family.varying);
  const std::int64_t size = size_of(signature, along);
  const bool follows_a_capture = family.latest != nullptr && family.latest->was_captured &&
                                 size <= 2 * family.latest_size && family.latest_size <= 2 * size;
  const bool is_first = std::exchange(family.latest, &standing) == nullptr;
  family.latest_size = size;
  Placement placement{
      .sight = Sight::later,
      .varying = family.varying,
      .is_first_of_layer = patterns_.insert(hash(pattern_of(signature, family.varying))).second,
      .is_watched = is_first || follows_a_capture};
  if (is_first || (follows_a_capture && !stored.is_measured)) {
    placement.sight = Sight::start_up;
    placement.likely =
        likely_sizes(along == Size::n ? family.n : family.batch, size_of(family.first, along), size);
  }
  return placement;
}

void Ledger::add(const Winner& row) {
  if (row.was_measured() && row.default_ms > 0 && !row.is_untried) {
    recent_.push_front(&row);
    if (recent_.size() > most_recent) recent_.pop_back();
  }
  if (!row.varying) return;
  sorts_of_class_.set(row.varying->bits);
  SizeClass& known = classes_[class_key(row.signature, *row.varying)];
  if (known.row == nullptr && row.is_pending()) pending_.push_back(&known);
  // Of equals the earlier stands, so that all who share a file agree.
  if (known.row == nullptr || known.row->breadth < row.breadth) known.row = &row;
}

ClassRow Ledger::row_of_class(const Signature& signature) const {
  const Winner* row = nullptr;
  for (std::uint8_t bits = 0; bits < Sizes::count && (row == nullptr || row->is_pending()); ++bits) {
    const auto known = sorts_of_class_[bits] ? classes_.find(class_key(signature, {bits})) : classes_.end();
    if (known != classes_.end() && known->second.row != nullptr) row = known->second.row;
  }
  if (row == nullptr || row->is_pending() || (row->is_untried && row->breadth.budget_ms < budget_ms_))
    return {row};
  return {row, row->plan.is_default() || row->breadth.checks >= least_checks_};
}

void Ledger::describe(const Signature& signature, Standing& standing, ClassRow stored, Situation& situation) {
  const double floor_us = practical_floor_us(signature, platform_);
  if (situation.time_us == 0) situation.time_us = floor_us;
  const std::optional<Sizes> varying = standing.placement ? standing.placement->varying : std::nullopt;
  if (situation.own != Situation::Own::nothing || !varying || stored.is_measured) return;

  SizeClass& known = classes_[class_key(signature, *varying)];
  if (!known.gain) {
    const std::vector<const Winner*> near = relatives_of(signature);
    known.gain = near.empty() ? 0
                              : 1000 * (near[0]->default_ms - near[0]->time_ms) /
                                    practical_floor_us(near[0]->signature, platform_);
  }
  situation.gain_us = *known.gain * floor_us;
  situation.class_is_open = can_borrow(signature);
  // Most sizes are never asked about again, so the next one to come reports their calls.
  for (Standing* member : {std::exchange(known.latest, &standing), &standing}) {
    const std::uint64_t calls = member != nullptr ? member->calls.load() : 0;
    if (member != nullptr && calls > member->counted)
      known.calls += calls - std::exchange(member->counted, calls);
  }
  situation.calls_of_class = known.calls;
}

std::vector<Signature> Ledger::survey_for(const Signature& signature, const Placement& placement) const {
  const Sizes varying = placement.varying.value_or(Sizes{});
  std::vector<Signature> members{signature};
  for (const SizeClass* known : pending_) {
    if (known->row->varying == varying &&
        pattern_of(known->row->signature, varying) == pattern_of(signature, varying))
      members.push_back(known->row->signature);
  }
  // Where other sizes vary too, nothing tells which of them will come together.
  const Size along = main_size(varying);
  if (varying == Sizes{}.with(along))
    std::ranges::copy(classes_around(signature, along, placement.likely), std::back_inserter(members));
  std::unordered_set<std::uint64_t> listed;
  std::erase_if(members, [&](const Signature& member) {
    return !can_borrow(member) || row_of_class(member).is_measured ||
           !listed.insert(class_key(member, varying)).second;
  });
  return members;
}

// The nearest classes are the likeliest to be used, and a graph keeps its plan for good.
std::vector<Signature> Ledger::worth_a_search(std::vector<Signature> members,
                                              const Placement& placement) const {
  const Sizes varying = placement.varying.value_or(Sizes{});
  members.resize(std::min<std::size_t>(members.size(), 3));
  std::erase_if(members, [&](const Signature& member) {
    return std::ranges::any_of(recent_, [&, key = class_key(member, varying)](const Winner* row) {
      return !row->varying && class_key(row->signature, varying) == key;
    });
  });
  return members;
}

std::vector<const Winner*> Ledger::relatives_of(const Signature& signature) const {
  std::vector<std::pair<double, const Winner*>> found;
  for (const Winner* row : recent_) {
    const Signature& other = row->signature;
    const int same_sizes = (other.m == signature.m) + (other.n == signature.n) + (other.k == signature.k);
    if (same_sizes >= 2 && other.a.type == signature.a.type && other.compute == signature.compute &&
        other.trans_a == signature.trans_a && other.trans_b == signature.trans_b)
      found.emplace_back(distance(other, signature), row);
  }
  std::ranges::stable_sort(found, {}, [](const auto& each) { return each.first; });
  std::vector<const Winner*> nearest_first(found.size());
  std::ranges::transform(found, nearest_first.begin(), [](const auto& each) { return each.second; });
  return nearest_first;
}

std::vector<Plan> Ledger::guesses_for(const Signature& signature) const {
  constexpr std::size_t most_guesses = 4;
  std::vector<Plan> plans;
  for (const Winner* row : relatives_of(signature)) {
    if (plans.size() < most_guesses && !row->plan.is_default() && std::ranges::count(plans, row->plan) == 0)
      plans.push_back(row->plan);
  }
  return plans;
}

}  // namespace tunable
