// With made-up libraries, whose descriptors have one attribute.
#include "shim/cublas/attribute_cache.hpp"

#include "test/catch.hpp"

using namespace tunable;

namespace {

std::uint64_t* words(const void* memory) { return static_cast<std::uint64_t*>(const_cast<void*>(memory)); }

bool write_first_word(void* memory, std::size_t /*bytes*/) { return (words(memory)[0] = 7) != 0; }

AttributeCache::Ask reading_word(int index) {
  return
      [index](const void* descriptor, KnownAttributes& known) { known.values[0] = words(descriptor)[index]; };
}

}  // namespace

TEST_CASE("A full cache of attributes keeps what it knows, and leaves the rest to the library") {
  AttributeCache cache(write_first_word, reading_word(0));
  std::size_t right = 0;
  for (int pass = 0; pass < 2; ++pass) {
    for (std::uint64_t descriptor = 0; descriptor < AttributeCache::most_entries + 100; ++descriptor) {
      const KnownAttributes* known = cache.find(&descriptor);
      right += known != nullptr && known->values[0] == descriptor ? 1 : 0;
    }
  }
  CHECK(right == 2 * AttributeCache::most_entries);
}

TEST_CASE("Descriptors that differ only in where they point share an entry, if they are aligned alike") {
  const auto make = [](void* memory, std::size_t bytes) {
    if (bytes < 16) return false;
    words(memory)[0] = 7, words(memory)[1] = 0;
    return true;
  };
  AttributeCache cache(make, reading_word(0),
                       [](void* memory, std::uint64_t address) { words(memory)[1] = address; });
  const auto entry_for = [&](std::uint64_t address) {
    const std::uint64_t descriptor[4] = {7, address};
    return cache.find(descriptor);
  };
  REQUIRE(entry_for(0x1000) != nullptr);
  CHECK(entry_for(0x2000) == entry_for(0x1000));
  CHECK(entry_for(0x2002) != entry_for(0x1000));
  CHECK(entry_for(0) != entry_for(0x1000));
}

TEST_CASE("No descriptor is known by its bytes if they might not say everything") {
  const std::uint64_t descriptor[4] = {7};
  CHECK(AttributeCache(write_first_word, reading_word(0)).find(descriptor) != nullptr);
  SECTION("an attribute lies in what looks like padding") {
    CHECK(AttributeCache(write_first_word, reading_word(1)).find(descriptor) == nullptr);
  }
  SECTION("each descriptor is made differently") {
    std::uint64_t made = 0;
    const auto count = [&](void* memory, std::size_t) { return (words(memory)[0] = ++made) != 0; };
    CHECK(AttributeCache(count, reading_word(0)).find(descriptor) == nullptr);
  }
  SECTION("the padding is filled with something else each time") {
    int fills = 0;
    const auto litter = [&](void* memory, std::size_t bytes) {
      std::memset(memory, fills++, bytes);
      return true;
    };
    const std::uint64_t zeros[AttributeCache::most_words] = {};
    CHECK(AttributeCache(litter, [](const void*, KnownAttributes&) {}).find(zeros) == nullptr);
  }
  SECTION("the word that tells the length has padding") {
    const auto mark = [](void* memory, std::size_t bytes) {
      const bool is_long = bytes > 8;
      *static_cast<char*>(memory) = is_long ? 7 : 6;
      if (is_long) words(memory)[1] = 0;
      return true;
    };
    CHECK(AttributeCache(mark, [](const void*, KnownAttributes&) {}).find(descriptor) == nullptr);
  }
  SECTION("longer descriptors can't be told from shorter ones") {
    const auto fill = [](void* memory, std::size_t bytes) {
      return std::memset(memory, 1, bytes) != nullptr;
    };
    CHECK(AttributeCache(fill, reading_word(0)).find(descriptor) == nullptr);
  }
}
