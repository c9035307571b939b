#include "tools/formats/hlo_shape.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "tools/formats/spelling.hpp"

namespace tunable {
namespace {

// XLA names a complex type by the bits of both parts.
constexpr Spelling<DataType> element_types[] = {
    {"bf16", DataType::bf16},     {"f16", DataType::f16},     {"f32", DataType::f32}, {"f64", DataType::f64},
    {"f8e4m3fn", DataType::e4m3}, {"f8e5m2", DataType::e5m2}, {"s8", DataType::i8},   {"s32", DataType::i32},
    {"c64", DataType::c32},       {"c128", DataType::c64}};

constexpr std::int64_t most_elements = std::int64_t{1} << 50;

std::vector<std::int64_t> numbers_in(std::string_view list) {
  std::vector<std::int64_t> numbers;
  while (!list.empty()) {
    const std::optional<std::int64_t> number = parse_integer(trim(take_until(list, ',')));
    if (!number || *number < 0) throw UnusableRow("a shape can't be read");
    numbers.push_back(*number);
  }
  return numbers;
}

bool contains(const Axes& axes, std::int64_t axis) { return std::ranges::find(axes, axis) != axes.end(); }

}  // namespace

std::int64_t HloShape::elements() const {
  std::int64_t product = 1;
  for (const std::int64_t size : sizes) {
    if (__builtin_mul_overflow(product, size, &product) || product > most_elements) {
      throw UnusableRow("an array is too large");
    }
  }
  return product;
}

Axes HloShape::other_axes(const Axes& first, const Axes& second) const {
  Axes others;
  for (std::int64_t axis = 0; axis < std::ssize(sizes); ++axis) {
    if (!contains(first, axis) && !contains(second, axis)) others.push_back(axis);
  }
  return others;
}

std::vector<HloShape> shapes_in(std::string_view text) {
  std::vector<HloShape> shapes;
  while (text.find('[') != std::string_view::npos) {
    HloShape shape;
    shape.type = take_until(text, '[');
    shape.type.remove_prefix(shape.type.find_last_of(" (,/") + 1);
    shape.sizes = numbers_in(take_until(text, ']'));
    Axes row_major(shape.sizes.size());
    std::iota(row_major.rbegin(), row_major.rend(), 0);
    shape.minor_to_major = row_major;
    if (text.starts_with('{')) {
      std::string_view layout = take_until(text, '}').substr(1);
      shape.minor_to_major = numbers_in(take_until(layout, ':'));
    }
    if (!std::ranges::is_permutation(shape.minor_to_major, row_major)) {
      throw UnusableRow("a layout doesn't suit its shape");
    }
    shapes.push_back(shape);
  }
  return shapes;
}

DataType element_type(const HloShape& shape) { return meaning_of(element_types, shape.type, "type"); }

void HloMatrix::transpose() {
  std::swap(rows, columns);
  layout.order = layout.order == Order::row ? Order::column : Order::row;
}

HloMatrix matrix_of(const HloShape& shape, const Axes& batch, const Axes& rows, const Axes& columns) {
  enum Group : std::uint8_t { column_group, row_group, batch_group };
  if (shape.elements() == 0) throw UnusableRow("an array is empty");
  if (batch.size() + rows.size() + columns.size() != shape.sizes.size()) {
    throw UnusableRow("the dimension numbers don't suit the shapes");
  }

  std::vector<Group> order;  // From minor to major.
  std::array<std::int64_t, 3> size{1, 1, 1}, stride{};
  for (const std::int64_t axis : shape.minor_to_major) {
    const Group group = contains(batch, axis) ? batch_group : contains(rows, axis) ? row_group : column_group;
    if (order.empty() || order.back() != group) order.push_back(group);
    size[group] *= shape.sizes[axis];
  }
  for (const Group group : {column_group, row_group, batch_group}) {
    if (std::ranges::find(order, group) == order.end()) order.push_back(group);
  }
  if (order.size() != size.size() || order.front() == batch_group) {
    throw UnusableRow("an array isn't laid out as matrices");
  }
  std::int64_t step = 1;
  for (const Group group : order) stride[group] = std::exchange(step, step * size[group]);

  const bool row_major = order.front() == column_group;
  return {{.ld = stride[row_major ? row_group : column_group],
           .stride = size[batch_group] > 1 ? stride[batch_group] : 0,
           .type = element_type(shape),
           .order = row_major ? Order::row : Order::column},
          size[row_group],
          size[column_group],
          size[batch_group]};
}

}  // namespace tunable
