// Built with OpenMP and with AddressSanitizer, whose runtimes call dlsym before main.
#include "test/loader/programs/plugin.hpp"

int main() {
  const tunable::test::Plugin plugin("libplugin_13.so");
  int right = 0;
#ifdef _OPENMP
#pragma omp parallel for num_threads(4) reduction(+ : right)
#endif
  for (int call = 0; call < 8; ++call) right += plugin.multiply({});
  std::printf("right=%d\n", right);
}
