#include "shim/cublas/attribute_cache.hpp"

#include <algorithm>

namespace tunable {

AttributeCache::AttributeCache(const Initialise& initialise, Ask ask, const Point& point)
    : ask_(std::move(ask)),
      forms_(discover_forms(initialise, point)),
      entries_(std::make_unique_for_overwrite<Entry[]>(most_entries)) {}

// Only words that hold an address as it is count.
std::uint64_t AttributeCache::pointers_in(const Words& fresh, const Point& point) {
  constexpr std::uint64_t address = 0x7123456789abcde4;
  Words pointing = fresh;
  point(pointing.data(), address);
  std::uint64_t pointers = 0;
  for (std::size_t i = 0; i < most_words; ++i)
    pointers |= std::uint64_t{fresh[i] == 0 && pointing[i] == address} << i;
  return pointers;
}

std::vector<AttributeCache::Form> AttributeCache::discover_forms(const Initialise& initialise,
                                                                 const Point& point) const {
  std::vector<Form> forms;
  for (std::size_t room = 1; room <= most_words; ++room) {
    Words over_zeros{}, over_ones, again{};
    over_ones.fill(~std::uint64_t{0});
    const std::size_t bytes = room * sizeof over_zeros[0];
    if (!initialise(over_zeros.data(), bytes) || !initialise(over_ones.data(), bytes)) continue;
    // Bits that vary by themselves would pass for padding, or for the mark of a form.
    if (!initialise(again.data(), bytes) || again != over_zeros) return {};

    Form form{over_zeros[0], 0, {}};
    for (std::size_t i = 0; i < most_words; ++i) {
      if ((over_zeros[i] & ~over_ones[i]) != 0) return {};
      form.written[i] = ~(over_zeros[i] ^ over_ones[i]);
      if (form.written[i] != 0) form.words = i + 1;
    }
    if (!forms.empty() && forms.front().written == form.written) continue;

    KnownAttributes one{}, other{};
    ask_(over_zeros.data(), one);
    ask_(over_ones.data(), other);
    const bool reads_padding = one.values != other.values || one.has_no_foreign != other.has_no_foreign;
    if (reads_padding || form.words > room ||
        std::ranges::count(forms, form.first_word, &Form::first_word) > 0)
      return {};
    if (point) form.pointers = pointers_in(over_zeros, point);
    forms.insert(forms.begin(), form);
  }
  // Padding in the first word could make a short descriptor pass for a long one, and be read past its end.
  const auto has_unsure_mark = [](const Form& form) { return ~form.written[0] != 0; };
  if (forms.size() > 1 && std::ranges::any_of(forms, has_unsure_mark)) return {};
  return forms;
}

const KnownAttributes* AttributeCache::add(const void* descriptor, const Form& form, const Words& key,
                                           std::atomic<const Entry*>& bucket) {
  if (used_.load(std::memory_order_relaxed) >= most_entries) return nullptr;
  const std::size_t place = used_++;
  if (place >= most_entries) return nullptr;
  Entry& entry = entries_[place] = {};
  ask_(descriptor, entry.known);
  // A program that changes a descriptor while it is in use mustn't spoil later calls too.
  read_key(descriptor, form, entry.key);
  if (!std::equal(key.begin(), key.begin() + form.words, entry.key.begin())) return nullptr;

  entry.next = bucket.load(std::memory_order_acquire);
  while (!bucket.compare_exchange_weak(entry.next, &entry)) {
  }
  return &entry.known;
}

}  // namespace tunable
