#include "tools/tune/worklist.hpp"

#include <algorithm>
#include <stdexcept>

#include "shim/base/folders.hpp"
#include "shim/base/format.hpp"
#include "shim/plan/plan_text.hpp"
#include "shim/problem/signature_text.hpp"
#include "shim/store/rewrite.hpp"
#include "shim/tuning/rules.hpp"
#include "tools/formats/problem_list.hpp"

namespace tunable::offline {
namespace {

constexpr std::chrono::seconds lock_patience{30};

std::vector<Plan> seeds_of(const Problem& problem, std::vector<Winner> earlier) {
  if (problem.winner) earlier.push_back(*problem.winner);
  std::set<Plan> plans = {problem.seed.value_or(Plan{})};
  for (const Winner& winner : earlier) plans.insert({winner.plan, winner.fallback});
  plans.erase(Plan{});
  return {plans.begin(), plans.end()};
}

// Of two equally wide rows the earlier counts, so a retuned winner has to take its predecessor's place.
// The file is read again under the lock, since other ranks are doing the same to their rows.
void replace_rows(const std::string& path, Trust trust, const Platform& platform, const Winner& winner) {
  rewrite_results(LockedFile(path, lock_patience, trust), platform, [&](std::deque<Winner>& rows) {
    std::erase_if(rows, [&](const Winner& row) {
      return row.signature == winner.signature && row.restriction == winner.restriction && !row.varying;
    });
    rows.push_back(winner);
  });
}

std::string outcome_text(const TuningRecord& record) {
  const Winner& winner = record.winner.value();
  if (winner.default_ms <= 0)
    return format("{:.1f} us, where Default is wrong: {}", 1000 * winner.time_ms, to_text(winner.plan));
  if (winner.plan.is_default()) return format("{:.1f} us, Default", 1000 * winner.default_ms);
  return format("{:.1f} us to {:.1f} us ({:.2f}x), {}", 1000 * winner.default_ms, 1000 * winner.time_ms,
                winner.default_ms / winner.time_ms, to_text(winner.plan));
}

}  // namespace

bool Worklist::is_settled(const Archive::Found& found, const Signature& signature,
                          const Platform& platform) const {
  const Rules rules(settings_, signature, platform);
  return found.pinned || std::ranges::any_of(found.winners, [&](Winner winner) {
           winner.restriction ^= space_.digest();
           const std::optional<Algorithm> algorithm = winner.plan.algorithm();
           const bool allowed =
               rules.allows_plan(winner.plan) && (!algorithm || rules.allows(*algorithm, signature));
           return allowed && rules.accepts(winner) && !rules.could_improve(winner);
         });
}

std::deque<TuningRecord> Worklist::pending_for(const Device& device) {
  met_a_gpu_ = true;
  std::deque<TuningRecord> records;
  for (const Problem& problem : problems_) {
    const Archive::Found found = archive_.find(settings_, device, problem.signature);
    if (!retune_ && is_settled(found, problem.signature, device.platform)) {
      ++settled_;
    } else {
      records.push_back({problem, seeds_of(problem, found.winners)});
    }
  }
  if (const std::string path = archive_.results_path(settings_, device); !path.empty()) {
    if (!records.empty()) {
      make_folders_for(path);
      const LockedFile is_writable(path, {}, trust_);
    }
    paths_.emplace(path, device.platform.cublas_lt);
  }
  wanted_ += records.size();
  progress_.add_work(records.size());
  return records;
}

void Worklist::save(const Device& device, Winner winner) {
  bool replaces = false;
  for (const Winner& earlier : archive_.find(settings_, device, winner.signature).winners) {
    if (earlier.varying || earlier.restriction != winner.restriction || earlier.breadth < winner.breadth)
      continue;
    // It raced the earlier winner, so it stands for that search too.
    winner.breadth = earlier.breadth;
    replaces = true;
  }
  archive_.add(settings_, device, winner);
  const std::string path = archive_.results_path(settings_, device);
  if (path.empty()) return;
  if (replaces) replace_rows(path, trust_, device.platform, winner);
  saved_.emplace_back(device, winner);
}

void Worklist::complete(TuningRecord record) {
  const std::string label = label_of(record.problem);
  if (log_ != nullptr) log_->add(record);
  if (!record.winner) {
    ++failed_;
    progress_.warn(format("{} wasn't tuned: {}", label, record.error));
    return progress_.finish_one(label + ": failed");
  }
  if (!space_.parameter_words().empty() && record.candidates.size() < 2) {
    progress_.warn(format("no algorithm that --param allows can run {}", label));
  }
  save(record.gpu.device, *record.winner);
  ++tuned_;
  faster_ += record.winner->plan.is_default() ? 0 : 1;
  progress_.finish_one(format("{}: {}", label, outcome_text(record)));
}

void Worklist::check_files() const {
  Archive files;
  files.set_default_names(default_names());
  for (const auto& [device, winner] : saved_) {
    const std::vector<Winner> rows = files.find(settings_, device, winner.signature).winners;
    if (std::ranges::find(rows, winner.plan, &Winner::plan) == rows.end()) {
      throw std::runtime_error(format("the winner for {} isn't in {}", to_text(winner.signature),
                                      files.results_path(settings_, device)));
    }
  }
}

std::string Worklist::summary(const std::string& prefix) const {
  if (!met_a_gpu_) return "";
  std::string text = format("{}{} tuned ({} with a plan that beats Default), {} already tuned, {} failed",
                            prefix, tuned_, faster_, settled_, failed_);
  if (tuned_ + failed_ < wanted_) text += format(", {} not reached", wanted_ - tuned_ - failed_);
  for (const auto& [path, version] : paths_)
    text += format("\n{0}cuBLASLt: {1}\n{0}results: {2}", prefix, version, path);
  return text + "\n";
}

}  // namespace tunable::offline
