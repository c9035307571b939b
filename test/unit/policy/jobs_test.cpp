// The policy over whole jobs. Their calls are written out from the models' sizes, not recorded.
#include <random>

#include "shim/problem/geometry.hpp"
#include "test/catch.hpp"
#include "test/unit/policy/replay.hpp"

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

}  // namespace

TEST_CASE(
    "an embedding server waits for no more than a slice after its fourth request, and knows most of its "
    "sizes") {
  std::mt19937 random(GENERATE(1, 2, 3));
  Replay job;
  Tally tally;
  for (int request = 0; request < 5000; ++request) {
    const auto tokens = static_cast<std::int64_t>((1 + random() % 8) * (8 + random() % 249));
    for (int layer = 0; layer < 12; ++layer) {
      for (int projection = 0; projection < 4; ++projection) job.call(linear(768, tokens, 768), 60);
      job.call(linear(3072, tokens, 768), 60);
      job.call(linear(768, tokens, 3072), 60);
    }
    if (const Replay::Request done = job.end_request(); request >= 4) tally.add(done);
  }
  CHECK(tally.longest_ms <= Account::slice_ms);
  CHECK(tally.waited_ms <= Replay::share * job.now_ms());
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
  std::mt19937 random(1);
  Replay job;
  Tally tally;
  for (int step = 0; step < 200; ++step) {
    for (int expert = 0; expert < 64; ++expert) {
      const auto tokens = static_cast<std::int64_t>(284 + random() % 200);
      for (const Signature& product :
           {linear(1408, tokens, 2048), linear(1408, tokens, 2048), linear(2048, tokens, 1408)})
        job.call(product, 25);
    }
    if (const Replay::Request done = job.end_request(); step >= 1) tally.add(done);
  }
  CHECK(tally.waited_ms == 0);
  CHECK(tally.served == tally.calls);
}

TEST_CASE("a solver's factorisations never wait") {
  Replay job;
  for (int factorisation = 0; factorisation < 100; ++factorisation) {
    for (std::int64_t left = 2936; left > 0; left -= 64) job.call(linear(left, left, 64), 200, false, true);
  }
  CHECK(job.end_request().waited_ms == 0);
}

TEST_CASE("a server captures a plan for each of 35 sizes, and its eager prefills don't stall") {
  std::vector<std::int64_t> sizes{1, 2, 4};
  for (std::int64_t size = 8; size <= 256; size += 8) sizes.push_back(size);
  if (GENERATE(false, true)) std::ranges::reverse(sizes);
  Replay job;
  const auto forward = [&](std::int64_t tokens, bool is_captured) {
    for (const auto& [outputs, inputs] :
         {std::pair(4608, 3584), {3584, 3584}, {37888, 3584}, {3584, 18944}, {152064, 3584}})
      job.call(linear(outputs, tokens, inputs), 40, is_captured);
    return job.end_request();
  };
  double starting_ms = 0;
  for (const std::int64_t size : sizes) {
    starting_ms += forward(size, false).waited_ms;
    const Replay::Request captured = forward(size, true);
    CHECK(captured.served == captured.calls);
  }
  CHECK(starting_ms < 35 * 5 * Replay::tuning_ms / 4);
  std::mt19937 random(1);
  for (int prefill = 0; prefill < 200; ++prefill)
    REQUIRE(forward(static_cast<std::int64_t>(600 + random() % 3000), false).waited_ms <= Account::slice_ms);
}
