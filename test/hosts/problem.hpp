#pragma once

#include <cstdint>
#include <string>

#include "shim/problem/signature.hpp"
#include "test/hosts/guarded_array.hpp"
#include "test/hosts/words.hpp"

namespace tunable::host {

enum class Data : std::uint8_t {
  integers,  // Small and sparse enough for every type to hold the result exactly.
  ones,
  fine,    // Exact in fp32, but not in TF32.
  random,  // The order of summation shows in the last bits.
};

// A mistake to make in the call.
enum class Mistake : std::uint8_t {
  none,
  short_lda,
  wrong_k,
  bad_operation,
  bad_types,
  null_alpha,
  wrong_b,
  wrong_c,
  wrong_batch,
  planar
};

// One call, as README.md spells it.
struct Problem {
  explicit Problem(Words& words);

  bool is_lt() const { return entry == "LtMatmul"; }
  bool is_herk() const { return entry.find("herk") != std::string::npos; }
  bool leaves_alone(std::int64_t row, std::int64_t column) const {
    return row != column && uplo == (row < column ? Uplo::lower : Uplo::upper);
  }
  bool has(EpiloguePart part) const { return tunable::has(epilogue, part); }

  std::string entry, handle, stream;
  std::int64_t m, n, k, batch;
  cublasOperation_t trans_a, trans_b;
  Layout a, b, c, d, bias, aux;
  ComputeType compute;
  DataType scale_type;
  double alpha, beta;
  PointerMode pointer_mode;
  bool in_place, null_c, b_is_a;
  Uplo uplo;

  Epilogue epilogue;
  bool names_bias_type;
  bool scales, vector_scales, amax, fast_accumulation;

  std::int64_t workspace;  // Bytes; -1 leaves a classic handle its own pool.
  std::int64_t offered;    // The workspace that the heuristic is told of.
  bool asks_for_stream;
  std::int64_t suggestion;                   // The index of the heuristic's choice to name; -1 for none.
  std::int64_t reductions, implementations;  // The preference's masks; -1: not set.
  std::int64_t math_mode, sm_target;

  Data data;
  std::uint64_t seed;
  double tolerance;  // Of random data; 0: one that any type meets.
  bool digests_one_column;
  Mistake mistake;
};

}  // namespace tunable::host
