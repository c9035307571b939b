#include "tools/formats/xla_messages.hpp"

#include <google/protobuf/util/time_util.h>
#include <google/protobuf/wrappers.pb.h>

#include <algorithm>
#include <cmath>

namespace tunable {

void set_text(google::protobuf::Any& any, const std::string& text) {
  google::protobuf::StringValue value;
  value.set_value(text);
  any.PackFrom(value);
}

void set_result(xla::AutotuneResult& result, const std::string& kernel, double time_ms,
                std::int64_t workspace) {
  constexpr double longest_ns = 1e18;
  result.mutable_other()->set_name(kernel);
  result.set_scratch_bytes(workspace);
  if (time_ms <= 0) return;
  const std::int64_t nanoseconds = std::llround(std::min(time_ms * 1e6, longest_ns));
  *result.mutable_run_time() = google::protobuf::util::TimeUtil::NanosecondsToDuration(nanoseconds);
}

}  // namespace tunable
