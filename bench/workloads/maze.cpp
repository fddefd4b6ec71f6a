// Takes one page fault at the end of each of many random paths, 20 calls deep through 256 functions. The argument is
// the number of paths, 100,000 by default.
#include <sys/mman.h>

#include <array>
#include <cstddef>
#include <cstdlib>
#include <random>
#include <utility>

namespace {

constexpr size_t page_size = 4096;
constexpr size_t rooms = 256;

struct Walk {
  std::minstd_rand random;
  std::array<void (*)(Walk&, int), rooms> doors;
  char* page;
};

/// Each function calls one of four others.
template <size_t Number>
void room(Walk& walk, int depth) {
  if (depth == 1) {
    *walk.page = 1;
    return;
  }
  walk.doors[(Number * 4 + walk.random() / 256 % 4) % rooms](walk, depth - 1);
}

template <size_t... Numbers>
auto all_rooms(std::index_sequence<Numbers...> /*numbers*/) {
  return std::array{room<Numbers>...};
}

}  // namespace

int main(int count, char** arguments) {
  const size_t paths = count > 1 ? std::strtoul(arguments[1], nullptr, 10) : 100'000;
  void* page = mmap(nullptr, page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  Walk walk{{}, all_rooms(std::make_index_sequence<rooms>()), static_cast<char*>(page)};
  for (size_t path = 0; path < paths; ++path) {
    room<0>(walk, 20);
    madvise(page, page_size, MADV_DONTNEED);
  }
}
