// A plug-in with a `new` of its own, and a thread that allocates while the loader holds its lock.
#include <cstdio>
#include <cstdlib>
#include <new>
#include <thread>

namespace {

int own_calls = 0;
void* volatile last;

const bool has_started = [] {
  std::thread([] { last = valloc(10); }).join();
  return true;
}();

}  // namespace

void* operator new[](size_t size) {
  ++own_calls;
  return operator new(size);
}

extern "C" void run() {
  const volatile size_t too_much = size_t{1} << 62;
  try {
    last = new char[too_much];
  } catch (const std::bad_alloc&) {
    printf("thrown %d %d\n", own_calls, has_started);
  }
}
