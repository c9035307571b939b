#pragma once

#include <cstddef>

#include "shim/cublas/blas.hpp"
#include "shim/problem/signature.hpp"

namespace tunable {

// Room for one of cuBLASLt's opaque structs, with some to spare for later versions.
template <typename Opaque>
class AttributeBuffer {
 public:
  static constexpr std::size_t bytes = 2 * sizeof(Opaque);

  AttributeBuffer() = default;
  AttributeBuffer(const AttributeBuffer&) = delete;
  AttributeBuffer& operator=(const AttributeBuffer&) = delete;

  // The library takes descriptors that it only reads by a pointer to non-const.
  Opaque* get() const { return const_cast<Opaque*>(&room_[0]); }

 private:
  Opaque room_[2]{};
};

// Ids by number, since the headers of an older toolkit lack the later ones.
struct SideAttributes {
  int pointer;
  int scale_mode;  // 0 if it has none.
};
inline constexpr SideAttributes side_attributes[Side::count] = {
    {8, 0}, {11, 0}, {17, 31}, {18, 32}, {19, 33}, {20, 34}, {23, 35}, {21, 0}, {24, 0},
};
constexpr int output_scale_mode_attribute = 37;
constexpr int emulation_attribute = 38;
// The steps from one matrix's alpha and beta to the next's, in a grouped batch.
constexpr int alpha_stride_attribute = 39, beta_stride_attribute = 40;
constexpr int batch_mode_attribute = 8;

// Asks the library which attributes it has, and notes them in the table.
bool discover_attributes(Lt& lt);

}  // namespace tunable
