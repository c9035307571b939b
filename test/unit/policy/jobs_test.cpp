// The policy over whole jobs, most of which were recorded on an H100.
#include <random>
#include <span>
#include <sstream>

#include "shim/problem/geometry.hpp"
#include "shim/problem/signature_text.hpp"
#include "test/catch.hpp"
#include "test/unit/policy/replay.hpp"
#include "test/unit/support/gzipped.hpp"

using namespace tunable;
using test::Replay;

namespace {

Signature linear(std::int64_t outputs, std::int64_t tokens, std::int64_t inputs, std::int64_t batch = 1) {
  return tight_signature(DataType::bf16, Transpose::transposed, Transpose::none, outputs, tokens, inputs,
                         batch);
}

// The requests that follow start-up.
struct Tally {
  void add(const Replay::Request& request) {
    longest_ms = std::max(longest_ms, request.waited_ms);
    waited_ms += request.waited_ms;
    calls += request.calls;
    served += request.served;
  }

  double longest_ms = 0, waited_ms = 0, calls = 0, served = 0;
};

// A trace of tools/bench/record_trace.py, played from start to end.
struct Played {
  explicit Played(const std::string& name) {
    std::vector<Signature> signatures;
    const std::vector<std::string> lines = test::gzipped_lines("traces/" + name + ".trace.gz");
    REQUIRE(lines.size() > 1);
    for (const std::string& line : std::span(lines).subspan(1)) {
      if (line.starts_with("s ")) {
        const std::size_t comma = line.find(',');
        signatures.push_back(
            parse_signature(line.substr(2, comma - 2), line.substr(comma + 1)).value.value());
        continue;
      }
      double gap_us = 0;
      std::string number, mark;
      std::istringstream(line) >> gap_us >> number >> mark;
      if (number == "end") {
        requests.push_back(job.end_request());
      } else {
        job.call(signatures.at(std::stoul(number)), gap_us, mark == "c", lines[0].ends_with(" solver"));
      }
    }
  }

  Tally from(std::size_t first) const {
    Tally tally;
    for (const Replay::Request& request : std::span(requests).subspan(first)) tally.add(request);
    return tally;
  }

  Replay job;
  std::vector<Replay::Request> requests;
};

}  // namespace

TEST_CASE(
    "an embedding server waits for no more than a slice after five requests, and knows most of its sizes") {
  const Played server("embedding");
  const Tally tally = server.from(5);
  CHECK(tally.longest_ms <= Account::slice_ms);
  CHECK(tally.waited_ms <= Replay::share * server.job.now_ms());
  CHECK(tally.served > 0.75 * tally.calls);
}

TEST_CASE("attention over ever new lengths and batches stops waiting after ten requests") {
  std::mt19937 random(1);
  Replay job;
  Tally tally;
  for (int request = 0; request < 2000; ++request) {
    const auto length = static_cast<std::int64_t>(65 + random() % 400),
               heads = static_cast<std::int64_t>(12 * (1 + random() % 8));
    for (int layer = 0; layer < 12; ++layer) {
      job.call(linear(length, length, 64, heads), 150);
      job.call(linear(64, length, length, heads), 150);
    }
    if (const Replay::Request done = job.end_request(); request >= 10) tally.add(done);
  }
  CHECK(tally.longest_ms <= Account::slice_ms);
  CHECK(tally.waited_ms <= Replay::share * job.now_ms());
}

TEST_CASE("a loop over experts is done starting up within its first step") {
  const Tally tally = Played("moe").from(1);
  CHECK(tally.waited_ms == 0);
  CHECK(tally.served > 0.99 * tally.calls);
}

TEST_CASE("a solver's factorisations never wait") {
  const Tally tally = Played("solver").from(0);
  CHECK(tally.calls > 500);
  CHECK(tally.waited_ms == 0);
}

TEST_CASE("a server has a plan for each of 35 sizes that it captures, and its eager prefills don't stall") {
  constexpr std::size_t sizes = 35;
  const Played server("serving");
  const Tally all = server.from(0), prefills = server.from(sizes);
  CHECK(all.served - prefills.served == all.calls - prefills.calls);
  CHECK(all.waited_ms - prefills.waited_ms < sizes * 5 * Replay::tuning_ms / 4);
  CHECK(prefills.longest_ms <= Account::slice_ms);
}

TEST_CASE("a server that captures its smallest sizes first has a plan for each too") {
  std::vector<std::int64_t> sizes{1, 2, 4};
  for (std::int64_t size = 8; size <= 256; size += 8) sizes.push_back(size);
  Replay job;
  for (const std::int64_t tokens : sizes) {
    for (const bool is_captured : {false, true}) job.call(linear(4608, tokens, 3584), 40, is_captured);
    const Replay::Request request = job.end_request();
    CHECK(request.served == request.calls);
  }
}
