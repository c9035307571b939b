// Remembers the attributes of the descriptors that have been seen, by their bytes, since asking cuBLASLt for
// them one by one is most of what a call costs. The bytes are compared and never interpreted, except that
// descriptors which differ only in where they point share an entry. A model has a bias for each layer, and
// would otherwise have more entries than stay in the CPU's cache.
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <vector>

#include "shim/problem/signature.hpp"

namespace tunable {

constexpr int attribute_ids = 64;

// What the library said of one descriptor or layout.
struct KnownAttributes {
  bool has_no_foreign;                            // See `ForeignAttribute`.
  std::array<std::uint8_t, attribute_ids> bytes;  // 0 for one that has to be asked for.
  std::array<std::uint64_t, attribute_ids> values;
};

// Any thread may use it. It takes no lock, and allocates nothing once it is made.
class AttributeCache {
 public:
  static constexpr std::size_t most_words = 64, most_entries = 8192;

  // Makes a descriptor in `bytes` of memory. False if the library refuses that size.
  using Initialise = std::function<bool(void* memory, std::size_t bytes)>;
  using Ask = std::function<void(const void* descriptor, KnownAttributes&)>;
  // Sets those of a descriptor's pointers that `Ask` leaves out unless they are null.
  using Point = std::function<void(void* descriptor, std::uint64_t address)>;

  AttributeCache(const Initialise& initialise, Ask ask, const Point& point = {});

  // Null if the library has to be asked: the cache is full, or can't tell which bytes matter.
  const KnownAttributes* find(const void* descriptor) {
    const Form* form = form_of(descriptor);
    if (form == nullptr) [[unlikely]]
      return nullptr;
    Words key;
    std::atomic<const Entry*>& bucket = buckets_[read_key(descriptor, *form, key)];
    for (const Entry* entry = bucket.load(std::memory_order_acquire); entry != nullptr; entry = entry->next) {
      if (std::memcmp(entry->key.data(), key.data(), form->words * sizeof key[0]) == 0) [[likely]]
        return &entry->known;
    }
    return add(descriptor, *form, key, bucket);
  }

 private:
  using Words = std::array<std::uint64_t, most_words>;

  // The library keeps a shorter form of descriptor for a program whose headers gave it less room, and tells
  // them apart by the first word. Every attribute has a default, so bits that making one leaves unwritten are
  // padding.
  struct Form {
    std::uint64_t first_word;
    std::size_t words;
    Words written;
    std::uint64_t pointers = 0;  // A bit for each word that is one.
  };

  struct Entry {
    const Entry* next;
    KnownAttributes known;
    Words key;
  };

  static std::uint64_t word_of(const void* descriptor, std::size_t index) {
    std::uint64_t word = 0;
    std::memcpy(&word, static_cast<const char*>(descriptor) + index * sizeof word, sizeof word);
    return word;
  }

  const Form* form_of(const void* descriptor) const {
    for (const Form& form : forms_) {
      if (forms_.size() == 1 || form.first_word == word_of(descriptor, 0)) return &form;
    }
    return nullptr;
  }

  // Returns its bucket. A call has five descriptors, and a real hash of each would add a tenth to their
  // reading.
  std::size_t read_key(const void* descriptor, const Form& form, Words& key) const {
    std::uint64_t folded = 0;
    for (std::size_t i = 0; i < form.words; ++i) {
      key[i] = word_of(descriptor, i) & form.written[i];
      if ((form.pointers >> i & 1) != 0 && key[i] != 0) key[i] = key[i] % fast_alignment + fast_alignment;
      folded = std::rotl(folded, 19) + key[i];
    }
    return folded * 0x9e3779b97f4a7c15 >> (std::countl_zero(buckets_.size()) + 1);
  }

  // Empty if the library does anything unexpected.
  std::vector<Form> discover_forms(const Initialise& initialise, const Point& point) const;
  static std::uint64_t pointers_in(const Words& fresh, const Point& point);
  [[gnu::cold]] const KnownAttributes* add(const void* descriptor, const Form& form, const Words& key,
                                           std::atomic<const Entry*>& bucket);

  const Ask ask_;
  const std::vector<Form> forms_;           // The longest first.
  const std::unique_ptr<Entry[]> entries_;  // Untouched until they are used.
  std::atomic<std::size_t> used_{0};
  std::array<std::atomic<const Entry*>, most_entries> buckets_{};
};

}  // namespace tunable
