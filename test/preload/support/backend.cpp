#include "test/preload/support/backend.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "test/preload/runner/folder.hpp"

namespace tunable::test {

GpuLock::GpuLock(const std::string& name, Kind kind) {
  if (on_fakes()) return;
  descriptor_ = open(built("test/" + name + ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  flock(descriptor_, kind == Kind::shared ? LOCK_SH : LOCK_EX);
}

GpuLock::~GpuLock() {
  if (descriptor_ >= 0) close(descriptor_);
}

}  // namespace tunable::test
