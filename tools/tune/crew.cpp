#include "tools/tune/crew.hpp"

#include <poll.h>

#include <ctime>

#include "shim/model/format.hpp"
#include "shim/model/plan_text.hpp"
#include "shim/model/signature_text.hpp"
#include "shim/store/result_row.hpp"
#include "tools/tune/messages.hpp"
#include "tools/tune/worker.hpp"

namespace tunable::offline {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t most_crashes = 40;  // For one problem.
constexpr int poll_ms = 250;
constexpr std::chrono::minutes longest_start{10};  // cuBLAS is a gigabyte, perhaps on a slow shared disk.

}  // namespace

void Crew::run(const std::vector<int>& ordinals, std::chrono::seconds patience, bool (*is_interrupted)()) {
  for (const int ordinal : ordinals) {
    seats_.emplace_back().ordinal = ordinal;
    hire(seats_.back());
  }
  while (!is_interrupted()) {
    std::vector<pollfd> channels;
    std::vector<Seat*> working;
    for (Seat& seat : seats_) {
      if (!seat.worker) continue;
      channels.push_back({seat.worker->channel().descriptor(), POLLIN, 0});
      working.push_back(&seat);
    }
    if (working.empty()) break;
    const Clock::time_point polled = Clock::now();
    const int ready = poll(channels.data(), channels.size(), poll_ms);
    if (ready == 0) progress_.redraw();
    // After a suspension, the workers have been silent because they were stopped too.
    const bool resumed = Clock::now() - polled > std::chrono::milliseconds(20 * poll_ms);
    for (std::size_t index = 0; ready >= 0 && index < working.size(); ++index) {
      Seat& seat = *working[index];
      if (resumed) seat.heard = Clock::now();
      const std::chrono::seconds limit = seat.record ? patience : longest_start;
      if (channels[index].revents != 0) {
        do listen(seat);
        while (seat.worker && seat.worker->channel().has_message());
      } else if (limit.count() > 0 && polled - seat.heard > limit) {
        recover(seat, format("no answer for {} s", limit.count()));
      }
    }
  }
  seats_.clear();
}

void Crew::hire(Seat& seat) {
  seat.worker.reset();
  seat.worker.emplace([&](Channel& channel) { work(seat.ordinal, settings_, space_, channel); });
  seat.heard = Clock::now();
}

void Crew::listen(Seat& seat) {
  const std::optional<Message> message = seat.worker->channel().receive();
  if (!message) return recover(seat, seat.worker->end());
  seat.heard = Clock::now();
  const std::string& kind = message->at(0);
  if (kind == "error") return recover(seat, message->at(1));
  if (kind == "gpu") {
    seat.gpu = gpu_of(*message);
    return assign(seat);
  }
  Record& record = seat.record.value();
  if (kind == "running") {
    seat.running = plan_of(message->at(1));
  } else if (kind == "candidate") {
    record.candidates.push_back(candidate_of(*message));
  } else {
    if (kind == "winner") {
      record.winner = parse_row(message->at(1)).value.value();
    } else {
      record.error = message->at(1);
    }
    finish(seat);
    assign(seat);
  }
}

void Crew::assign(Seat& seat) {
  const auto [place, is_new] = queues_.try_emplace(seat.gpu.device.platform);
  std::deque<Record>& queue = place->second;
  if (is_new) queue = employer_.work_for(seat.gpu.device);
  if (queue.empty()) return seat.worker.reset();

  Record& record = seat.record.emplace(std::move(queue.front()));
  queue.pop_front();
  record.gpu = seat.gpu;
  record.started = Clock::now();
  seat.running = {};
  const Channel& channel = seat.worker->channel();
  for (const Plan& seed : record.seeds) channel.send({"seed", to_text(seed)});
  for (const Crash& crash : record.crashes) channel.send({"crashed", to_text(crash.plan)});
  channel.send({"tune", op_text(record.problem.signature), params_text(record.problem.signature)});
}

void Crew::finish(Seat& seat) {
  Record record = std::move(seat.record.value());
  seat.record.reset();
  record.tuning_ms += std::chrono::duration<double, std::milli>(Clock::now() - record.started).count();
  record.finished_at = std::time(nullptr);
  employer_.take(std::move(record));
}

void Crew::recover(Seat& seat, const std::string& fault) {
  seat.worker.reset();
  if (!seat.record) return progress_.warn(format("GPU {} can't be used: {}", seat.ordinal, fault));
  Record& record = *seat.record;
  record.candidates.clear();
  if (seat.running.is_default() || record.crashes.size() == most_crashes) {
    record.error = seat.running.is_default() ? fault : format("over {} candidates crashed", most_crashes);
    finish(seat);
  } else {
    progress_.warn(format("{} crashed on {}, and is left out: {}", to_text(seat.running),
                          to_text(record.problem.signature), fault));
    record.crashes.push_back({seat.running, fault});
    record.tuning_ms += std::chrono::duration<double, std::milli>(Clock::now() - record.started).count();
    queues_[seat.gpu.device.platform].push_front(std::move(record));
    seat.record.reset();
  }
  hire(seat);
}

}  // namespace tunable::offline
