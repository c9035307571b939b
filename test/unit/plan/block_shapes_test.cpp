#include "shim/plan/block_shapes.hpp"

#include "test/catch.hpp"

using namespace tunable;

TEST_CASE("Every tile of cuBLASLt 13.11 has a shape") {
  for (int tile = 1; tile <= 645; ++tile) CHECK(tile_shape(tile).m * tile_shape(tile).n > 0);
  CHECK(tile_shape(634) == BlockShape{512, 1024});
  CHECK(tile_shape(635) == BlockShape{4, 1});
  CHECK(tile_shape(645) == BlockShape{256, 1});
  CHECK(tile_shape(646) == BlockShape{});
}
