#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "test/hosts/element.hpp"
#include "test/hosts/gpu.hpp"

namespace tunable::host {

// Matrices as they lie in memory.
struct Layout {
  DataType type = DataType::f32;
  std::int64_t rows = 1, columns = 1;
  std::int64_t ld = 0;
  std::int64_t batch = 1, stride = 0;
  bool row_major = false;
  std::int64_t offset = 0;  // Bytes past a 256-byte boundary.

  std::int64_t line_length() const { return row_major ? columns : rows; }
  std::int64_t lines() const { return row_major ? rows : columns; }
};

// (batch, row, column) to an element.
using Values = std::function<Number(std::int64_t, std::int64_t, std::int64_t)>;

// Device memory with known bytes before, between and after its lines. Only the bytes near a line are
// kept track of, so that an operand may span many GiB.
class GuardedArray {
 public:
  // Without `initial` the elements are NaN. An input's padding is NaN too, to spoil what reads it.
  GuardedArray(std::string name, const Layout& layout, const Values& initial, bool is_output);

  char* data() const { return memory_.at(guard_bytes + layout_.offset); }

  // Puts back the initial contents.
  void reset() const;

  // These return the first difference in words, or nothing.
  std::string find_change() const;
  // Mixes the elements into `digest`. Without `expected`, any element will do.
  std::string find_fault(const Values& expected, double absolute, double relative, bool digests_one_column,
                         std::uint64_t& digest) const;

  static constexpr std::int64_t guard_bytes = 4096;

 private:
  struct Window {
    std::int64_t device_offset, image_offset, bytes;
  };
  struct Line {
    std::int64_t batch, index, image_offset;
  };
  using Image = std::vector<std::byte>;  // The windows, end to end.

  template <typename Visit>
  void for_each_element(Visit visit) const;
  Image download() const;
  std::string compare_bytes(const Image& now) const;

  std::string name_;
  Layout layout_;
  DeviceMemory memory_;
  std::vector<Window> windows_;
  std::vector<Line> lines_;
  Image initial_;
};

// Bytes that a call may use as it likes, between guards.
class GuardedWorkspace {
 public:
  explicit GuardedWorkspace(std::int64_t bytes);

  char* data() const { return memory_.at(GuardedArray::guard_bytes); }
  std::string find_change() const;
  bool was_used() const;  // At its start.

 private:
  std::int64_t bytes_;
  DeviceMemory memory_;
};

}  // namespace tunable::host
