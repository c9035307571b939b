#pragma once

#include <cstdint>
#include <string>

#include "xla_autotuning.pb.h"

// What the XLA formats share. Only this library's sources include it.
namespace tunable {

void set_text(google::protobuf::Any& any, const std::string& text);

// XLA's `gemm` key is a place in the heuristic's list, which can't hold a plan. `other` can.
void set_result(xla::AutotuneResult& result, const std::string& kernel, double time_ms,
                std::int64_t workspace);

}  // namespace tunable
