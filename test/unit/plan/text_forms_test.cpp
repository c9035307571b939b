#include <set>

#include "shim/base/text.hpp"
#include "shim/plan/plan_text.hpp"
#include "test/catch.hpp"
#include "test/unit/support/random_values.hpp"

using namespace tunable;
using testing::RandomValues;

namespace {

std::string retyped(std::string_view op, std::string_view params) {
  const auto parsed = parse_signature(op, params);
  return parsed ? to_text(*parsed.value) : parsed.error;
}

}  // namespace

TEST_CASE("every signature survives its text, in which nothing needs quoting") {
  RandomValues random(1);
  std::set<std::size_t> varied;
  const Signature first = random.signature();
  for (int i = 0; i < 5000; ++i) {
    const Signature signature = random.signature();
    const std::string params = params_text(signature);
    INFO(to_text(signature));
    REQUIRE(params.find_first_of(",;\"'.|\t") == std::string::npos);
    REQUIRE(parse_signature(op_text(signature), params).value == signature);
    REQUIRE(parse_signature(to_upper(op_text(signature)), to_upper(params)).value == signature);
    for (std::size_t byte = 0; byte < sizeof signature; ++byte) {
      if (reinterpret_cast<const char*>(&signature)[byte] != reinterpret_cast<const char*>(&first)[byte]) {
        varied.insert(byte / sizeof(std::int64_t));
      }
    }
  }
  // A member added to Signature must be added to the generator too.
  CHECK(varied.size() == sizeof(Signature) / sizeof(std::int64_t));
}

TEST_CASE("plain signatures read plainly") {
  Signature signature =
      tight_signature(DataType::bf16, Transpose::transposed, Transpose::none, 4096, 8, 1024);
  CHECK(to_text(signature) == "Gemm_bf16_TN,m=4096 n=8 k=1024 lda=1024 ldb=1024 ldc=4096 ldd=4096");
  signature = tight_signature(DataType::f32, Transpose::none, Transpose::transposed, 5, 6, 7, 3);
  signature.compute = ComputeType::tf32;
  signature.epilogue = Epilogue::bias;
  signature.side_alignment[Side::bias] = 16;
  CHECK(to_text(signature) == "Gemm_tf32_NT,m=5 n=6 k=7 batch=3 lda=5 ldb=6 ldc=5 ldd=5 epilogue=bias");
}

TEST_CASE("typed signatures become canonical") {
  const std::string plain = "Gemm_fp16_TN,m=8 n=16 k=32 lda=32 ldb=32 ldc=8 ldd=8";
  CHECK(retyped("Gemm_fp16_TN", "m=8 n=16 k=32") == plain);
  CHECK(retyped(" gemm_FP16_cn ", "  K=32\tn=16\xC2\xA0m=8 ") == plain);
  CHECK(retyped("Gemm_fp16_TN", "m=8 n=16 k=32 batch=1 stride_a=256 stride_d=7 beta=0") == plain);
  CHECK(retyped("Gemm_fp16_TN", "m=8 n=16 k=32 bias_type=fp32 align_bias=4 aux_ld=8 own_id=3") == plain);
  CHECK(retyped("Gemm_fp16_TN", "m=8 n=16 k=32 ldc=24") ==
        "Gemm_fp16_TN,m=8 n=16 k=32 lda=32 ldb=32 ldc=24 ldd=24");
  CHECK(retyped("Gemm_fp32_NN", "m=1 n=1 k=1 compute=tf32") == retyped("Gemm_tf32_NN", "m=1 n=1 k=1"));
  CHECK(parse_signature("Gemm_fp64_NT", "m=3 n=4 k=5 batch=6").value ==
        tight_signature(DataType::f64, Transpose::none, Transpose::transposed, 3, 4, 5, 6));
}

TEST_CASE("a bad signature is refused with its cause") {
  CHECK(retyped("Gemm_fp17_NN", "m=1 n=1 k=1") == "'Gemm_fp17_NN' isn't an op such as Gemm_bf16_TN");
  const std::pair<const char*, const char*> cases[] = {
      {"m=8 n=8", "k is missing"},
      {"m=8 n=8 k=8 m=9", "m is given twice"},
      {"m=8 n=8 k=8 colour=red", "'colour' isn't a parameter"},
      {"m=8x n=8 k=8", "m is '8x', which isn't a whole number in its range"},
      {"m=8 n=8 k=8 align_a=272", "align_a is '272', which isn't a whole number in its range"},
      {"m=8 n=8 k=8 in_place=2", "in_place is '2', which isn't one of: 0 1"},
      {"m=8 n=8 k=8 lda=7", "a leading dimension is smaller than its matrix"},
      {"m=0 n=8 k=8", "a size is not positive or is too large"},
      {"m=9223372036854775807 n=9223372036854775807 k=8 batch=2", "a size is not positive or is too large"},
  };
  for (const auto& [params, cause] : cases) CHECK(retyped("Gemm_fp16_NN", params) == cause);
}

TEST_CASE("every plan survives its text") {
  RandomValues random(2);
  for (int i = 0; i < 2000; ++i) {
    const Plan plan = random.plan();
    INFO(to_text(plan));
    REQUIRE(parse_plan(to_text(plan)).value == plan);
  }
  CHECK(to_text(Plan::of({66, 10, 35, 4, 1})) ==
        "Algorithm id=66 tile=10 stages=35 cluster=4 custom=1 splitk=1 reduction=0 swizzle=0 inner=0");
}

TEST_CASE("a bad plan is refused with its cause") {
  const std::pair<const char*, const char*> cases[] = {
      {"Algorithm id=66 tile=10", "stages is missing"},
      {"Algorithm id=66 tile=65546", "tile is '65546', not a whole number from 0 to 65535"},
      {"Algorithm id=66 id=67", "'id' is unknown here or given twice"},
      {"Default id=1", "'id' is unknown here or given twice"},
      {"Restaged m=pad n=keep k=peel", "k can't be peeled"},
      {"Restaged m=pad n=keep", "k must be keep, pad or peel"},
      {"Restaged m=pad n=keep k=keep panel_m=-8",
       "panel_m is '-8', not a whole number from 0 to 1099511627776"},
      {"Interleaved grain=12", "grain must be a power of two"},
  };
  for (const auto& [text, cause] : cases)
    CHECK(parse_plan(text).error == std::string("in the plan, ") + cause);
  CHECK(parse_plan("Fast").error.starts_with("'Fast' isn't a kind of plan"));
}

TEST_CASE("numbers and sizes are read whole or not at all") {
  CHECK(parse_decimal("0.0138") == 0.0138);
  CHECK(parse_decimal("1.38E-02") == 0.0138);
  CHECK(parse_decimal("-.5e+1") == -5.0);
  for (const char* bad : {"", ".", "1.2.3", "1e", "e5", "inf", "nan", "1e999", "1 "})
    CHECK(!parse_decimal(bad));
  CHECK(parse_size("64 mib") == 64 * mib);
  CHECK(parse_size("1.5GiB") == 1536 * mib);
  for (const char* bad : {"", "-1", "1.5", "MiB", "64MB", "9999999999999GiB"}) CHECK(!parse_size(bad));
  CHECK(size_text(1536 * mib) == "1536MiB");
  CHECK(excerpt("a\x1b[2J") == "'a\\x1b[2J'");
}
