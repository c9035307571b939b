#include "shim/device/stream_spread.hpp"

#include "shim/device/capture.hpp"

namespace tunable {

bool StreamSpread::note_change(CUstream stream) {
  constexpr int telling_in_a_capture = 2, telling_eagerly = 6;
  const bool is_a_third = before_.exchange(latest_.exchange(stream)) != stream;
  const std::uint64_t capture = capture_of(driver_, stream).value_or(Capture{}).id;
  if (capture_.exchange(capture) != capture) {
    eager_changes_ = captured_changes_ = 0;
    before_ = stream;
    return false;
  }
  if (!is_a_third) return false;
  const bool tells =
      capture != 0 ? ++captured_changes_ >= telling_in_a_capture : ++eager_changes_ >= telling_eagerly;
  return tells && !is_seen_.exchange(true);
}

}  // namespace tunable
