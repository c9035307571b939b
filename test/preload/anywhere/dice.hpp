// Seeded random problems and plans, as the test host and the results file spell them.
#pragma once

#include <random>
#include <tuple>
#include <utility>

#include "test/preload/support/testing.hpp"

namespace tunable::test {

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  // Some sorts of problem leave their mark on those that follow. These dice have none.
  Dice fresh() { return Dice(engine_()); }

  int below(int count) { return static_cast<int>(engine_() % count); }
  std::string one_of(const std::vector<std::string>& choices) {
    return choices[below(static_cast<int>(choices.size()))];
  }

  std::string any_problem() {
    const std::string op = is_thin_ || only_type_ == "c32"
                               ? one_of({"NN", "NT", "TN", "TT", "CN", "NC", "CC"})
                               : one_of({"NN", "NT", "TN", "TT"});
    const int m = size(), n = size(),
              k = has_long_k_ || (is_thin_ && below(4) == 0) ? 300 + below(300) : size(),
              batch = below(3) == 0 ? 2 + below(3) : 1;
    const bool is_classic = below(3) == 0, by_rows = !is_classic && below(4) == 0;
    const int bytes = choose_type();
    add("op", op);
    add("m", m), add("n", n), add("k", k), add("batch", batch);
    lay_out("a", (op[0] == 'N') != by_rows ? std::pair(m, k) : std::pair(k, m), bytes, batch);
    lay_out("b", (op[1] == 'N') != by_rows ? std::pair(k, n) : std::pair(n, k), bytes, batch);
    const auto output = by_rows ? std::pair(n, m) : std::pair(m, n);
    lay_out("d", output, bytes, batch);
    add("alpha", one_of({"1", "-1", "2"}));
    add("beta", one_of({"0", "0", "1", "-2"}));
    if (below(4) == 0) add("pointer_mode", "device");
    if (by_rows) add("order", "row");
    if (is_classic) {
      add("entry", batch > 1 ? "GemmStridedBatchedEx" : "GemmEx");
    } else {
      add("suggestion", -1);
      // cuBLAS 13.1's own choice faults if C's lines are better aligned than D's, so these never are.
      if (below(3) == 0) add("c", "apart"), lay_out("c", output, bytes, batch, 1);
      if (!by_rows && bytes < 8) add_epilogue(bytes);
    }
    return std::exchange(words_, {});
  }

  std::string any_problem(const std::string& type) {
    only_type_ = type;
    return any_problem();
  }

  // Only D's columns are misaligned.
  std::string interleavable_problem() {
    const int bytes = choose_type(), m = 160 + below(200);
    add("m", m), add("n", 64 + below(100)), add("k", 8 + 8 * below(12));
    add("ldd", (m + below(8)) | 1);
    add("suggestion", -1);
    if (bytes < 8) add_epilogue(bytes);
    return std::exchange(words_, {});
  }

  // Sizes from 1, in any type that the built-in kernels take.
  std::string thin_problem(bool has_long_k = false) {
    is_thin_ = true;
    has_long_k_ = has_long_k;
    return any_problem();
  }

  // A thin batch as arrays of pointers, or a GEMV of any form.
  std::string unstrided_problem() {
    is_thin_ = true;
    const bool is_gemv = below(3) != 0, has_pointers = !is_gemv || below(3) == 0;
    const auto [letter, type, bytes] = gemv_types[below(std::size(gemv_types))];
    const std::string op = one_of({"N", "T", "C"}) + (is_gemv ? one_of({"N", "T"}) : one_of({"N", "T", "C"}));
    const int m = size(), n = is_gemv ? 1 : size(), k = below(4) == 0 ? 300 + below(300) : size();
    const int batch = has_pointers || bytes == 2 || below(2) == 0 ? 1 + below(40) : 1;
    const std::string form = has_pointers ? "Batched" : batch > 1 || bytes == 2 ? "StridedBatched" : "";
    add("entry", is_gemv ? letter + ("gemv" + form) : "GemmBatchedEx");
    add("type", type), add("op", op), add("m", m), add("n", n), add("k", k), add("batch", batch);
    // cuBLAS demands aligned pointers in an array unless k is odd, and faults without them.
    aligns_matrices_ = has_pointers && k % 2 == 0;
    lay_out("a", op[0] == 'N' ? std::pair(m, k) : std::pair(k, m), bytes, batch);
    lay_out("b", op[1] == 'N' ? std::pair(k, n) : std::pair(n, k), bytes, batch);
    lay_out("d", {m, n}, bytes, batch);
    add("alpha", one_of({"1", "-1", "2"})), add("beta", one_of({"0", "1", "-2"}));
    if (below(4) == 0) add("pointer_mode", "device");
    return std::exchange(words_, {});
  }

