// Preloaded, makes every filesystem treat root as NFS does: as "nobody", who then owns root's new files.

#include <sys/fsuid.h>

__attribute__((constructor)) static void squash(void) { setfsuid(65534); }
