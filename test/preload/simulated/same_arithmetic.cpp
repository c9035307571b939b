// A plan is as precise as the call, treats NaN as Default does, and is known to be safe at its size.
#include "test/preload/support/testing.hpp"

namespace tunable::test {
namespace {

const std::string gaussian =
    "Algorithm id=33 tile=11 stages=0 cluster=0 custom=0 splitk=1 reduction=0 swizzle=0 inner=0";

// D spans over 2^31 elements, nearly all of them padding.
const std::string huge = "m=61 n=40 k=16 ldd=60000001 entry=GemmEx";

}  // namespace

TEST_CASE("an algorithm that declares three real products is neither searched nor loaded") {
  const Workplace place;
  const std::string problem = aligned + GENERATE(" type=c32", " type=c64");
  Host host(place, {{"FAKE_TRACE", "trace"}});
  CHECK(host.gemm(problem).verdict() == "measured");
  CHECK(lines_with(place.read("trace"), " id=33 ").empty());

  place.write("old.csv", host.file_with(problem, gaussian));
  Host strict(place, {{"TUNABLE_FILENAME", "old.csv"}, {"TUNABLE_REQUIRE_TUNED", "1"}});
  CHECK(field(strict.gemm(problem).launch, "default") == 1);
  REQUIRE(strict.warnings().size() == 1);
  CHECK_CONTAINS(strict.warnings()[0], gaussian);
  CHECK_CONTAINS(strict.warnings()[0], "less precise");
}

TEST_CASE("the precise reference catches weaker arithmetic that no flag declares") {
  const auto [problem, effect] =
      GENERATE(table<std::string, std::string>({{"type=c32", "gaussian"},
                                                {"type=c64 op=CN", "gaussian"},
                                                {"type=fp32 batch=2", "narrow_inputs"},
                                                {"type=fp64 order=row", "narrow_inputs"}}));
  INFO(problem);
  const Workplace place;
  Host host(place, {{"FAKE_RULES", "id=21&swizzle=1:time=0.1," + effect}, {"TUNABLE_LOG_LEVEL", "1"}});
  CHECK(field(host.gemm(aligned + " " + problem).launch, "swizzle") == 0);
  CHECK_CONTAINS(host.finish().err, "precise reference");
}

TEST_CASE("a plan that treats NaN in a ReLU otherwise than Default is refused") {
  const std::string problem = GENERATE(as<std::string>(), aligned, "m=64 n=1 k=48", "m=1 n=1 k=48") +
                              std::string(" epilogue=relu_bias");
  const std::string rules =
      "all:time=1;id=21&swizzle=1:time=0.1;" + std::string(GENERATE("id=21&swizzle=1", "swizzle=0"));
  const std::string numerics = GENERATE("same", "bitwise");
  INFO(problem << " " << rules << " " << numerics);
  const Workplace place;
  Host host(place,
            {{"FAKE_RULES", rules + ":hide_nan"}, {"TUNABLE_NUMERICS", numerics}, {"TUNABLE_RESTAGE", "0"}});
  CHECK(field(host.gemm(problem).launch, "swizzle") == 0);
}

TEST_CASE("a plan that leaves outputs unwritten is not mended, even where Default is wrong") {
  const Workplace place;
  Host host(place, {{"FAKE_RULES", "default:drop_k;other&swizzle=1:time=0.1,quarter"},
                    {"FAKE_BUILT_IN_US", "5"},
                    {"TUNABLE_DENY", "kind=Direct,kind=Buffered"}});
  const std::string problem = "type=c32 m=1 n=64 k=64 c=apart";
  CHECK(kind_of(host.gemm(problem).kernel) == "Algorithm");
}

TEST_CASE("stored plans are checked for NaN before they run") {
  Workplace place;
  const std::string problem = ragged + " epilogue=relu_bias";
  const Product tuned = Host(place).gemm(problem);
  REQUIRE(is_composite(tuned.kernel));
  CHECK(Host(place, {{"TUNABLE_TUNING", "0"}}).gemm(problem).kernel == tuned.kernel);

  place.environment["FAKE_RULES"] = "id=66:hide_nan";
  Host host(place, {{"TUNABLE_TUNING", "0"}});
  CHECK(field(host.gemm(problem).launch, "default") == 1);
  REQUIRE(!host.warnings().empty());
  CHECK_CONTAINS(host.warnings()[0], tuned.kernel);
  CHECK_CONTAINS(host.warnings()[0], "NaN");
}

TEST_CASE("a sum of millions of terms is tuned") {
  const Workplace place;
  Host host(place, {{"FAKE_ARITHMETIC", "0"}, {"TUNABLE_SEARCH", "heuristic"}});
  host.ask("prepare job type=fp32 m=1 n=1 k=2100001");
  CHECK(host.observe("launch job").reason == "winner");
}

TEST_CASE("terms that are dropped from a single sum can't hide by cancelling") {
  const Workplace place;
  Host host(
      place,
      {{"FAKE_RULES", "id=21&swizzle=1:drop_k"}, {"TUNABLE_SEARCH", "heuristic"}, {"TUNABLE_RESTAGE", "0"}});
  for (int k = 201; k < 300; k += 2)
    CHECK(field(host.gemm("type=bf16 m=1 n=1 k=" + std::to_string(k)).launch, "swizzle") == 0);
}

TEST_CASE("the edge of a huge output is staged, so that no kernel faults on it") {
  const Workplace place;
  Host host(place, {{"FAKE_RULES", "m<61:fault_if_huge"}});
  host.force(huge, "Restaged m=peel n=keep k=keep");
  CHECK(host.gemm(huge).reason == "winner");
}

TEST_CASE("no unverified plan gives a kernel a huge product") {
  const Workplace place;
  Host host(place, {{"FAKE_RULES", "id=66:fault_if_huge"}, {"TUNABLE_TUNING", "0"}});
  const std::string problem = "m=61 n=40 k=16 ldb=60000000 entry=GemmEx";
  host.force(problem, padded_plan);
  CHECK(field(host.gemm(problem).launch, "default") == 1);
  REQUIRE(host.warnings().size() == 1);
  CHECK_CONTAINS(host.warnings()[0], "never verified");

  Host tuner(place, {{"FAKE_RULES", "id=66:fault_if_huge"},
                     {"FAKE_ARITHMETIC", "0"},
                     {"TUNABLE_TUNING_MEMORY_LIMIT", "64GiB"}});
  tuner.ask("prepare job m=61 n=2 k=16 ldb=1100000000 entry=GemmEx");
  CHECK(tuner.observe("launch job").status == 0);
  tuner.ask("sync");
  CHECK(place.rows().size() == 1);
}

}  // namespace tunable::test
