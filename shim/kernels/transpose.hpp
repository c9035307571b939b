// Copies batches of matrices so that element i of line j becomes element j of line i.
#pragma once

#include <cstdint>

#include "shim/kernels/divider.hpp"
#include "shim/kernels/thread.hpp"

namespace tunable::kernels {

// A thread moves a square of elements whose side is one 8-byte word, or one element if that is larger. The
// squares of a warp fill whole 32-byte sectors both where they are read and where they are written, so no
// shared memory is needed.
struct Transposition {
  static constexpr int squares_across_block = 16;

  std::uint64_t from, to;
  std::int64_t from_pitch, from_stride, to_pitch, to_stride;  // Bytes.
  std::int64_t width, lines, batches;                         // Of the source, in elements.
  std::int32_t element_bytes;
  bool is_mirror;   // Moves only the elements with i > j, so the source may be the target.
  bool conjugates;  // Only if it `is_narrow`.

  // Set by `arrange`.
  std::uint32_t blocks;
  std::int32_t grain;  // The most bytes, up to a word, that every line's address is a multiple of.
  Divider per_line, per_batch;

  TUNABLE_ANYWHERE int side() const { return element_bytes < 8 ? 8 / element_bytes : 1; }
  std::int64_t blocks_for(std::int64_t size) const {
    return (size - 1) / (side() * squares_across_block) + 1;
  }
  // Then squares would leave most threads idle, so a thread moves one line.
  TUNABLE_ANYWHERE bool is_narrow() const {
    return width <= 32 && !is_mirror && lines * batches <= (1 << 30);
  }
  bool fits_the_kernel() const { return blocks_for(width) <= (1 << 30) / blocks_for(lines) / batches; }