  std::string integer_problem() {
    const std::string op = one_of({"NN", "NT", "TT"});
    const int m = 4 + 4 * below(50), n = 4 + 4 * below(50), k = 4 + 4 * below(50);
    add("type", "int8"), add("op", op), add("m", m), add("n", n), add("k", k), add("batch", 1 + below(3));
    add("beta", one_of({"0", "1"})), add("suggestion", -1);
    return std::exchange(words_, {});
  }

  // B is A.
  std::string symmetric_problem(const std::vector<std::string>& types = {}, const std::string& beta = "0") {
    is_thin_ = types.empty();
    if (!is_thin_) only_type_ = one_of(types);
    const int bytes = choose_type(), m = 128 + below(2) * below(60), k = size(),
              batch = below(3) == 0 ? 2 : 1;
    const bool by_rows = below(4) == 0, is_transposed = below(2) == 0;
    add("b_is_a", 1), add("op", is_transposed ? "TN" : "NT"), add("m", m), add("n", m), add("k", k);
    add("batch", batch), add("alpha", one_of({"1", "-1", "2"})), add("beta", beta);
    lay_out("a", is_transposed != by_rows ? std::pair(k, m) : std::pair(m, k), bytes, batch);
    lay_out("d", {m, m}, bytes, batch);
    add(by_rows ? "order" : "entry", by_rows ? "row suggestion=-1" : "GemmStridedBatchedEx");
    return std::exchange(words_, {});
  }

  // For the kernel that computes a 16-bit triangle: every line is aligned, and C isn't symmetric.
  std::string gram_problem() {
    const int m = 128 + 8 * below(40), k = 1 + below(300);
    const bool is_transposed = below(2) == 0;
    add("type", one_of({"bf16", "fp16"})), add("b_is_a", 1), add("op", is_transposed ? "TN" : "NT");
    add("m", m), add("n", m), add("k", k), add("batch", below(4) == 0 ? 2 : 1), add("suggestion", -1);
    add("lda", ((is_transposed ? k : m) + 7) / 8 * 8 + 8 * below(2)), add("ldd", m + 8 * below(2));
    add("alpha", one_of({"1", "-1", "2"})), add("beta", one_of({"0", "1", "-2"}));
    if (below(3) == 0) add("c", "apart");
    if (below(4) == 0) add("pointer_mode", "device");
    if (below(3) == 0) add("sm_target", 2 + 2 * below(2));
    return std::exchange(words_, {});
  }

  // A SYRK or a HERK of any form.
  std::string rank_update() {
    const std::string entry =
        one_of({"Ssyrk", "Dsyrk", "Csyrk", "Zsyrk", "Cherk", "Zherk", "CsyrkEx", "CherkEx"});
    const auto [letter, type, bytes] = gemv_types[2 + std::string_view("SDCZ").find(entry[0])];
    const std::string turned = contains(entry, "herk") ? "C" : "T";
    const int m = below(4) == 0 ? 128 + below(40) : 1 + below(40), k = 1 + below(below(3) == 0 ? 600 : 60);
    const bool is_transposed = below(2) == 0;
    add("entry", entry + one_of({"", "_64"})), add("type", type), add("uplo", one_of({"lower", "upper"}));
    add("op", is_transposed ? turned + "N" : "N" + turned), add("m", m), add("n", m), add("k", k);
    lay_out("a", is_transposed ? std::pair(k, m) : std::pair(m, k), bytes, 1);
    lay_out("d", {m, m}, bytes, 1);
    add("alpha", one_of({"1", "-1", "2"})), add("beta", one_of({"0", "1", "-2"}));
    if (below(4) == 0) add("pointer_mode", "device");
    return std::exchange(words_, {});
  }

  std::string gathered_plan() {
    return plan_of(
        "Gathered",
        {{"rows", {"16", "16", "32"}}, {"columns", {"16", "16", "32"}}, {"parts", {"1", "1", "3", "20"}}});
  }

  std::string direct_plan() {
    std::string plan = "Direct outputs=" + one_of({"1x1", "1x4", "4x4"});
    plan += " lanes=" + one_of({"1", "1", "2", "8", "32", "64", "256"});
    return plan + " parts=" + one_of({"1", "1", "3", "20", "300"});
  }

  std::string buffered_plan(const std::vector<std::string>& tiles) {
    return plan_of("Buffered", {{"outputs", tiles},
                                {"rows", {"3", "16", "24", "32"}},
                                {"columns", {"5", "16", "32"}},
                                {"matrices", {"1", "1", "2", "4"}},
                                {"depth", {"7", "16", "32", "64"}},
                                {"parts", {"1", "1", "1", "3"}}});
  }

  std::string skinny_plan() {
    return plan_of("Skinny", {{"rows_of", {"a", "b"}},
                              {"rows", {"8", "40", "64", "72", "128"}},
                              {"columns", {"8", "16", "32", "64", "128"}},
                              {"parts", {"1", "1", "2", "3", "8"}},
                              {"depth", {"1", "2", "3"}},
                              {"buffers", {"1", "2", "3"}}});
  }

