#pragma once

#include <memory>
#include <string>

#include "test/hosts/operands.hpp"
#include "test/hosts/problem.hpp"

namespace tunable::host {

// A call that is ready to be made. Neither step allocates or waits, so both may be part of a capture.
class Call {
 public:
  virtual ~Call() = default;

  // Chooses the stream, and gives a classic handle the problem's modes and workspace.
  virtual void configure(CUstream stream) = 0;

  // Throws std::runtime_error if the call leaves its handle changed.
  virtual cublasStatus_t make() = 0;

  // What the heuristic answered, if it was asked.
  virtual std::string suggested() const { return ""; }
};

std::unique_ptr<Call> lt_call(const Problem& problem, const Operands& operands);
std::unique_ptr<Call> classic_call(const Problem& problem, const Operands& operands);

}  // namespace tunable::host
