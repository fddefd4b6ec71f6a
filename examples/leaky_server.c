// Handles a million requests, and forgets to free those that fail to parse.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REQUEST_BYTES = 2000 };

__attribute__((noinline)) static char* read_request(int number) {
  char* request = calloc(1, REQUEST_BYTES);
  snprintf(request, REQUEST_BYTES, "%s /item/%d", number % 10 == 0 ? "BREW" : "GET", number);
  return request;
}

__attribute__((noinline)) static int handle(int number) {
  char* request = read_request(number);
  if (strncmp(request, "GET ", 4) != 0) return 0;  // NOLINT(clang-analyzer-unix.Malloc): this is the leak.
  free(request);
  return 1;
}

int main(void) {
  int served = 0;
  for (int number = 0; number < 1000000; ++number)
    served += handle(number);
  printf("served %d\n", served);
  return 0;
}
