#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include "test/fakes/driver/machine.hpp"

namespace tunable::fake {
namespace {

constexpr std::pair<const char*, int Script::*> integers[] = {
    {"DEVICES", &Script::devices},
    {"CONTEXT_SM_COUNT", &Script::context_sm_count},
    {"DRIVER_VERSION", &Script::driver_version},
    {"LT_VERSION_12", &Script::lt_version_12},
    {"LT_VERSION_13", &Script::lt_version_13},
    {"FREE_MIB", &Script::free_mib},
    {"KERNEL_KIB", &Script::kernel_kib},
    {"GREEN_STREAMS", &Script::green_streams},
    {"CACHE_MIB", &Script::cache_mib},
    {"EXIT_MS", &Script::exit_ms},
    {"REFUSES_IMAGES", &Script::refuses_images},
    {"BUILT_IN_US", &Script::built_in_us},
    {"LOAD_WAITS", &Script::load_waits},
    {"DRIFT_PERIOD", &Script::drift_period},
    {"LAUNCH_BLOCKING", &Script::launch_blocking},
    {"LAUNCH_US", &Script::launch_us},
    {"CLOCK_MHZ", &Script::clock_mhz},
    {"BANDWIDTH", &Script::bandwidth},
    {"FP64_RATIO", &Script::fp64_ratio},
    {"SEED", &Script::seed},
    {"ARITHMETIC", &Script::arithmetic},
};
constexpr std::pair<const char*, double Script::*> fractions[] = {
    {"NOISE", &Script::noise},
    {"DRIFT", &Script::drift},
    {"DISTURB", &Script::disturb},
    {"BUILT_IN_ERROR", &Script::built_in_error}};
constexpr std::pair<const char*, std::vector<int> Script::*> lists[] = {
    {"SM_COUNT", &Script::sm_count}, {"COMPUTE_CAPABILITY", &Script::compute_capability}};
constexpr std::pair<const char*, std::string Script::*> paths[] = {{"TRACE", &Script::trace},
                                                                   {"REPORT", &Script::report}};

template <typename Member, std::size_t size>
Member find(const std::pair<const char*, Member> (&table)[size], const std::string& name) {
  for (const auto& [row_name, member] : table) {
    if (name == row_name) return member;
  }
  return nullptr;
}

std::vector<std::string> items(const std::string& value) {
  auto parts = split(value, ',');
  if (parts.empty()) throw std::invalid_argument("it needs a value");
  return parts;
}

void assign(Script& script, const std::string& name, const std::string& value) try {
  if (const auto integer = find(integers, name)) {
    script.*integer = static_cast<int>(parse_number(value));
    if (script.devices > max_devices) throw std::invalid_argument("too many devices");
  } else if (const auto fraction = find(fractions, name)) {
    script.*fraction = parse_number(value);
  } else if (const auto list = find(lists, name)) {
    (script.*list).clear();
    for (const auto& item : items(value)) (script.*list).push_back(static_cast<int>(parse_number(item)));
  } else if (const auto path = find(paths, name)) {
    script.*path = value;
  } else if (name == "GPU_NAME") {
    script.gpu_name = items(value);
  } else if (name == "RULES") {
    script.rules = Rules(value);
  } else if (name == "TIMES") {
    if (value != "model" && value != "equal") throw std::invalid_argument("it takes model or equal");
    script.equal_times = value == "equal";
  } else {
    throw std::invalid_argument("there is no such setting");
  }
} catch (const std::invalid_argument& error) {
  std::fprintf(stderr, "fake: FAKE_%s=%s: %s\n", name.c_str(), value.c_str(), error.what());
  std::abort();
}

}  // namespace

int Script::usable_sms(int device) const {
  return context_sm_count > 0 ? context_sm_count : of_device(sm_count, device);
}

int Script::most_shared_bytes(int device) const {
  const int capability = of_device(compute_capability, device);
  const bool is_large = capability / 10 == 9 || capability / 10 == 10;
  return (capability < 80 ? 64 : capability == 80 ? 163 : is_large ? 227 : 99) << 10;
}

std::shared_ptr<const Script> script() {
  const Lock lock;
  if (!machine().script) {
    constexpr std::string_view prefix = "FAKE_";
    auto fresh = std::make_shared<Script>();
    for (char** variable = environ; *variable; ++variable) {
      const std::string text = *variable;
      const std::size_t sign = text.find('=');
      if (!text.starts_with(prefix) || sign == std::string::npos) continue;
      assign(*fresh, text.substr(prefix.size(), sign - prefix.size()), text.substr(sign + 1));
    }
    machine().script = fresh;
  }
  return machine().script;
}

extern "C" void fake_set(const char* name, const char* value) {
  const Lock lock;
  auto changed = std::make_shared<Script>(*script());
  assign(*changed, name, value);
  machine().script = changed;
}

}  // namespace tunable::fake
