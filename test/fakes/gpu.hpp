#pragma once

#include <cuda.h>

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

// What the fake driver gives the fake cuBLAS libraries, all of which share its one simulated machine.
namespace tunable::fake {

struct Span {
  const void* start;
  std::size_t bytes;
  const char* name;
};

struct Work {
  std::vector<Span> spans;  // The device memory that it touches; checked when it runs.
  std::function<void()> compute;
  double microseconds = 0;
  double back_to_back = 1, side_by_side = 1;  // Factors on a product's time.
  int wall_ms = 0;
  bool is_kernel = false;  // Subject to noise, and not computed while it is only being timed.
  bool is_product = false;
  bool may_block = false;  // Never runs on the thread that queued it.
  bool crashes = false;
};

struct Placement {
  bool timed = false;
  bool captured = false;
};

CUresult launch(CUstream stream, Work work, Placement* placement = nullptr);

// As the CUDA runtime does, starts the driver and binds the first device if the thread has no context.
// Returns the current device, or -1 if there is none.
int bind_device();

// Returns whether this is the configuration's first launch in the current context.
bool load_configuration(const std::string& name, bool is_default);

// Invalidates the captures that this thread began, whatever their mode.
void break_captures(const char* call);

void add_to(std::string_view counter, long amount = 1);
void misuse(const std::string& what);
void trace(const std::string& line);

}  // namespace tunable::fake