  std::string streamed_plan(bool is_smallest) {
    const std::vector<std::string> few_rows{"1", "5", "8"}, any_rows{"3", "9", "16"}, few_loads{"2", "4"},
        any_loads{"2", "4", "6", "8"};
    return plan_of("Streamed", {{"rows_of", {"a", "b"}},
                                {"rows", is_smallest ? few_rows : any_rows},
                                {"columns", {"8", is_smallest ? "8" : "16"}},
                                {"warps", {is_smallest ? "2" : "8", "9", "16"}},
                                {"loads", is_smallest ? any_loads : few_loads}});
  }

  std::string wide_plan() {
    return plan_of("Wide", {{"columns", {"128", "192", "256"}}, {"sharers", {"1", "2"}}});
  }

  std::string emulated_plan() {
    return plan_of(
        "Emulated",
        {{"rows_of", {"a", "b"}}, {"panel", {"0", "1", "2", "99"}}, {"parts", {"1", "1", "2", "3"}}});
  }

  std::string precise_plan() {
    const auto tile = [](int rows, int columns) {
      return "Precise rows=" + std::to_string(rows) + " columns=" + std::to_string(columns);
    };
    return plan_of(
        one_of({tile(128, 128), tile(96, 96), tile(64, 64), tile(64, 64), tile(32, 32), tile(32, 32),
                tile(96, 128), tile(64, 128), tile(128, 64), tile(32, 128), tile(128, 32), tile(96, 64)}),
        {{"parts", {"1", "1", "1", "2", "5"}}});
  }

  std::string mending() {
    return plan_of("Mended", {{"alpha_on", {"sums", "a", "b"}}, {"in_rest", {"sums", "a", "b"}}});
  }

  // What the library's fastest kernels take: 16-bit types, with all lines aligned.
  std::string aligned_problem() {
    add("type", one_of({"bf16", "fp16"})), add("op", one_of({"NN", "NT", "TN", "TT"}));
    for (const char* size : {"m", "n", "k"}) add(size, 8 + 8 * below(16));
    add("ld", 128 + 8 * below(3)), add("batch", 1 + below(2)), add("beta", one_of({"0", "1"}));
    add("epilogue", one_of({"none", "bias", "relu_bias"}));
    return std::exchange(words_, {});
  }

  // Small and complex.
  std::string complex_problem() {
    only_type_ = one_of({"c32", "c64"});
    return thin_problem();
  }

  // For the kernels that load through TMA: the inputs' lines are aligned, and D's may not be.
  std::string fed_problem(const std::vector<std::string>& types, const std::vector<std::string>& ops,
                          int longest_side, int k_unit = 1) {
    const std::string type = one_of(types);
    const bool is_fp8 = type.starts_with("e"), is_half = type.ends_with("16");
    const std::string op = is_half ? one_of(ops) : "TN";
    const int bytes = is_half ? 2 : is_fp8 ? 1 : 4, unit = 16 / bytes, side_unit = is_fp8 ? 16 : 1;
    const auto side = [&] {
      return side_unit * (1 + below((below(2) == 0 ? 40 : longest_side) / side_unit));
    };
    const int m = side(), n = side(), batch = !is_fp8 && below(4) == 0 ? 2 + below(2) : 1;
    const int k = below(2) == 0
                      ? 128 * (1 + below(4))
                      : std::max(k_unit, side_unit) * (1 + below(400 / std::max(k_unit, side_unit)));
    add("type", type == "tf32" ? "fp32 compute=tf32" : type), add("op", op);
    add("m", m), add("n", n), add("k", k), add("batch", batch), add("suggestion", -1);
    const bool is_wide = type != "tf32" && longest_side < 300 && below(4) == 0;
    if (is_wide) add("out", "fp32");
    for (const auto& [name, width, lines] : {std::tuple("a", op[0] == 'N' ? m : k, op[0] == 'N' ? k : m),
                                             {"b", op[1] == 'N' ? k : n, op[1] == 'N' ? n : k}}) {
      const int ld = (width + unit - 1) / unit * unit + unit * below(2);
      add(std::string("ld") + name, ld), add(std::string("offset_") + name, 16 * below(3));
      if (batch > 1) add(std::string("stride_") + name, below(5) == 0 ? 0 : ld * lines + unit * below(2));
    }
    if (is_fp8) add("scales", one_of({"none", "scalar", "vector"}));
    if (!is_fp8) lay_out("d", {m, n}, is_wide ? 4 : bytes, batch);
    add("alpha", one_of({"1", "1", "-1", "2"})), add("beta", one_of({"0", "0", "1", "-2"}));
    if (!is_fp8 && below(4) == 0) add("pointer_mode", "device");
    if (!is_fp8 && !is_wide) add_epilogue(bytes);
    return std::exchange(words_, {});
  }

