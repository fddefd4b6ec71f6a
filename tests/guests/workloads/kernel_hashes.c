// Has the kernel hash data for 100 ms with each algorithm that the arguments name. The time is spent in the module that
// implements the algorithm. The last write runs on beyond that time, so it prints the microseconds that each took.
#include <linux/if_alg.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "spin.h"

NOT_INLINED int hash_with(const char* algorithm) {
  static char data[1 << 15];
  struct sockaddr_alg address = {.salg_family = AF_ALG, .salg_type = "hash"};
  snprintf((char*)address.salg_name, sizeof address.salg_name, "%s", algorithm);
  const int listener = socket(AF_ALG, SOCK_SEQPACKET, 0);
  if (listener < 0 || bind(listener, (struct sockaddr*)&address, sizeof address) != 0) return -1;
  const int hasher = accept(listener, NULL, NULL);
  const long until = cpu_microseconds() + 100 * 1000;
  while (cpu_microseconds() < until) {
    if (write(hasher, data, sizeof data) < 0) return -1;
  }
  return 0;
}

int main(int argc, char** argv) {
  for (int index = 1; index < argc; ++index) {
    const long start = cpu_microseconds();
    if (hash_with(argv[index]) != 0) {
      perror(argv[index]);
      return 1;
    }
    printf("%ld\n", cpu_microseconds() - start);
  }
  return 0;
}
