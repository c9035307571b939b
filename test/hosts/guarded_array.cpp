#include "test/hosts/guarded_array.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <map>

namespace tunable::host {
namespace {

constexpr std::int64_t guard = GuardedArray::guard_bytes;
constexpr std::byte nan_byte{0xFF};  // A NaN in every floating-point type.
constexpr std::byte fence_byte{0xA5};

// Matrices or lines that lie on top of each other count as one.
std::int64_t distinct(std::int64_t count, std::int64_t step) {
  return step == 0 ? std::min<std::int64_t>(count, 1) : count;
}

std::int64_t allocation_bytes(const Layout& layout) {
  const std::int64_t elements = std::max<std::int64_t>(layout.batch - 1, 0) * layout.stride +
                                std::max<std::int64_t>(layout.lines() - 1, 0) * layout.ld +
                                layout.line_length();
  return guard + layout.offset + elements * bytes_of(layout.type) + guard;
}

bool is_close(double found, double expected, double absolute, double relative) {
  return std::abs(found - expected) <= absolute + relative * std::abs(expected);
}

}  // namespace

template <typename Visit>
void GuardedArray::for_each_element(Visit visit) const {
  const std::int64_t size = bytes_of(layout_.type);
  for (const Line& line : lines_) {
    for (std::int64_t i = 0; i < layout_.line_length(); ++i) {
      const std::int64_t row = layout_.row_major ? line.index : i;
      const std::int64_t column = layout_.row_major ? i : line.index;
      visit(line.batch, row, column, line.image_offset + i * size);
    }
  }
}

GuardedArray::GuardedArray(std::string name, const Layout& layout, const Values& initial, bool is_output)
    : name_(std::move(name)), layout_(layout), memory_(allocation_bytes(layout)) {
  const std::int64_t size = bytes_of(layout.type);
  std::multimap<std::int64_t, Line> by_address;
  for (std::int64_t batch = 0; batch < distinct(layout.batch, layout.stride); ++batch) {
    for (std::int64_t index = 0; index < distinct(layout.lines(), layout.ld); ++index) {
      const std::int64_t start = guard + layout.offset + (batch * layout.stride + index * layout.ld) * size;
      by_address.emplace(start, Line{batch, index, 0});
    }
  }

  windows_.push_back({0, 0, 2 * guard});
  for (auto& [start, line] : by_address) {
    const Window last = windows_.back();
    if (start > last.device_offset + last.bytes + 16 * guard) {
      windows_.push_back({start - guard, last.image_offset + last.bytes, 0});
    }
    Window& window = windows_.back();
    window.bytes = start + layout.line_length() * size + guard - window.device_offset;
    line.image_offset = window.image_offset + start - window.device_offset;
    lines_.push_back(line);
  }

  initial_.assign(windows_.back().image_offset + windows_.back().bytes, is_output ? fence_byte : nan_byte);
  if (initial) {
    for_each_element([&](std::int64_t batch, std::int64_t row, std::int64_t column, std::int64_t at) {
      encode(layout.type, initial(batch, row, column), &initial_[at]);
    });
  } else {
    for (const Line& line : lines_)
      std::fill_n(&initial_[line.image_offset], layout.line_length() * size, nan_byte);
  }
  reset();
}

void GuardedArray::reset() const {
  for (const Window& window : windows_) {
    memory_.upload(window.device_offset, &initial_[window.image_offset], window.bytes);
  }
}

GuardedArray::Image GuardedArray::download() const {
  Image now(initial_.size());
  for (const Window& window : windows_) {
    memory_.download(window.device_offset, &now[window.image_offset], window.bytes);
  }
  return now;
}

std::string GuardedArray::compare_bytes(const Image& now) const {
  if (std::memcmp(now.data(), initial_.data(), now.size()) == 0) return {};
  const std::int64_t at = std::mismatch(now.begin(), now.end(), initial_.begin()).first - now.begin();
  const Window& window = *std::find_if(windows_.begin(), windows_.end(), [&](const Window& each) {
    return at < each.image_offset + each.bytes;
  });
  const std::int64_t byte = window.device_offset + at - window.image_offset - guard - layout_.offset;
  return "byte " + std::to_string(byte) + " of " + name_ + " was written, and should not be";
}

std::string GuardedArray::find_change() const { return compare_bytes(download()); }

std::string GuardedArray::find_fault(const Values& expected, double absolute, double relative,
                                     bool digests_one_column, std::uint64_t& digest) const {
  Image now = download();
  std::string fault;
  for_each_element([&](std::int64_t batch, std::int64_t row, std::int64_t column, std::int64_t at) {
    const Number found = decode(layout_.type, &now[at]);
    for (const double part : {found.real, found.imaginary}) {
      if (digests_one_column && (batch > 0 || column > 0)) break;
      // Adding zero makes -0 and +0 one value.
      digest = (std::rotl(digest, 23) ^ std::bit_cast<std::uint64_t>(part + 0.0)) * 0x9E3779B97F4A7C15;
    }
    if (!expected || !fault.empty()) return;
    const Number right = rounded(layout_.type, expected(batch, row, column));
    if (is_close(found.real, right.real, absolute, relative) &&
        is_close(found.imaginary, right.imaginary, absolute, relative)) {
      return;
    }
    fault = name_ + "[" + std::to_string(batch) + "](" + std::to_string(row) + ", " + std::to_string(column) +
            ") is " + std::to_string(found.real) + ", not " + std::to_string(right.real);
  });
  if (!fault.empty()) return fault;

  const std::int64_t line_bytes = layout_.line_length() * bytes_of(layout_.type);
  for (const Line& line : lines_)
    std::copy_n(&initial_[line.image_offset], line_bytes, &now[line.image_offset]);
  return compare_bytes(now);
}

GuardedWorkspace::GuardedWorkspace(std::int64_t bytes) : bytes_(bytes), memory_(guard + bytes + guard) {
  const std::vector<std::byte> fence(guard, fence_byte);
  for (const std::int64_t offset : {std::int64_t{0}, guard + bytes})
    memory_.upload(offset, fence.data(), guard);
  memory_.upload(guard, fence.data(), std::min(bytes, guard));
}

bool GuardedWorkspace::was_used() const {
  std::vector<std::byte> start(std::min(bytes_, guard));
  memory_.download(guard, start.data(), std::ssize(start));
  return std::ranges::count(start, fence_byte) != std::ssize(start);
}

std::string GuardedWorkspace::find_change() const {
  std::vector<std::byte> fence(guard);
  for (const std::int64_t offset : {std::int64_t{0}, guard + bytes_}) {
    memory_.download(offset, fence.data(), guard);
    if (std::count(fence.begin(), fence.end(), fence_byte) != guard) return "the workspace was overrun";
  }
  return {};
}

}  // namespace tunable::host
