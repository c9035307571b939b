#include "test/hosts/element.hpp"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

namespace tunable::host {
namespace {

template <typename Value>
void put(Value value, std::byte* to) {
  std::memcpy(to, &value, sizeof value);
}

template <typename Value>
Value get(const std::byte* from) {
  Value value;
  std::memcpy(static_cast<void*>(&value), from, sizeof value);
  return value;
}

}  // namespace

void encode(DataType type, Number value, std::byte* to) {
  const auto single = static_cast<float>(value.real);
  // clang-format off
  switch (type) {
    case DataType::bf16: return put(__nv_bfloat16(single), to);
    case DataType::f16: return put(__half(single), to);
    case DataType::e4m3: return put(__nv_fp8_e4m3(single), to);
    case DataType::e5m2: return put(__nv_fp8_e5m2(single), to);
    case DataType::f32: return put(single, to);
    case DataType::f64: return put(value.real, to);
    case DataType::i8: return put(static_cast<std::int8_t>(std::clamp(std::lrint(single), -128L, 127L)), to);
    case DataType::i32: return put(static_cast<std::int32_t>(std::lrint(value.real)), to);
    case DataType::c32: return put(std::array{single, static_cast<float>(value.imaginary)}, to);
    case DataType::c64: return put(value, to);
    case DataType::unset: return;
  }
  // clang-format on
}

Number decode(DataType type, const std::byte* from) {
  // clang-format off
  switch (type) {
    case DataType::bf16: return {static_cast<float>(get<__nv_bfloat16>(from))};
    case DataType::f16: return {static_cast<float>(get<__half>(from))};
    case DataType::e4m3: return {static_cast<float>(get<__nv_fp8_e4m3>(from))};
    case DataType::e5m2: return {static_cast<float>(get<__nv_fp8_e5m2>(from))};
    case DataType::f32: return {get<float>(from)};
    case DataType::f64: return {get<double>(from)};
    case DataType::i8: return {static_cast<double>(get<std::int8_t>(from))};
    case DataType::i32: return {static_cast<double>(get<std::int32_t>(from))};
    case DataType::c32: return {get<float>(from), get<float>(from + sizeof(float))};
    case DataType::c64: return get<Number>(from);
    case DataType::unset: break;
  }
  // clang-format on
  return {};
}

}  // namespace tunable::host
