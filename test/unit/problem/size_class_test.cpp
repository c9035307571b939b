#include "shim/problem/size_class.hpp"

#include <random>
#include <set>

#include "shim/problem/geometry.hpp"
#include "shim/problem/signature_text.hpp"
#include "test/catch.hpp"

using namespace tunable;

TEST_CASE("ranges cover every size once, and end at the edges that files count on") {
  std::vector<std::int64_t> edges;
  for (std::int64_t size = 1; size <= 1024; ++size) {
    const auto [first, last] = range_of(size);
    REQUIRE(first == (edges.empty() ? 1 : edges.back() + 1));
    if (size == last) edges.push_back(last);
  }
  CHECK(edges ==
        std::vector<std::int64_t>{1, 2, 4, 8, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024});
}

TEST_CASE("the ends of a class, and the classes around it, are valid signatures laid out as the member is") {
  std::mt19937 random(1);
  const auto up_to = [&](int most) { return 1 + static_cast<std::int64_t>(random() % most); };
  const auto transpose = [&] { return static_cast<Transpose>(random() % 2); };
  int with_two_ends = 0;
  for (int round = 0; round < 2000; ++round) {
    Signature member =
        tight_signature(round % 2 == 0 ? DataType::bf16 : DataType::f64, transpose(), transpose(), up_to(300),
                        up_to(300), up_to(300), round % 3 == 0 ? up_to(40) : 1);
    if (round % 5 == 0) {
      member.b.ld += up_to(20);
      member.b.stride = member.batch > 1 ? member.b.ld * 300 : 0;
    }
    const Sizes varying{static_cast<std::uint8_t>(random() % Sizes::count)};
    INFO(to_text(member) << " along " << to_text(varying));
    const auto [smallest, largest] = ends_of_class(member, varying);
    for (const Signature& end : {smallest, largest}) {
      REQUIRE(parse_signature(op_text(end), params_text(end)).value == end);
      REQUIRE(class_key(end, varying) == class_key(member, varying));
    }
    for (const Size size : all_sizes) {
      REQUIRE(size_of(smallest, size) <= size_of(member, size));
      REQUIRE(size_of(member, size) <= size_of(largest, size));
    }
    with_two_ends += smallest != member && largest != member ? 1 : 0;
    std::set<std::uint64_t> keys;
    for (const Signature& other : classes_around(member, Size::n, {1, 600}))
      REQUIRE(keys.insert(class_key(other, Sizes{}.with(Size::n))).second);
  }
  CHECK(with_two_ends > 1000);
}

TEST_CASE("the names of sets of sizes read back") {
  for (std::uint8_t bits = 0; bits < Sizes::count; ++bits)
    CHECK(parse_sizes(to_text(Sizes{bits})) == Sizes{bits});
  CHECK(to_text(Sizes{}.with(Size::n).with(Size::batch)) == "n+batch");
  CHECK(!parse_sizes("n+"));
}
