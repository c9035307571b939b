// The [Trace] lines of CUBLASLT_LOG_LEVEL=2. They leave out every attribute that has its default.
#include <utility>

#include "shim/problem/geometry.hpp"
#include "shim/problem/signature_text.hpp"
#include "tools/formats/cublaslt_words.hpp"
#include "tools/formats/framework_call.hpp"
#include "tools/formats/trace_fields.hpp"

namespace tunable {
namespace {

constexpr std::string_view library_mark = "][cublasLt][";
constexpr std::string_view trace_mark = "[Trace][cublasLt";

std::uint8_t alignment_of(std::int64_t address) { return address == 0 ? 0 : alignment_class(address); }

// The epilogue's types are printed as numbers, those of matrices as words.
DataType type_in(std::string_view text) {
  const std::optional<std::int64_t> number = parse_integer(text);
  if (number == -1) return DataType::unset;
  for (const Spelling<DataType>& row : cublaslt::types) {
    if (number == static_cast<std::int64_t>(row.value)) return row.value;
  }
  return meaning_of(cublaslt::types, text, "type");
}

struct Layout {
  Operand operand;
  std::int64_t rows, columns, batch;

  bool is(std::int64_t r, std::int64_t c, std::int64_t b) const {
    return rows == r && columns == c && batch == b;
  }
};

Layout layout_of(std::int64_t address, std::string_view text) {
  TraceFields fields(text);
  Layout layout{};
  layout.operand.type = type_in(fields.word("type"));
  layout.rows = fields.number("rows");
  layout.columns = fields.number("cols");
  layout.operand.ld = fields.number("ld");
  layout.operand.order = meaning_of(cublaslt::orders, fields.word("order", "ORDER_COL"), "order");
  layout.batch = fields.number("batchCount", 1);
  layout.operand.stride = fields.number("stridedBatchOffset", 0);
  layout.operand.alignment = alignment_of(address);
  fields.refuse_the_rest();
  return layout;
}

void read_descriptor(std::string_view text, Signature& signature) {
  using namespace cublaslt;
  TraceFields fields(text);
  signature.compute = meaning_of(computes, fields.word("computeType"), "compute type");
  signature.scale_type = type_in(fields.word("scaleType"));
  signature.trans_a = meaning_of(transpositions, fields.word("transa", "OP_N"), "transposition");
  signature.trans_b = meaning_of(transpositions, fields.word("transb", "OP_N"), "transposition");
  signature.pointer_mode = meaning_of(pointer_modes, fields.word("pointerMode", "MODE_HOST"), "pointer mode");
  signature.epilogue = meaning_of(epilogues, fields.word("epilogue", "EPILOGUE_DEFAULT"), "epilogue");
  signature.sm_target = static_cast<std::int32_t>(fields.number("smCountTarget", 0));
  signature.fast_accumulation = fields.number("fastAccumulationFlag", 0) != 0;
  signature.bias_type = type_in(fields.word("biasDataType", "-1"));
  signature.bias_stride = fields.number("biasBatchStride", 0);
  signature.aux_type = type_in(fields.word("epilogueAuxDataType", "-1"));
  signature.aux_ld = fields.number("epilogueAuxLd", 0);
  signature.aux_stride = fields.number("epilogueAuxBatchStride", 0);
  for (int side = 0; side < Side::count; ++side) {
    signature.side_alignment[side] = alignment_of(fields.number(sides[side].pointer, 0));
    if (sides[side].scale_mode.empty()) continue;
    signature.scale_mode[side] =
        meaning_of(scale_modes, fields.word(sides[side].scale_mode, "SCALAR_32F"), "scale mode");
  }
  if (const std::int64_t address = fields.number(misspelt_aux_amax, 0); address != 0) {
    signature.side_alignment[Side::aux_amax] = alignment_of(address);
  }
  fields.refuse_the_rest();
}

void read_matrices(TraceFields& fields, Signature& signature) {
  const std::int64_t c_address = fields.number("C");
  const std::int64_t d_address = fields.number("D");
  Layout a = layout_of(fields.number("A"), fields.word("Adesc"));
  Layout b = layout_of(fields.number("B"), fields.word("Bdesc"));
  const Layout c = layout_of(c_address, fields.word("Cdesc"));
  const Layout d = layout_of(d_address, fields.word("Ddesc"));
  if (signature.trans_a != Transpose::none) std::swap(a.rows, a.columns);
  if (signature.trans_b != Transpose::none) std::swap(b.rows, b.columns);

  const std::int64_t m = signature.m = d.rows, n = signature.n = d.columns, k = signature.k = a.columns;
  signature.batch = d.batch;
  if (!a.is(m, k, d.batch) || !b.is(k, n, d.batch) || !c.is(m, n, d.batch)) {
    throw UnusableRow("the sizes of the matrices don't agree");
  }
  signature.a = a.operand;
  signature.b = b.operand;
  signature.c = c.operand;
  signature.d = d.operand;
  signature.in_place = c_address == d_address;
}

// cuBLAS prints "?" for any beta but a host's zero, so only the pointer mode says where it lies.
void read_beta(std::string_view text, Signature& signature) {
  const PointerMode mode = signature.pointer_mode;
  if (mode == PointerMode::alpha_vector_beta_zero) {
    signature.beta = BetaClass::zero;
  } else if (mode == PointerMode::device || mode == PointerMode::device_vector) {
    signature.beta = BetaClass::unreadable;
  } else {
    const bool is_zero = text.find_first_not_of("0.,+-()ij") == std::string_view::npos;  // Real or complex.
    signature.beta = is_zero ? BetaClass::zero : BetaClass::nonzero;
  }
}

Problem problem_of(std::string_view arguments, bool is_classic) {
  TraceFields fields(arguments);
  Problem problem{.calls = 1};
  Signature& signature = problem.signature;
  read_descriptor(fields.word("computeDesc"), signature);
  read_matrices(fields, signature);
  const auto workspace = static_cast<std::uint64_t>(fields.number("workSpaceSizeInBytes"));
  read_beta(fields.word("beta"), signature);
  fields.word("outOfPlace");  // Without it, beta may have been cut short.
  // In a classic call, the workspace and the SM target are cuBLAS's doing, not the application's.
  if (is_classic) signature.sm_target = 0;
  signature.starved = !is_classic && (workspace < starved_below || fields.number("workSpace") == 0);
  normalise(signature);
  return problem;
}

// For a call with m = 1: the same product, with its row of D taken as a column.
std::optional<Signature> transposed(Signature call) {
  if (call.d.ld != 1 || call.trans_a == Transpose::conjugated || call.trans_b == Transpose::conjugated)
    return std::nullopt;
  const auto flipped = [](Transpose given) {
    return given == Transpose::none ? Transpose::transposed : Transpose::none;
  };
  std::swap(call.m, call.n);
  std::swap(call.a, call.b);
  call.trans_a = flipped(std::exchange(call.trans_b, flipped(call.trans_a)));
  return call;
}

// cuBLAS logs a GEMV as it does a GEMM with one row or column, so such a line may mean either.
void take_gemvs(const Signature& logged, Tally& tally) {
  if (logged.batch == 1 && bytes_of(logged.a.type) == 2) return;  // 16-bit GEMVs are all batched.
  for (std::optional<Signature> call : {logged.n == 1 ? std::optional(logged) : std::nullopt,
                                        logged.m == 1 ? transposed(logged) : std::nullopt}) {
    if (!call) continue;
    call->gemv = true;
    canonicalize(*call);
    if (!defect_of(*call).empty()) continue;
    tally.note("the log can't tell a GEMV from a GEMM with one row or column, so such a call gives both");
    tally.take_too({.signature = *call, .calls = 1});
  }
}

// Threads and processes that share a stream may leave several records on one line.
void read_records(const Line& line, Tally& tally) {
  for (std::size_t start = line.text.find(trace_mark); start != std::string_view::npos;) {
    const std::size_t from = start + trace_mark.size();
    start = line.text.find(trace_mark, from);
    std::string_view record = line.text.substr(from, start - from);
    const std::string_view function = take_until(record, ']');
    if (!function.ends_with("Matmul")) continue;
    try {
      const bool is_classic = function != "Matmul";
      const Problem problem = problem_of(record, is_classic);
      tally.take(problem);
      if (is_classic) take_gemvs(problem.signature, tally);
    } catch (const UnusableRow& unusable) {
      tally.skip(line.number, unusable.what());
    }
  }
}

bool recognises(const Input& input) {
  LineReader lines = input.head_lines();
  for (Line line; lines.next(line);) {
    if (line.text.find(library_mark) != std::string_view::npos) return true;
  }
  return false;
}

void read(Input& input, Tally& tally) {
  LineReader lines = input.lines(unlimited_size);
  std::uint64_t overlong = 0;
  bool has_begun = false;
  for (Line line; lines.next(line);) {
    // Whatever no other format claims is read as a log, and it may be endless.
    has_begun = has_begun || line.text.find(library_mark) != std::string_view::npos;
    if (!has_begun && lines.bytes_read() > largest_file) {
      tally.refuse(0, format("it has no known format, and no line of cuBLASLt's within the limit of {}",
                             size_text(largest_file)));
    }
    if (line.too_long) ++overlong;
    read_records(line, tally);
  }
  tally.note_overlong(overlong);
}

}  // namespace

const Importer cublaslt_log_importer{"cuBLASLt log", recognises, read};

}  // namespace tunable
