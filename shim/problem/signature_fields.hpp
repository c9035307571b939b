#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "shim/problem/signature.hpp"

// The vocabulary of the `params` column. Names and defaults are part of the file format: files leave out
// what has its default, so neither may ever change.
namespace tunable {

constexpr std::size_t most_signature_fields = 128;

struct FieldWord {
  std::string_view name;
  std::int64_t value;
};

struct SignatureField {
  std::string_view name;
  std::size_t offset;  // Within a Signature.
  std::size_t bytes;
  bool is_signed;
  std::span<const FieldWord> words;  // Empty for a number. A value is written as the first that has it.

  std::int64_t get(const Signature& signature) const;
  void set(Signature& signature, std::int64_t value) const;
  bool can_hold(std::int64_t value) const;
};

// In the order in which they are written. The op column holds A's type and the transpositions.
std::span<const SignatureField> signature_fields();

// A field whose default follows from other fields. All others default to their value in a fresh Signature.
struct DerivedField {
  std::size_t index;  // Into signature_fields().
  std::int64_t (*usual)(const Signature& signature);
};

// Each depends only on those before it, and on fields that aren't derived.
std::span<const DerivedField> derived_fields();

}  // namespace tunable
