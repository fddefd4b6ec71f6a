// Allocations of known sizes. The first argument picks a scene.
#include <malloc.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <string_view>
#include <thread>
#include <vector>

#include "spin.h"

namespace {

constexpr size_t megabyte = 1'000'000;
void* volatile last;

/// In blocks of 1,000 bytes.
#define ALLOCATOR(name, expression)                             \
  NOT_INLINED void name(size_t megabytes) {                     \
    for (size_t block = 0; block < megabytes * 1000; ++block) { \
      last = (expression);                                      \
    }                                                           \
  }

inline void* aligned_block() {
  void* block = nullptr;
  return posix_memalign(&block, 64, 1000) == 0 ? block : nullptr;
}

}  // namespace

extern "C" {

ALLOCATOR(by_malloc, malloc(1000))
ALLOCATOR(by_calloc, calloc(10, 100))
ALLOCATOR(by_realloc, realloc(last = malloc(1), 1000))
ALLOCATOR(by_memalign, aligned_block())
ALLOCATOR(by_new, new char[1000])
ALLOCATOR(by_aligned_new, operator new (1000, std::align_val_t{64}, std::nothrow))
ALLOCATOR(churn, (delete[] static_cast<char*>(last = new char[1000]), nullptr))

NOT_INLINED void hoard(size_t megabytes) {
  last = malloc(megabytes * megabyte);
  usleep(200'000);
  free(last);
}

NOT_INLINED void huge_churn() {
  for (int block = 0; block < 2'000'000; ++block) {
    free(last = malloc(100'000));
  }
}

NOT_INLINED void leak_once() {
  last = malloc(megabyte);
  const volatile size_t too_much = size_t{1} << 62;
  last = realloc(last, too_much);
}

/// Blocks this large are always sampled.
NOT_INLINED void keep_20_megabytes() {
  for (int block = 0; block < 20; ++block) {
    last = malloc(megabyte);
  }
}

NOT_INLINED void in_thread() {
  keep_20_megabytes();
  KEEP_FRAME();
}

NOT_INLINED void in_coroutine() {
  keep_20_megabytes();
  KEEP_FRAME();
}

NOT_INLINED void descend(int levels) {
  volatile char ballast[4000] = {};
  levels > 1 ? descend(levels - 1) : keep_20_megabytes();
  ballast[1] = ballast[0];
}
}

namespace {

void everywhere() {
  std::thread(in_thread).join();
  descend(60);
  std::vector<char> stack(100'000);
  ucontext_t caller;
  ucontext_t coroutine;
  getcontext(&coroutine);
  coroutine.uc_stack = {.ss_sp = stack.data(), .ss_flags = 0, .ss_size = stack.size()};
  coroutine.uc_link = &caller;
  makecontext(&coroutine, in_coroutine, 0);
  swapcontext(&caller, &coroutine);
  // The child frees its copy of the block, and the parent's stays.
  void* volatile block = malloc(30 * megabyte);
  if (fork() == 0) {
    free(block);
    by_malloc(20);
    _exit(0);
  }
  wait(nullptr);
}

/// What a program can see of its allocator's failures.
void fail_to_allocate() {
  const volatile size_t too_much = size_t{1} << 62;
  errno = 0;
  last = malloc(too_much);
  printf("%d %d\n", last == nullptr, errno);
  errno = EDOM;
  free(last = malloc(50 * megabyte));
  printf("%d\n", errno);
  try {
    last = new char[too_much];
  } catch (const std::bad_alloc&) {
    printf("thrown %d\n", dup(0));
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view scene = argc > 1 ? argv[1] : "";
  if (scene == "forms") {
    for (const auto allocate : {by_malloc, by_calloc, by_realloc, by_memalign, by_new, by_aligned_new, churn}) {
      // Each thread has its own allowance of samples.
      std::thread(allocate, 20).join();
    }
  }
  if (scene == "leak") {
    hoard(100);
    by_malloc(strtoul(argv[2], nullptr, 10));
    SPIN_MILLISECONDS(200);
  }
  if (scene == "busy") {
    huge_churn();
    leak_once();
  }
  if (scene == "holding") {
    hoard(100);
    _exit(0);
  }
  if (scene == "everywhere") everywhere();
  if (scene == "failures") fail_to_allocate();
  if (scene == "killed") {
    by_malloc(20);
    raise(SIGKILL);
  }
  if (scene == "orphaned") {
    kill(getppid(), SIGKILL);
    huge_churn();
    descend(100);
    return system("touch survived 2>errors");
  }
  return 0;
}
