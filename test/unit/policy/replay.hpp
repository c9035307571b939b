// Plays a job's calls to the policy, on a simulated clock and with simulated measurements.
#pragma once

#include <deque>
#include <unordered_map>

#include "shim/policy/account.hpp"
#include "shim/policy/ledger.hpp"

namespace tunable::test {

class Replay {
 public:
  static constexpr double share = 0.02, tuning_ms = 80, class_ms = 25;

  // What one request came to.
  struct Request {
    double waited_ms = 0;
    int calls = 0, served = 0;  // The second by a winner or by a measured class.
  };

  void call(const Signature& signature, double gap_us, bool is_captured = false, bool is_solvers = false);
  Request end_request() { return std::exchange(request_, {}); }
  double now_ms() const { return now_ms_; }

 private:
  struct Entry {
    Standing standing;
    std::uint64_t again_at = 1;
    bool has_winner = false, is_served = false;
  };

  void decide(const Signature& signature, Entry& entry, Placement& placement, bool is_captured);
  void wait(double ms);
  void store(const Signature& signature, std::optional<Sizes> varying);

  std::deque<Winner> rows_;
  Ledger ledger_{{"NVIDIA H100 80GB HBM3", 90, 132, 130100, {1980, 3352}}};
  Account account_;
  std::unordered_map<Signature, Entry, SignatureHash> entries_;
  Request request_;
  double now_ms_ = 0, sliced_ms_ = 0;
};

}  // namespace tunable::test
