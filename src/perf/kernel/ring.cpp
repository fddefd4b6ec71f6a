#include "perf/kernel/ring.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/prefetch.h"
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
  return Failure(
      Error{.message = fmt::format(
                "cannot map a ring buffer of {}: this user's locked memory is used up. "
                "Stop other profilers, raise `ulimit -l` or the sysctl kernel.perf_event_mlock_kb, or run with sudo.",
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

records::RecordView Ring::record_at(uint64_t position, ByteBuffer& scratch) const {
  const Bytes data = mapping_.subspan(page_size());
  const Bytes before_wrap = data.subspan(position & (data.size() - 1));
  // Records are aligned to the size of their header, so that never wraps.
  const records::RecordView record(before_wrap.data());
  if (record.size() <= before_wrap.size()) return record;

  scratch.resize(record.size());
  const auto rest = std::ranges::copy(before_wrap, scratch.begin()).out;
  std::ranges::copy(data.first(record.size() - before_wrap.size()), rest);
  return records::RecordView(scratch.data());
}

/// Samples with stack memory are equal in size and pages apart, and another CPU wrote them. Each starts with its
/// registers and ends with how much of the stack is valid.
void Ring::prefetch_like(records::RecordView record, uint64_t next) const {
  constexpr size_t line_size = 64;
  constexpr size_t usual_page = 4096;
  if (record.size() < usual_page) return;
  const Bytes data = mapping_.subspan(page_size());
  const auto prefetch = [&](uint64_t position) { prefetch_line(&data[position & (data.size() - 1)]); };
  for (size_t offset = 0; offset < 6 * line_size; offset += line_size) {
    prefetch(next + record.size() + offset - line_size);
    prefetch(next + usual_page + offset);
  }
}

void Ring::consume_until(uint64_t position) {
  position_ = position;
  __atomic_store_n(&reinterpret_cast<perf_event_mmap_page*>(mapping_.data())->data_tail, position, __ATOMIC_RELEASE);
}

void Ring::drain(records::RecordSink& sink) {
  for (const uint64_t end = head(); position_ < end;) {
    const size_t size = records::RecordView(&mapping_[page_size() + (position_ & (capacity() - 1))]).size();
    if (size == 0 || size % records::RecordView::header_size != 0 || size > end - position_) [[unlikely]] {
      ++damaged_records_;
      return consume_until(end);
    }
    const records::RecordView record = record_at(position_, wrapped_);
    prefetch_like(record, position_ + record.size());
    sink.add(record);
    consume_until(position_ + record.size());
  }
}

}  // namespace scorch::kernel
