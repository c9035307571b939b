// Whether the shim may make the caller wait, once start-up is over. Times are milliseconds on any one clock.
#pragma once

namespace tunable {

// Quiet times save nothing up, so that no burst of requests pays for them.
class Account {
 public:
  static constexpr double slice_ms = 10;

  bool has_a_slice(double now_ms, double share) const { return share > 0 && now_ms >= paid_off_at_ms_; }

  void charge(double spent_ms, double now_ms, double share) {
    if (share > 0) paid_off_at_ms_ = now_ms + spent_ms * (1 / share - 1);
  }

 private:
  double paid_off_at_ms_ = 0;
};

}  // namespace tunable
