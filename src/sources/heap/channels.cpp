#include "sources/heap/channels.h"

#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <cmath>
#include <filesystem>
#include <random>

#include "sources/heap/library_file.h"

namespace scorch::heap {
namespace {

void wake_all(uint32_t& word) {
  syscall(SYS_futex, &word, FUTEX_WAKE, INT_MAX);
}

/// A writer that was killed in the middle of a message would keep its channel for ever.
void unlock_if_abandoned(scorch_heap_channel& channel) {
  int32_t writer = std::atomic_ref(channel.writer).load();
  if (writer > 0 && kill(writer, 0) != 0 && errno == ESRCH)
    std::atomic_ref(channel.writer).compare_exchange_strong(writer, 0);
}

/// Before glibc 2.34, dlsym is in libdl, whose name is then a link to a file with a version. The library cannot simply
/// depend on it: a small root with a newer glibc may lack it, and then no program would start.
bool has_dlsym_in_libdl() {
  constexpr std::array folders{"/lib64", "/lib/x86_64-linux-gnu", "/lib/aarch64-linux-gnu"};
  return std::ranges::any_of(folders, [](const std::filesystem::path& folder) {
    std::error_code ignored;
    return std::filesystem::read_symlink(folder / "libdl.so.2", ignored).string().starts_with("libdl-2.");
  });
}

}  // namespace

Result<std::shared_ptr<Channels>> Channels::create(uint64_t interval, kernel::LaunchOptions& launch) {
  SCORCH_ASSIGN(std::string preloads, install_library());
  FileDescriptor file(memfd_create("scorch-alloc", MFD_CLOEXEC));
  struct stat own_namespace {};
  void* memory = MAP_FAILED;
  if (file && ftruncate(file.get(), sizeof(scorch_heap_area)) == 0 && stat("/proc/self/ns/pid", &own_namespace) == 0) {
    memory = mmap(nullptr, sizeof(scorch_heap_area), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  }
  if (memory == MAP_FAILED) return fail_system(errno, "cannot make the memory that --alloc shares with the command");

  auto* area = static_cast<scorch_heap_area*>(memory);
  std::random_device random;
  area->key = uint64_t{random()} << 32 | random();
  area->interval = interval;
  area->pid_namespace = own_namespace.st_ino;
  // The library must come before an allocator that the user preloads.
  if (const char* others = std::getenv("LD_PRELOAD"); others != nullptr && *others != 0)
    preloads.append(":").append(others);
  if (has_dlsym_in_libdl()) preloads.append(":libdl.so.2");
  launch.environment.emplace_back("LD_PRELOAD", preloads);
  launch.environment.emplace_back(SCORCH_HEAP_VARIABLE,
                                  fmt::format("/proc/{}/fd/{}:{:x}", getpid(), file.get(), area->key));
  return std::shared_ptr<Channels>(new Channels(std::move(file), area));
}

Channels::~Channels() {
  close();
  munmap(area_, sizeof *area_);
}

void Channels::wait() {
  // The limit covers a program that has overwritten the doorbell.
  constexpr timespec longest{.tv_nsec = 200'000'000};
  syscall(SYS_futex, &area_->doorbell, FUTEX_WAIT, 0, &longest);
  std::atomic_ref(area_->doorbell).store(0);
}

void Channels::wake() {
  std::atomic_ref(area_->doorbell).store(1);
  wake_all(area_->doorbell);
}

void Channels::close() {
  std::atomic_ref(area_->is_closed).store(1);
}

void Channels::copy_out(size_t channel, uint32_t position, size_t size) {
  const Bytes data(area_->data[channel]);
  const Bytes before_end = data.subspan(position % data.size());
  const size_t first = std::min(size, before_end.size());
  message_.assign(before_end.begin(), before_end.begin() + static_cast<ptrdiff_t>(first));
  ByteWriter(message_).bytes(data.first(size - first));
}

void Channels::read(const std::function<void(Bytes)>& visit) {
  for (size_t index = 0; index < SCORCH_HEAP_CHANNELS; ++index) {
    scorch_heap_channel& channel = area_->channels[index];
    unlock_if_abandoned(channel);
    const uint32_t head = std::atomic_ref(channel.head).load();
    uint32_t position = std::atomic_ref(channel.tail).load();
    if (position == head) continue;
    while (position != head) {
      copy_out(index, position, sizeof(uint32_t));
      const auto size = load_unaligned<uint32_t>(message_.data());
      if (size < sizeof(scorch_heap_message) || size > head - position || head - position > SCORCH_HEAP_CHANNEL_BYTES) {
        ++damaged_;
        break;
      }
      copy_out(index, position, size);
      visit(message_);
      position += size;
    }
    std::atomic_ref(channel.tail).store(head);
    wake_all(channel.tail);
  }
  std::atomic_ref(area_->is_stalled).store(0);
}

uint64_t weight_of(const scorch_heap_allocation& allocation) {
  const auto size = static_cast<double>(std::max<uint64_t>(allocation.block_size, 1));
  const auto interval = static_cast<double>(std::max<uint64_t>(allocation.odds.candidate_distance, 1));
  const double chance_as_candidate = allocation.odds.candidate_distance == 0 ? 1 : -std::expm1(-size / interval);
  const double chance_then =
      std::min(1.0, std::max(size, interval) / static_cast<double>(allocation.odds.sample_distance));
  return static_cast<uint64_t>(std::min(std::round(size / chance_as_candidate / chance_then), 0x1p60));
}

uint64_t Channels::lost_messages() const {
  return std::atomic_ref(area_->lost).load() + damaged_;
}

}  // namespace scorch::heap
