#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

// The shipped library, as an application meets it: preloaded, and steered through its C API.
namespace tunable::bench::preloaded {

// Replaces this process with one that has the shim in LD_PRELOAD, unless it is there already.
// Throws std::runtime_error if the library can't be found or loaded.
void ensure(char** words);

// Throw std::runtime_error, with the library's reason.
void set_option(const char* name, const std::string& value);
void enable(bool on);

// Sets an option for as long as it lives.
class Override {
 public:
  Override(const char* name, const std::string& value);
  ~Override();
  Override(const Override&) = delete;
  Override& operator=(const Override&) = delete;

 private:
  const char* name_;
  std::string earlier_;
};

// What the shim has decided for one signature.
struct Decision {
  std::string kernel, outcome, reason;
  std::int64_t calls = 0;
};

struct Statistics {
  double tuning_ms = 0;
  std::int64_t device_memory_bytes = 0;
  std::map<std::string, std::int64_t> reasons;  // Without those that never applied.
  std::map<std::string, Decision> decisions;    // By "op,params".
};
Statistics statistics();

// The "op,params" of every winner.
std::vector<std::string> winners();

}  // namespace tunable::bench::preloaded
