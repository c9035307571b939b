#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "test/hosts/guarded_array.hpp"
#include "test/hosts/problem.hpp"
#include "test/hosts/reference.hpp"

namespace tunable::host {

// Everything that one call points to, and the verdict on what the call left there.
class Operands {
 public:
  explicit Operands(const Problem& problem);

  // Null where the problem has no such thing.
  void *a = nullptr, *b = nullptr, *c = nullptr, *d = nullptr, *workspace = nullptr;
  const void *alpha = nullptr, *beta = nullptr;
  std::array<void*, Side::count> side{};

  void reset_outputs() const;

  // The first thing that is wrong, in words, or nothing. `digest` is of all that the call wrote.
  std::string find_fault(bool digests_one_column, std::uint64_t& digest) const;

  // For a call that was refused, or never made.
  std::string find_change() const;
  bool used_workspace() const { return workspace_ && workspace_->was_used(); }

 private:
  struct Output {
    std::unique_ptr<GuardedArray> array;
    Values expected;
    double slack;  // Multiplies the tolerance.
  };

  void* add_input(const char* name, const Layout& layout, const Values& values);
  void* add_output(const char* name, const Layout& layout, const Values& initial, Values expected,
                   double slack = 1);
  void add_scalars(const Problem& p);
  void add_sides(const Problem& p);
  std::string find_changed_input() const;

  Reference reference_;
  std::vector<std::unique_ptr<GuardedArray>> inputs_;
  std::vector<Output> outputs_;
  std::unique_ptr<GuardedWorkspace> workspace_;
  alignas(16) std::byte host_alpha_[16] = {};
  alignas(16) std::byte host_beta_[16] = {};
};

}  // namespace tunable::host
