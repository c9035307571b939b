// The copy kernel's source, run on the CPU.
#include "shim/kernels/copy.hpp"

#include <random>
#include <vector>

#include "shim/cublas/arguments.hpp"
#include "test/catch.hpp"

using namespace tunable;

TEST_CASE("The copy kernel moves and pads lines of any alignment, and writes nothing else") {
  std::mt19937 engine(5);
  const auto below = [&](int count) { return static_cast<std::int32_t>(engine() % count); };
  for (int round = 0; round < 400; ++round) {
    const std::int32_t width = 2 + 2 * below(round % 8 == 0 ? 3000 : 60),
                       padded_width = width + 2 * below(2) * below(8);
    const std::uint32_t lines = 1 + below(6), padded_lines = lines + below(3), batches = 1 + below(3);
    const std::int64_t from_pitch = width + 2 * below(9), to_pitch = padded_width + 2 * below(9);
    const std::int64_t from_stride = lines * from_pitch + 2 * below(9),
                       to_stride = padded_lines * to_pitch + 2 * below(9);
    const std::int64_t from_start = 2 * below(8), to_start = 2 * below(80);
    // The source ends with its last line, so that a sanitizer sees any read beyond it.
    std::vector<std::uint8_t> source(from_start + (batches - 1) * from_stride + (lines - 1) * from_pitch +
                                     width);
    for (std::uint8_t& byte : source) byte = 1 + below(200);
    std::vector<std::uint8_t> target(to_start + batches * to_stride + 256, 0xee), expected = target;
    for (std::uint32_t line = 0; line < batches * padded_lines; ++line) {
      const std::uint32_t batch = line / padded_lines, within = line % padded_lines;
      for (std::int32_t byte = 0; byte < padded_width; ++byte) {
        expected[to_start + batch * to_stride + within * to_pitch + byte] =
            within < lines && byte < width
                ? source[from_start + batch * from_stride + within * from_pitch + byte]
                : 0;
      }
    }

    kernels::Copy copy;
    copy.add({address_of(&source[from_start]), address_of(&target[to_start]), from_pitch, from_stride,
              to_pitch, to_stride, width, padded_width, lines, padded_lines, batches});
    for (std::uint32_t thread = 0; thread < copy.blocks * kernels::block_size; ++thread) {
      run(copy, {thread / kernels::block_size, thread % kernels::block_size, copy.blocks});
    }
    INFO("round " << round);
    REQUIRE((target == expected));
  }
}
