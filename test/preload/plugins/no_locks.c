// Preloaded, makes every filesystem one that can't lock files.

#include <errno.h>
#include <sys/file.h>

__attribute__((visibility("default"))) int flock(int descriptor, int operation) {
  (void)descriptor;
  (void)operation;
  errno = ENOLCK;
  return -1;
}
