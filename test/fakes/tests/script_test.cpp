// A test of the shim proves something only if the fakes really misbehave when told to, and notice misuse.
#include <csignal>

#include "test/catch.hpp"
#include "test/preload/runner/folder.hpp"
#include "test/preload/runner/process.hpp"
#include "test/preload/runner/text.hpp"

using namespace tunable::test;

namespace {

Finished host(std::vector<std::string> commands, const Environment& environment = {}) {
  commands.insert(commands.begin(), built("test/bin/gemm_host"));
  return run({commands, "", environment, {}, {built("test/fakes")}});
}

bool is_right(const Finished& finished) { return contains(finished.out, R"("fault":"")"); }

std::string after(const std::string& text, const std::string& start) {
  const std::size_t at = text.find(start);
  REQUIRE(at != std::string::npos);
  return split(text.substr(at + start.size()), '"').at(0);
}

double microseconds(const std::string& problem, const Environment& environment = {}) {
  return std::stod(after(host({"gemm " + problem}, environment).out, " us="));
}

std::string bits(const std::string& problem) { return after(host({"gemm " + problem}).out, R"("bits":")"); }

}  // namespace

TEST_CASE("Each fault spoils the launches that its selector names, and no others") {
  const std::string fault =
      GENERATE("quarter", "ignore_alpha", "overrun", "drop_k", "write_padding", "crash");
  const Environment rules{{"FAKE_RULES", "other&id=66&custom>=1:" + fault}};
  const std::string problem = "gemm alpha=2 beta=1 workspace=1024 ld=72";
  INFO(fault);
  CHECK(is_right(host({problem + " suggestion=0"}, rules)));
  CHECK(is_right(host({problem + " suggestion=1"})));
  CHECK_FALSE(is_right(host({problem + " suggestion=1"}, rules)));
}

TEST_CASE("A mistake in the script stops the program") {
  const auto [name, value] = GENERATE(table<std::string, std::string>({{"FAKE_RULES", "all:qarter"},
                                                                       {"FAKE_RULES", "tiles=3:crash"},
                                                                       {"FAKE_NOISE", "x"},
                                                                       {"FAKE_SMS", "1"}}));
  const Finished finished = host({"gemm"}, {{name, value}});
  CHECK(finished.signal == SIGABRT);
  CHECK(contains(finished.err, name + "=" + value));
}

TEST_CASE("The cost model leaves gains to find, unless times are equal") {
  const double first = microseconds("");
  CHECK(microseconds("suggestion=1") == Approx(0.8 * first).epsilon(0.01));
  CHECK(microseconds("m=63") == Approx(4 * first).epsilon(0.01));
  CHECK(microseconds("k=4096 suggestion=3") < 0.7 * microseconds("k=4096"));
  CHECK(microseconds("m=63 suggestion=1", {{"FAKE_TIMES", "equal"}}) == Approx(first).epsilon(0.01));
}

TEST_CASE("Splitting K changes the bits, and other settings don't") {
  const std::string problem = "type=fp32 data=random k=4096 suggestion=";
  CHECK(bits(problem + "2") == bits(problem + "0"));
  CHECK(bits(problem + "3") != bits(problem + "0"));
}

TEST_CASE("Allocating during a capture is a misuse, as far as the capture's mode reaches") {
  const auto [mode, thread, is_legal] =
      GENERATE(table<std::string, std::string, bool>({{"global", "", false},
                                                      {"global", "on other ", false},
                                                      {"thread_local", "", false},
                                                      {"thread_local", "on other ", true},
                                                      {"relaxed", "", true}}));
  const Finished finished =
      host({"stream main", "begin_capture s mode=" + mode, thread + "prepare job", "end_capture s graph"});
  INFO(mode << ": " << finished.describe());
  CHECK(contains(finished.err, "fake: misuse") == !is_legal);
  CHECK(contains(finished.out, "cuStreamEndCapture: CUDA error 901") == !is_legal);
}

TEST_CASE("A launch past the end of an operand is a misuse") {
  CHECK(contains(host({"gemm type=bf16 entry=Dgemm m=256 k=256"}).err, "not inside a live allocation"));
}
