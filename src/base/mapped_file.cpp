#include "base/mapped_file.h"

#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cerrno>
#include <csignal>

namespace scorch {
namespace {

uint8_t* page_start(const void* address) {
  const uintptr_t page_size = getauxval(AT_PAGESZ);
  return reinterpret_cast<uint8_t*>(reinterpret_cast<uintptr_t>(address) & ~(page_size - 1));
}

/// BUS_ADRERR means a mapped page with no file behind it. Putting zeros there lets the read go on.
void replace_missing_page(int number, siginfo_t* info, void* /*context*/) {
  const int saved_errno = errno;
  if (info->si_code != BUS_ADRERR || mmap(page_start(info->si_addr), getauxval(AT_PAGESZ), PROT_READ,
                                          MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED) {
    signal(number, SIG_DFL);
    raise(number);
  }
  errno = saved_errno;
}

bool install_bus_handler() {
  struct sigaction action {};
  action.sa_sigaction = replace_missing_page;
  action.sa_flags = SA_SIGINFO;
  return sigaction(SIGBUS, &action, nullptr) == 0;
}

}  // namespace

Result<MappedFile> MappedFile::map(int descriptor) {
  [[maybe_unused]] static const bool guarded = install_bus_handler();

  struct stat status {};
  if (fstat(descriptor, &status) != 0) return fail_system(errno, "cannot examine the file");
  if (status.st_size == 0) return MappedFile();

  const auto size = static_cast<size_t>(status.st_size);
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (start == MAP_FAILED) return fail_system(errno, "cannot map the file");
  return MappedFile({static_cast<const uint8_t*>(start), size});
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(page_start(bytes_.data()), bytes_.size());
}

void touch_pages(Bytes part) {
  // Each fault maps at least this much around it. Asking the kernel to populate the range takes three times as long,
  // since it then visits every small page of a huge one.
  constexpr size_t fault_around_size = 64 << 10;
  for (size_t offset = 0; offset < part.size(); offset += fault_around_size) {
    static_cast<void>(*static_cast<const volatile uint8_t*>(&part[offset]));
  }
}

void MappedFile::release(Bytes part) const {
  if (part.empty() || bytes_.empty()) return;
  uint8_t* first = page_start(part.data());
  uint8_t* last = page_start(part.data() + part.size());
  if (first < last) madvise(first, static_cast<size_t>(last - first), MADV_DONTNEED);
}

}  // namespace scorch