  // fp32 or complex64, over several tiles.
  std::string emulable_problem() {
    only_type_ = one_of({"fp32", "fp32", "c32"});
    is_thin_ = false;
    longest_ = below(3) == 0 ? 300 : 130;
    return any_problem();
  }

  // One of these for each parameter, as in {"rows", {"8", "64"}}.
  std::string plan_of(std::string kind,
                      const std::vector<std::pair<std::string, std::vector<std::string>>>& choices) {
    for (const auto& [name, values] : choices) kind += " " + name + "=" + one_of(values);
    return kind;
  }

  // A batch that shares A, whose columns follow each other, alternate, or do neither.
  std::pair<std::string, std::string> foldable_problem_and_plan() {
    is_thin_ = below(4) == 0;  // For the complex types.
    const int bytes = choose_type(), m = size(), n = 1 + below(5), k = size(), batch = 2 + below(9),
              layout = below(3);
    add("op", one_of({"NN", "TN"})), add("m", m), add("n", n), add("k", k), add("batch", batch),
        add("stride_a", 0);
    for (const auto& [name, width] : {std::pair("b", k), std::pair("d", m)}) {
      const int line = width + below(2) * below(9);
      add(std::string("ld") + name, layout == 1 ? line * batch : line);
      add(std::string("stride_") + name, layout == 1 ? line : line * n + (layout == 2 ? 8 : 0));
    }
    add("beta", one_of({"0", "-2"})), add("suggestion", -1);
    if (bytes < 8) add_epilogue(bytes);
    const bool swaps = n > 1 && (layout == 2 || below(3) == 0);
    return {std::exchange(words_, {}), swaps ? "Folded batch=swapped" : "Folded batch=merged"};
  }

  std::string restaging() {
    std::string plan = "Restaged m=" + one_of({"keep", "pad", "peel"});
    plan += " n=" + one_of({"keep", "pad", "peel"});
    plan += " k=" + one_of({"keep", "pad"});
    if (below(3) == 0) plan += " panel_m=" + std::to_string(24 + 8 * below(8));
    if (below(3) == 0) plan += " panel_n=" + std::to_string(24 + 8 * below(8));
    return below(3) == 0 ? plan + " panel_batch=" + std::to_string(1 + below(2)) : plan;
  }

 private:
  struct GemvType {
    const char *letters, *type;
    int bytes;
  };
  static constexpr GemvType gemv_types[] = {{"HSH", "fp16", 2}, {"TST", "bf16", 2}, {"S", "fp32", 4},
                                            {"D", "fp64", 8},   {"C", "c32", 8},    {"Z", "c64", 16}};

  void add(const std::string& name, const std::string& value) { words_ += " " + name + "=" + value; }
  void add(const std::string& name, int value) { add(name, std::to_string(value)); }
  int size() {
    if (is_thin_) return 1 + below(below(2) == 0 ? 5 : 24);
    return below(4) == 0 ? 8 + 8 * below(12) : 8 + below(longest_);
  }

  int choose_type() {
    const std::string type = !only_type_.empty()         ? only_type_
                             : is_thin_ && below(3) == 0 ? one_of({"c64", "c32"})
                                                         : one_of({"bf16", "fp16", "fp32", "tf32", "fp64"});
    add("type", type == "tf32" ? "fp32 compute=tf32" : type);
    if (type.starts_with("c")) return type == "c64" ? 16 : 8;
    return type == "fp64" ? 8 : type.ends_with("32") ? 4 : 2;
  }

  void lay_out(const std::string& name, std::pair<int, int> width_and_lines, int bytes, int batch,
               int odd = 0) {
    const int ld = (width_and_lines.first + below(2) * below(9)) | odd;
    add("ld" + name, ld);
    if (aligns_matrices_) return add("stride_" + name, (ld * width_and_lines.second + 7) / 8 * 8);
    if (below(3) == 0) add("offset_" + name, bytes * below(8));
    if (batch == 1) return;
    add("stride_" + name,
        name < "c" && below(5) == 0 ? 0 : ld * width_and_lines.second + below(2) * below(9));
  }

  void add_epilogue(int bytes) {
    const std::string epilogue = is_thin_
                                     ? one_of({"none", "bias"})
                                     : one_of({"none", "none", "bias", "relu", "relu_bias", "gelu_bias"});
    add("epilogue", epilogue);
    if (contains(epilogue, "bias") && below(3) == 0) add("offset_bias", bytes * below(8));
  }

  std::mt19937 engine_;
  std::string words_, only_type_;
  int longest_ = 130;
  bool is_thin_ = false, has_long_k_ = false, aligns_matrices_ = false;
};

}  // namespace tunable::test
