#include "tools/tune/worker.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <stdexcept>

#include "shim/base/format.hpp"
#include "shim/problem/signature_text.hpp"
#include "shim/store/result_row.hpp"
#include "shim/trials/offline.hpp"
#include "tools/tune/messages.hpp"

namespace tunable::offline {
namespace {

constexpr int most_attempts = 4;  // While other work disturbs the timings.

GpuDescription describe(const OfflineGpu& gpu) {
  const Driver& driver = gpu.gpu().driver();
  GpuDescription description{gpu.device()};
  char bus_id[32] = {};
  driver.cuDeviceGetPCIBusId(bus_id, sizeof bus_id - 1, description.device.ordinal);
  description.pci_bus_id = bus_id;
  driver.cuDriverGetVersion(&description.driver);
  return description;
}

// A fault can look like a mere refusal to run. Noticing it before the next plan keeps the blame on the right
// one.
void check_context(const OfflineGpu& gpu) {
  const Driver& driver = gpu.gpu().driver();
  if (const CUresult state = driver.cuStreamSynchronize(gpu.gpu().trial_stream()); state != CUDA_SUCCESS) {
    driver.check(state, "running a trial");
  }
}

TuningReport attempt(const OfflineGpu& gpu, const Signature& signature, const Settings& settings,
                     const SearchSpace& space, const std::vector<Plan>& seeds, Channel& channel) {
  const std::unique_ptr<Trials> trials = gpu.open_trials(signature, settings);
  TuningRequest request;
  request.budget_ms = settings.shape_budget_ms;
  request.seeds = seeds;
  request.allows = [&](const Plan& plan) { return space.allows(plan); };
  request.allows_digest = space.digest();
  request.before_run = [&](const Plan& plan) {
    check_context(gpu);
    channel.send({{"running", plan}});
  };

  return tune(*space.narrow(*trials), settings, request);
}

void answer(const OfflineGpu& gpu, const Signature& signature, const Settings& settings,
            const SearchSpace& space, const std::vector<Plan>& seeds, Channel& channel) {
  for (int attempts = 1;; ++attempts) {
    try {
      const TuningReport report = attempt(gpu, signature, settings, space, seeds, channel);
      check_context(gpu);
      for (const Candidate& candidate : report.candidates) channel.send({{"candidate", candidate}});
      return channel.send({{"winner", row_text(report.winner)}});
    } catch (const TuningAbandoned& abandoned) {
      check_context(gpu);
      if (abandoned.reason == Reason::tuning_failed) throw;
      if (abandoned.reason != Reason::disturbed || attempts == most_attempts) {
        return channel.send(
            {{"failed", format("{} ({})", abandoned.what(), info(abandoned.reason).sentence)}});
      }
      channel.send({{"running", Plan{}}});
    }
  }
}

}  // namespace

std::int64_t load_cublas(const std::string& library) {
  void* lt = dlopen(library.c_str(), RTLD_LAZY);
  if (lt == nullptr) throw std::runtime_error(dlerror());
  const auto version = reinterpret_cast<decltype(&cublasLtGetVersion)>(dlsym(lt, "cublasLtGetVersion"));
  const int major = version == nullptr ? 0 : static_cast<int>(version() / 10000);
  if (std::ranges::count(supported_majors, major) == 0)
    throw std::runtime_error(format("{} isn't cuBLASLt 12 or 13", library));
  const std::string classic = library.substr(0, library.rfind('/') + 1) + soname(Library::classic, major);
  if (dlopen(classic.c_str(), RTLD_LAZY) == nullptr) throw std::runtime_error(dlerror());
  if (loaded_lt(major) == nullptr)
    throw std::runtime_error(format("{} lacks a function that tuning needs", library));
  return loaded_lt(major)->version;
}

void work(int ordinal, const std::string& library, const Settings& settings, const SearchSpace& space,
          Channel& channel) {
  if (!library.empty()) load_cublas(library);
  const OfflineGpu gpu(ordinal);
  channel.send({{"gpu", describe(gpu)}});
  while (const std::optional<Message> message = channel.receive()) {
    SearchSpace narrowed = space;
    for (const Message& plan : message->at("crashed")) narrowed.note_crash(plan.get<Plan>());
    const std::string op = message->at("op"), params = message->at("params");
    answer(gpu, parse_signature(op, params).value.value(), settings, narrowed,
           message->at("seeds").get<std::vector<Plan>>(), channel);
  }
}

int count_gpus_in_a_child() {
  ForkedProcess child([](Channel& channel) { channel.send({{"count", count_gpus()}}); });
  const std::optional<Message> message = child.channel().receive();
  if (!message) throw std::runtime_error("can't count the GPUs: " + child.end());
  if (message->contains("error")) throw std::runtime_error(message->at("error").get<std::string>());
  return message->at("count");
}

Parsed<std::int64_t> cublas_version_in_a_child(const std::string& library) {
  using Result = Parsed<std::int64_t>;
  ForkedProcess child([&](Channel& channel) { channel.send({{"version", load_cublas(library)}}); });
  const std::optional<Message> message = child.channel().receive();
  if (!message) return Result::failure(format("can't load {}: {}", library, child.end()));
  if (message->contains("error")) return Result::failure(message->at("error").get<std::string>());
  return {message->at("version").get<std::int64_t>(), {}};
}

}  // namespace tunable::offline
