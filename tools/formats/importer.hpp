#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "tools/formats/input.hpp"
#include "tools/formats/problems.hpp"

namespace tunable {

// Thrown while one row is read, with the cause.
struct UnusableRow : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A row that is well formed, but names what the shim or cuBLAS can't run.
struct UnsupportedRow : UnusableRow {
  using UnusableRow::UnusableRow;
};

// Passes an importer's problems on, and keeps the count of the rows that gave none.
class Tally {
 public:
  Tally(Reading& reading, const ProblemVisitor& visit, const Assumptions& assumptions)
      : reading_(reading), visit_(visit), assumptions_(assumptions) {}

  // Throws UnusableRow if the signature has a defect.
  void take(const Problem& problem);
  // Another reading of the row that was taken last, which must have no defect.
  void take_too(const Problem& problem) const { visit_(problem); }
  void skip(std::uint64_t line, std::string_view cause, std::uint64_t rows = 1);

  // Each is told once, however often the file gives cause.
  void note(const std::string& text);
  void note_overlong(std::uint64_t lines);

  // Takes the problem that `read` returns, or counts the UnusableRow that it throws.
  template <typename Read>
  void take_or_skip(std::uint64_t line, const Read& read) {
    try {
      take(read());
    } catch (const UnusableRow& unusable) {
      skip(line, unusable.what());
    }
  }

  // Gives up on the file. Line 0 stands for the whole of it.
  [[noreturn]] void refuse(std::uint64_t line, std::string_view cause) const;

  Reading& reading() { return reading_; }
  const Assumptions& assumptions() const { return assumptions_; }

 private:
  Reading& reading_;
  const ProblemVisitor& visit_;
  const Assumptions& assumptions_;
};

// A format. To add one, define its Importer in a source of its own, and list it below.
struct Importer {
  std::string_view format;
  bool (*recognises)(const Input& input);
  void (*read)(Input& input, Tally& tally);
};

extern const Importer xla_binary_importer, xla_text_importer, cublaslt_log_importer, results_importer,
    untuned_importer, pytorch_importer, tensorplay_importer, rocm_log_importer, cutlass_importer,
    fastertransformer_importer, table_importer;

// In the order in which they are asked.
inline constexpr const Importer* importers[] = {
    &xla_binary_importer, &xla_text_importer,          &cublaslt_log_importer, &results_importer,
    &untuned_importer,    &pytorch_importer,           &tensorplay_importer,   &rocm_log_importer,
    &cutlass_importer,    &fastertransformer_importer, &table_importer,
};

}  // namespace tunable
