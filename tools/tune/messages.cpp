#include "tools/tune/messages.hpp"

#include "shim/model/format.hpp"
#include "shim/model/plan_text.hpp"
#include "shim/model/text.hpp"

namespace tunable::offline {
namespace {

template <typename... Values>
Message words(const Values&... values) {
  return {format("{}", values)...};
}

// Reads the words after the first, in order.
template <typename... Values>
void read_words(const Message& message, Values&... values) {
  std::size_t place = 0;
  const auto read = [&]<typename Value>(Value& value) {
    if constexpr (std::is_same_v<Value, std::string>) {
      value = message.at(++place);
    } else {
      value = static_cast<Value>(parse_decimal(message.at(++place)).value_or(0));
    }
  };
  (read(values), ...);
}

constexpr std::size_t words_before_times = 8;

}  // namespace

Message message_of(const GpuDescription& gpu) {
  const Platform& platform = gpu.device.platform;
  return words("gpu", gpu.device.ordinal, platform.gpu, platform.capability, platform.multiprocessors,
               platform.cublas_lt, gpu.pci_bus_id, gpu.driver);
}

GpuDescription gpu_of(const Message& message) {
  GpuDescription gpu;
  Platform& platform = gpu.device.platform;
  read_words(message, gpu.device.ordinal, platform.gpu, platform.capability, platform.multiprocessors,
             platform.cublas_lt, gpu.pci_bus_id, gpu.driver);
  return gpu;
}

Message message_of(const Candidate& candidate) {
  const Needs& needs = candidate.needs;
  Message message = words("candidate", to_text(candidate.plan), static_cast<int>(candidate.failure),
                          candidate.fault, needs.workspace, needs.staging, needs.waves, needs.launches);
  for (const double time_us : candidate.times_us) message.push_back(format("{}", time_us));
  return message;
}

Candidate candidate_of(const Message& message) {
  Candidate candidate;
  Needs& needs = candidate.needs;
  std::string plan;
  int failure = 0;
  read_words(message, plan, failure, candidate.fault, needs.workspace, needs.staging, needs.waves,
             needs.launches);
  candidate.plan = plan_of(plan);
  candidate.failure = static_cast<Candidate::Failure>(failure);
  for (std::size_t place = words_before_times; place < message.size(); ++place) {
    candidate.times_us.push_back(parse_decimal(message[place]).value_or(0));
  }
  return candidate;
}

Plan plan_of(const std::string& text) { return parse_plan(text).value.value(); }

}  // namespace tunable::offline
