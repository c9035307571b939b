#include "test/preload/support/backend.hpp"

namespace tunable::test {

bool on_fakes() { return true; }
bool lacks_gpu() { return false; }

}  // namespace tunable::test
