#include <map>
#include <tuple>

#include "shim/kinds/built_in/gram/arguments.hpp"
#include "test/catch.hpp"

using namespace tunable::kernels;

TEST_CASE("Blocks visit each tile that reaches the lower triangle once, and no other") {
  const std::uint32_t side = GENERATE(128, 136, 1000, 3072, 5000), rows = GENERATE(128, 256),
                      columns = GENERATE(128, 160, 192, 256), blocks = GENERATE(1, 7, 132), batches = 3;
  const Staircase order = Staircase::of(side, rows, columns, 2048 / rows, batches);
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>, int> visits, wanted;
  for (std::uint32_t block = 0; block < blocks; ++block)
    order.for_each_tile(block, blocks, [&](TileIndex tile) { ++visits[{tile.u, tile.v, tile.batch}]; });
  for (std::uint32_t batch = 0; batch < batches; ++batch) {
    for (std::uint32_t u = 0; u < side; u += rows) {
      for (std::uint32_t v = 0; v < std::min(side, u + rows); v += columns) wanted[{u, v, batch}] = 1;
    }
  }
  CHECK(visits == wanted);
  CHECK(order.count() == std::ssize(wanted));
}