  void arrange() {
    const std::uint64_t bits = from | to | from_pitch | from_stride | to_pitch | to_stride | 8;
    grain = static_cast<std::int32_t>(bits & -bits);
    per_line = Divider::by(blocks_for(width));
    per_batch = Divider::by(is_narrow() ? lines : blocks_for(lines));
    blocks =
        is_narrow() ? (lines * batches - 1) / block_size + 1 : per_line.divisor * per_batch.divisor * batches;
  }
};

template <int Side>
TUNABLE_ANYWHERE void transpose_words(const Transposition& it, std::uint64_t from, std::uint64_t to) {
  constexpr int bits = 64 / Side;
  std::uint64_t words[Side];
  for (int j = 0; j < Side; ++j) words[j] = read<std::uint64_t>(from + j * it.from_pitch);
  for (int i = 0; i < Side; ++i) {
    std::uint64_t word = 0;
    for (int j = 0; j < Side; ++j)
      word |= (words[j] >> i * bits & ~std::uint64_t{0} >> (64 - bits)) << j * bits;
    write(to + i * it.to_pitch, word);
  }
}

template <typename Piece>
TUNABLE_ANYWHERE void move_pieces(std::uint64_t from, std::uint64_t to, int bytes) {
  for (int at = 0; at < bytes; at += sizeof(Piece)) write(to + at, read<Piece>(from + at));
}

TUNABLE_ANYWHERE void move_element(const Transposition& it, std::uint64_t from, std::uint64_t to) {
  const int piece = it.grain < it.element_bytes ? it.grain : it.element_bytes;
  if (piece == 8) return move_pieces<std::uint64_t>(from, to, it.element_bytes);
  if (piece == 4) return move_pieces<std::uint32_t>(from, to, it.element_bytes);
  if (piece == 2) return move_pieces<std::uint16_t>(from, to, it.element_bytes);
  move_pieces<std::uint8_t>(from, to, it.element_bytes);
}

TUNABLE_ANYWHERE void transpose_square(const Transposition& it, Thread thread) {
  const std::uint32_t any_row = it.per_line.quotient(thread.block), batch = it.per_batch.quotient(any_row);
  const std::int64_t block_i = thread.block - any_row * it.per_line.divisor;
  const std::int64_t block_j = any_row - batch * it.per_batch.divisor;
  // A warp has 8 x 4 squares, and a block 2 x 4 warps.
  const std::uint32_t lane = thread.thread % 32, warp = thread.thread / 32;
  const int side = it.side();
  const std::int64_t i = (block_i * Transposition::squares_across_block + warp % 2 * 8 + lane % 8) * side;
  const std::int64_t j = (block_j * Transposition::squares_across_block + warp / 2 * 4 + lane / 8) * side;
  if (it.is_mirror && i < j) return;

  const std::uint64_t from = it.from + batch * it.from_stride + j * it.from_pitch + i * it.element_bytes;
  const std::uint64_t to = it.to + batch * it.to_stride + i * it.to_pitch + j * it.element_bytes;
  if (it.grain == 8 && i + side <= it.width && j + side <= it.lines && !(it.is_mirror && i == j)) {
    if (side == 8) return transpose_words<8>(it, from, to);
    if (side == 4) return transpose_words<4>(it, from, to);
    if (side == 2) return transpose_words<2>(it, from, to);
  }
  for (int line = 0; line < side && j + line < it.lines; ++line) {
    for (int along = it.is_mirror && i == j ? line + 1 : 0; along < side && i + along < it.width; ++along) {
      move_element(it, from + line * it.from_pitch + along * it.element_bytes,
                   to + along * it.to_pitch + line * it.element_bytes);
    }
  }
}

// `Parts` pieces make an element. Eight elements are read before any is written.
template <typename Piece, int Parts>
TUNABLE_ANYWHERE void spread_line(const Transposition& it, std::uint64_t from, std::uint64_t to) {
  constexpr int at_a_time = 8;
  const Piece sign = it.conjugates ? Piece{1} << (8 * sizeof(Piece) - 1) : 0;
  for (int left = static_cast<int>(it.width); left > 0;
       left -= at_a_time, from += sizeof(Piece[at_a_time][Parts])) {
    Piece pieces[at_a_time * Parts] = {};
    for (int i = 0; i < at_a_time * Parts; ++i) {
      if (i / Parts < left) pieces[i] = read<Piece>(from + i * sizeof(Piece));
    }
    for (int i = 0; i < at_a_time; ++i, to += it.to_pitch) {
      for (int part = 0; part < Parts && i < left; ++part)
        write<Piece>(to + part * sizeof(Piece), pieces[i * Parts + part] ^ (part == 1 ? sign : 0));
    }
  }
}

TUNABLE_ANYWHERE void transpose_line(const Transposition& it, Thread thread) {
  auto batch = static_cast<std::uint32_t>(thread.index());
  const std::int64_t line = it.per_batch.take_from(batch);
  if (batch >= it.batches) return;
  const std::uint64_t from = it.from + batch * it.from_stride + line * it.from_pitch;
  const std::uint64_t to = it.to + batch * it.to_stride + line * it.element_bytes;
  if (it.element_bytes == 16) return spread_line<std::uint64_t, 2>(it, from, to);
  if (it.element_bytes == 8 && (it.conjugates || it.grain < 8))
    return spread_line<std::uint32_t, 2>(it, from, to);
  if (it.element_bytes == 8) return spread_line<std::uint64_t, 1>(it, from, to);
  if (it.element_bytes == 4) return spread_line<std::uint32_t, 1>(it, from, to);
  if (it.element_bytes == 2) return spread_line<std::uint16_t, 1>(it, from, to);
  spread_line<std::uint8_t, 1>(it, from, to);
}

// Under an SM count target the grid has fewer blocks than the copy.
TUNABLE_ANYWHERE void run(const Transposition& it, Thread thread) {
  for (; thread.block < it.blocks; thread.block += thread.blocks) {
    if (it.is_narrow()) {
      transpose_line(it, thread);
    } else {
      transpose_square(it, thread);
    }
  }
}

}  // namespace tunable::kernels
