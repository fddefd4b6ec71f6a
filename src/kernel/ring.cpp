#include "kernel/ring.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/text.h"

namespace scorch::kernel {

size_t page_size() {
  static const auto size = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  return size;
}

Result<Ring> Ring::map(int descriptor, size_t data_bytes) {
  const size_t size = data_bytes + page_size();
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (start != MAP_FAILED) return Ring({static_cast<uint8_t*>(start), size}, descriptor);

  const int code = errno;
  if (code != EPERM) return fail_system(code, "cannot map a ring buffer of {}", human_size(data_bytes));
  return Failure(Error{.message = fmt::format("cannot map a ring buffer of {}: locked memory is used up. Raise "
                                              "'ulimit -l' or kernel.perf_event_mlock_kb, or stop other profilers.",
                                              human_size(data_bytes)),
                       .system_code = code});
}

Ring::~Ring() {
  if (!mapping_.empty()) munmap(mapping_.data(), mapping_.size());
}

Result<> Ring::receive_from(int descriptor) const {
  if (ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, descriptor_) == 0) return {};
  return fail_system(errno, "cannot record these events together");
}

uint64_t Ring::head() const {
  return __atomic_load_n(&reinterpret_cast<const perf_event_mmap_page*>(mapping_.data())->data_head, __ATOMIC_ACQUIRE);
}

void Ring::copy(uint64_t position, std::span<uint8_t> into) const {
  const Bytes data = mapping_.subspan(page_size());
  const size_t offset = position & (data.size() - 1);
  const size_t before_wrap = std::min(into.size(), data.size() - offset);
  std::copy_n(data.data() + offset, before_wrap, into.data());
  std::copy_n(data.data(), into.size() - before_wrap, into.data() + before_wrap);
}

void Ring::consume_until(uint64_t position) {
  position_ = position;
  __atomic_store_n(&reinterpret_cast<perf_event_mmap_page*>(mapping_.data())->data_tail, position, __ATOMIC_RELEASE);
}

void Ring::drain(records::RecordSink& sink) {
  ByteBuffer record;
  for (const uint64_t end = head(); position_ < end;) {
    record.resize(read<perf_event_header>(position_).size);
    copy(position_, record);
    consume_until(position_ + record.size());
    sink.add(records::RecordView(record.data()));
  }
}

}  // namespace scorch::kernel
