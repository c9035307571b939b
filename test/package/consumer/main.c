#include <stdio.h>
#include <tunable.h>

int main(void) {
  printf("tunable %s\n", tunable_version());
  return tunable_is_interposed() ? 0 : 1;
}
