#include "shim/base/errand.hpp"

#include <atomic>
#include <future>
#include <thread>

#include "test/catch.hpp"

using namespace tunable;
using namespace std::chrono_literals;

TEST_CASE("an errand works only while it is waited for, and its clock stands still in between") {
  std::atomic<int> steps{0};
  Errand::Clock::duration took{};
  Errand errand([&] {
    const auto began = Errand::now();
    for (; steps < 3; ++steps) {
      if (Errand::slice_is_over()) Errand::pause();
    }
    took = Errand::now() - began;
  });
  const auto began = Errand::Clock::now();
  CHECK(errand.run(0ms) == Errand::Result::paused);
  std::this_thread::sleep_for(300ms);
  CHECK(steps == 0);
  CHECK(errand.run() == Errand::Result::done);
  CHECK(took + 250ms < Errand::Clock::now() - began);
  CHECK(steps == 3);
}

TEST_CASE("what an errand throws reaches its caller") {
  CHECK_THROWS_WITH(Errand([] { throw std::runtime_error("no"); }).run(), "no");
}

TEST_CASE("the caller stops waiting for a load that never ends, and the errand ends once that does") {
  const auto release = std::make_shared<std::promise<void>>();
  const auto has_stopped = std::make_shared<std::promise<bool>>();
  Errand errand(
      [=] {
        {
          const Errand::Load load;
          release->get_future().wait();
        }
        try {
          Errand::stop_if_unwanted();
          has_stopped->set_value(false);
        } catch (const std::runtime_error&) {
          has_stopped->set_value(true);
        }
      },
      50ms);
  CHECK(errand.run() == Errand::Result::stuck);
  CHECK(errand.is_running());
  release->set_value();
  CHECK(has_stopped->get_future().get());
}
