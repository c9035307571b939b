#include "test/hosts/problem.hpp"

#include <algorithm>

namespace tunable::host {
namespace {

template <typename Table, typename Type>
Type read_type(Words& words, const std::string& name, const Table& table, Type otherwise) {
  const std::string spelling = words.text(name, "");
  for (const auto& row : table) {
    if (row.name == spelling) return row.type;
  }
  if (!spelling.empty()) throw std::invalid_argument("unknown type: " + spelling);
  return otherwise;
}

cublasOperation_t operation(char letter) {
  const std::size_t index = std::string_view("NTC").find(letter);
  if (index == std::string_view::npos) throw std::invalid_argument("op takes two of N, T and C");
  return static_cast<cublasOperation_t>(index);
}

// `like` has the sizes, and the defaults of the rest.
Layout read_layout(Words& words, const std::string& name, Layout like, bool transposed = false) {
  if (transposed) std::swap(like.rows, like.columns);
  like.type = read_type(words, "type_" + name, data_types, like.type);
  like.row_major = words.text("order_" + name, like.row_major ? "row" : "column") == "row";
  like.ld =
      words.integer("ld" + name, like.ld != 0 ? like.ld : std::max<std::int64_t>(like.line_length(), 1));
  like.stride = words.integer("stride_" + name, like.stride != 0 ? like.stride : like.ld * like.lines());
  like.offset = words.integer("offset_" + name, like.offset);
  return like;
}

void read_matrices(Words& words, Problem& p) {
  const DataType in = read_type(words, "type", data_types, DataType::bf16);
  const DataType out = read_type(words, "out", data_types,
                                 is_fp8(in)       ? DataType::bf16
                                 : is_integer(in) ? DataType::i32
                                                  : in);
  const bool row_major = words.choice<bool>("order", {{"column", false}, {"row", true}});
  const std::int64_t ld = words.integer("ld", 0);
  p.a = read_layout(words, "a", {in, p.m, p.k, ld, p.batch, 0, row_major}, p.trans_a != CUBLAS_OP_N);
  p.b = read_layout(words, "b", {in, p.k, p.n, ld, p.batch, 0, row_major}, p.trans_b != CUBLAS_OP_N);
  p.uplo = words.choice<Uplo>("uplo", {{"full", Uplo::full}, {"lower", Uplo::lower}, {"upper", Uplo::upper}});
  p.b_is_a = words.integer("b_is_a", p.uplo != Uplo::full) != 0;
  if (p.b_is_a) p.b = p.a;
  p.d = read_layout(words, "d", {out, p.m, p.n, ld, p.batch, 0, row_major});
  p.c = p.d;
  if (is_fp8(out)) p.c.type = DataType::bf16;
  const std::string c = words.text("c", is_fp8(out) ? "apart" : "d");
  p.in_place = c == "d";
  p.null_c = c == "null";
  if (c == "apart") p.c = read_layout(words, "c", p.c);

  const bool is_double = in == DataType::f64 || in == DataType::c64;
  p.compute = read_type(words, "compute", compute_types,
                        is_double        ? ComputeType::f64
                        : is_integer(in) ? ComputeType::i32
                                         : ComputeType::f32);
  p.scale_type = read_type(words, "scale_type", data_types,
                           is_complex(in) && !p.is_herk() ? in : info(p.compute).accumulator);
}

void read_epilogue(Words& words, Problem& p) {
#define CHOICE(name) {#name, Epilogue::name}
  p.epilogue = words.choice<Epilogue>(
      "epilogue",
      {CHOICE(none), CHOICE(relu), CHOICE(bias), CHOICE(relu_bias), CHOICE(gelu), CHOICE(gelu_bias),
       CHOICE(relu_aux), CHOICE(relu_aux_bias), CHOICE(drelu), CHOICE(drelu_bgrad), CHOICE(gelu_aux),
       CHOICE(gelu_aux_bias), CHOICE(dgelu), CHOICE(dgelu_bgrad), CHOICE(bgrad_a), CHOICE(bgrad_b)});
#undef CHOICE
  const DataType usual = is_fp8(p.a.type) && p.c.type != DataType::f16 ? DataType::bf16 : p.d.type;
  p.bias = read_layout(words, "bias", {usual, p.has(EpiloguePart::bgrad_b) ? p.n : p.m, 1, 0, p.batch});
  p.names_bias_type = p.bias.type != usual;
  if (!writes_bias(p.epilogue)) p.bias.stride = words.integer("own_biases", 0) * p.bias.stride;

  // ReLU's aux is a bit mask whose lines are multiples of 128 bits; here it is a matrix of bytes.
  const bool is_mask = p.has(EpiloguePart::relu) || p.has(EpiloguePart::drelu);
  p.aux = read_layout(words, "aux",
                      is_mask ? Layout{DataType::i8, (p.m + 127) / 128 * 16, p.n, 0, p.batch}
                              : Layout{p.d.type, p.m, p.n, (p.m + 7) / 8 * 8, p.batch});

  const std::string scales = words.text("scales", "none");
  p.scales = scales != "none";
  p.vector_scales = scales == "vector";
  p.amax = words.integer("amax", 0) != 0;
  p.fast_accumulation = words.integer("fast_accumulation", 0) != 0;
}

}  // namespace

Problem::Problem(Words& words) {
  entry = words.text("entry", "LtMatmul");
  handle = words.text("handle", "main");
  stream = words.text("stream", "main");
  m = words.integer("m", 64);
  n = words.integer("n", 32);
  k = words.integer("k", 48);
  batch = words.integer("batch", 1);
  const std::string op = words.text("op", "TN");
  trans_a = operation(op.at(0));
  trans_b = operation(op.at(1));
  read_matrices(words, *this);
  read_epilogue(words, *this);

  alpha = words.real("alpha", 1);
  beta = words.real("beta", 0);
#define CHOICE(name) {#name, PointerMode::name}
  pointer_mode = words.choice<PointerMode>(
      "pointer_mode", {CHOICE(host), CHOICE(device), CHOICE(device_vector), CHOICE(alpha_vector_beta_zero),
                       CHOICE(alpha_vector_beta_host)});
#undef CHOICE

  workspace = words.integer("workspace", is_lt() ? mib : -1);
  offered = words.integer("offered", workspace);
  asks_for_stream = words.integer("for_stream", 0) != 0;
  suggestion = words.integer("suggestion", 0);
  reductions = words.integer("reductions", -1);
  implementations = words.integer("implementations", -1);
  math_mode = words.integer("math_mode", CUBLAS_DEFAULT_MATH);
  sm_target = words.integer("sm_target", 0);

  data = words.choice<Data>(
      "data",
      {{"integers", Data::integers}, {"ones", Data::ones}, {"fine", Data::fine}, {"random", Data::random}});
  seed = words.integer("seed", 1);
  digests_one_column = words.choice<bool>("bits_of", {{"all", false}, {"first_column", true}});
  tolerance = words.real("tolerance", 0);
#define CHOICE(name) {#name, Mistake::name}
  mistake = words.choice<Mistake>(
      "mistake", {CHOICE(none), CHOICE(short_lda), CHOICE(wrong_k), CHOICE(bad_operation), CHOICE(bad_types),
                  CHOICE(null_alpha), CHOICE(wrong_b), CHOICE(wrong_c), CHOICE(wrong_batch), CHOICE(planar)});
#undef CHOICE
  words.expect_end();
}

}  // namespace tunable::host
