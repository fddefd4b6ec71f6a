#include "sources/capture/heap_reader.h"

#include <sys/eventfd.h>

#include <bit>

#include "base/time_namespace.h"
#include "perf/kernel/priority.h"
#include "perf/records/heap.h"
#include "perf/records/sample.h"
#include "sources/capture/plan.h"
#include "sources/capture/stack_piece.h"

namespace scorch::capture {

EventRequest allocation_request() {
  constexpr auto kind = records::EventKind::allocated_bytes;
  EventRequest request{.spec = {.name = std::string(records::name_of_heap_event(kind)), .levels_given = true},
                       .stacks = StackMode::none,
                       .kind = kind};
  perf_event_attr& attr = request.spec.attr;
  attr.type = PERF_TYPE_SOFTWARE;
  attr.config = PERF_COUNT_SW_DUMMY;
  attr.sample_period = 1;
  attr.sample_type = PERF_SAMPLE_RAW | PERF_SAMPLE_PERIOD;
  attr.exclude_kernel = 1;
  attr.exclude_hv = 1;
  return request;
}

HeapReader::HeapReader(heap::Channels& channels, records::Event event, runtimes::PromptReader* runtimes)
    : channels_(channels),
      event_(std::move(event)),
      runtimes_(runtimes),
      clock_offset_(static_cast<Nanoseconds>(own_clock_offsets().monotonic)),
      has_much_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (runtimes != nullptr) channels.hold_runtimes();
  thread_ = std::thread([this] {
    constexpr size_t worth_draining = 1 << 20;
    kernel::favour_this_thread(-15);
    while (!is_stopping_) {
      channels_.wait();
      const std::lock_guard lock(mutex_);
      collect();
      if (collected_.size() >= worth_draining) eventfd_write(has_much_.get(), 1);
    }
  });
}

void HeapReader::stop() {
  channels_.close();
  is_stopping_ = true;
  channels_.wake();
  if (thread_.joinable()) thread_.join();
}

HeapTotals HeapReader::totals() const {
  return {.lost_messages = channels_.lost_messages(), .unfollowed_blocks = unfollowed_};
}

void HeapReader::collect() {
  channels_.read([&](Bytes bytes) {
    const auto message = load_unaligned<scorch_heap_message>(bytes.data());
    records::SampleId id{
        .pid = message.pid, .tid = message.tid, .time = message.time - clock_offset_, .id = event_.ids.front()};
    id.cpu = static_cast<uint32_t>(std::max(message.cpu, 0));
    if (bytes.size() >= sizeof(scorch_heap_allocation)) return add_allocation(bytes, id);
    const size_t start = records::begin_record(heap_release_type, 0, collected_);
    ByteWriter(collected_).u64(message.address);
    records::end_record(start, event_.attr, id, collected_);
  });
}

void HeapReader::add_allocation(Bytes message, records::SampleId id) {
  const auto allocation = load_unaligned<scorch_heap_allocation>(message.data());
  const Timestamp now = kernel::event_time_now();
  if (allocation.is_waiting != 0 && runtimes_ != nullptr && now - id.time < SCORCH_HEAP_PATIENCE_NS / 2) {
    // The thread has not moved since, and a reading is matched with its sample by their times.
    id.time = now;
    runtimes_->read_now({id.pid, id.tid});
  }
  if (allocation.is_followed == 0) ++unfollowed_;

  ByteBuffer raw_data;
  records::append_allocation_note({allocation.is_followed != 0 ? allocation.message.address : 0, allocation.block_size},
                                  raw_data);
  ByteWriter(raw_data).write(LibraryCode{allocation.code_start, allocation.code_end});
  const uint64_t mask = event_.attr.sample_regs_user;
  const std::span<const uint64_t> registers(allocation.registers, static_cast<size_t>(std::popcount(mask)));
  const records::Sample sample{.level = CpuLevel::user,
                               .pid = id.pid,
                               .tid = id.tid,
                               .time = id.time,
                               .id = id.id,
                               .cpu = static_cast<int32_t>(id.cpu),
                               .period = heap::weight_of(allocation),
                               .raw = raw_data,
                               .user_registers = {PERF_SAMPLE_REGS_ABI_64, mask, Words(registers)}};
  append_stack_pieces(allocation.stack_pointer, message.subspan(sizeof allocation), event_.attr, id, collected_);
  append_sample(event_.attr, sample, collected_);
}

void HeapReader::drain(records::RecordSink& sink) {
  draining_.clear();
  {
    const std::lock_guard lock(mutex_);
    eventfd_t ignored = 0;
    eventfd_read(has_much_.get(), &ignored);
    collect();
    std::swap(draining_, collected_);
  }
  for (const records::RecordView record : records::RecordRange(draining_)) {
    sink.add(record);
  }
}

}  // namespace scorch::capture
