// Keeps the hooks from taking calls that aren't the application's: cuBLAS calls some of its own public
// functions.
#pragma once

namespace tunable {

// Whether this thread is inside a hooked GEMM, or is working for one.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local bool is_inside = false;

class Inside {
 public:
  Inside() { is_inside = true; }
  ~Inside() { is_inside = was_inside_; }
  Inside(const Inside&) = delete;
  Inside& operator=(const Inside&) = delete;

  bool is_outermost() const { return !was_inside_; }

 private:
  const bool was_inside_ = is_inside;
};

}  // namespace tunable
