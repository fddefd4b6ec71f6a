// Records as a capture's rings would hold them.
#pragma once

#include <sys/mman.h>

#include <vector>

#include "perf/records/sample.h"
#include "perf/records/sideband.h"
#include "sources/capture/wait_plan.h"
#include "sources/capture/wait_transform.h"

namespace scorch::capture {

inline constexpr uint64_t clock_id = 10;
inline constexpr uint64_t second_clock_id = 11;
inline constexpr uint64_t off_cpu_id = 20;
inline constexpr uint64_t runnable_id = 21;
inline constexpr uint64_t sideband_id = 30;

inline EventRequest clock_request() {
  EventRequest request{.spec = {.name = "cpu-clock"}};
  request.spec.attr.type = PERF_TYPE_SOFTWARE;
  return request;
}

/// cpu-clock, perhaps off-cpu and runnable, and the sideband event.
inline records::EventTable opened_events(StackMode stacks, bool wall = false) {
  const CaptureOptions options{.stacks = stacks};
  std::vector<records::Event> events{
      {sampling_spec(clock_request(), nullptr, options, {}).attr, "cpu-clock", {clock_id, second_clock_id}}};
  for (uint64_t id = off_cpu_id; const EventRequest& request : wait_requests({})) {
    if (!wall) break;
    events.push_back(opened_event(sampling_spec(request, nullptr, options, {}), request.kind));
    events.back().ids = {id++};
  }
  events.push_back({sideband_spec(false).attr, "mappings", {sideband_id}});
  return records::EventTable(std::move(events));
}

inline Transforms transforms_for(const records::EventTable& delivered, const TimeWindow* window = nullptr) {
  Transforms transforms;
  if (delivered.size() > 1)
    transforms.push_back(std::make_unique<WaitTransform>(delivered, WaitTransform::Setup{.window = window}));
  return transforms;
}

class RingRecords {
 public:
  explicit RingRecords(records::EventTable events) : events_(std::move(events)) {}

  RingRecords& sample(Timestamp time, Pid tid, uint64_t id = clock_id, Bytes stack = {}, uint64_t period = 1) {
    const records::Sample sample{.level = CpuLevel::user,
                                 .ip = RuntimeAddress{0x1000},
                                 .pid = tid,
                                 .tid = tid,
                                 .time = time,
                                 .id = id,
                                 .cpu = 0,
                                 .period = period,
                                 .user_stack = stack};
    append_sample(events_[events_.owner_of_id(id).value_or(EventId{})].attr, sample, bytes_);
    return *this;
  }
  RingRecords& comm(Timestamp time, Pid pid, std::string_view name) {
    records::append_comm(attr(), {.pid = pid, .tid = pid, .name = name}, {pid, pid, time, sideband_id}, bytes_);
    return *this;
  }
  RingRecords& exec(Timestamp time, Pid pid, std::string_view name) {
    records::append_comm(attr(), {pid, pid, name, true}, {pid, pid, time, sideband_id}, bytes_);
    return *this;
  }
  RingRecords& mmap(Timestamp time, Pid pid, uint64_t start, uint64_t length, std::string_view path) {
    const records::Mmap mmap{.pid = pid,
                             .tid = pid,
                             .start = RuntimeAddress{start},
                             .length = length,
                             .protection = PROT_READ | PROT_EXEC,
                             .path = path};
    append_mmap(attr(), mmap, {pid, pid, time, sideband_id}, bytes_);
    return *this;
  }
  RingRecords& exit(Timestamp time, Pid pid) {
    append_task(attr(), records::RecordType::exit, {.pid = pid, .tid = pid, .time = time},
                {pid, pid, time, sideband_id}, bytes_);
    return *this;
  }
  RingRecords& lost(Timestamp time, uint64_t count, uint64_t id) {
    records::append_lost(attr(), count, {0, 0, time, id}, bytes_);
    return *this;
  }
  /// `misc` is 0 for a switch in.
  RingRecords& context_switch(Timestamp time, Pid tid, uint16_t misc) {
    const size_t start = begin_record(records::RecordType::context_switch, misc, bytes_);
    records::end_record(start, attr(), {tid, tid, time, runnable_id}, bytes_);
    return *this;
  }

  ByteBuffer take() { return std::exchange(bytes_, {}); }

 private:
  const perf_event_attr& attr() const { return events_.all().back().attr; }

  records::EventTable events_;
  ByteBuffer bytes_;
};

struct KeptRecords final : records::RecordSink {
  void add(records::RecordView record) override { ByteWriter(bytes).bytes(record.bytes()); }

  std::vector<records::RecordView> of_type(records::RecordType type) const {
    std::vector<records::RecordView> found;
    for (const records::RecordView record : records::RecordRange(bytes)) {
      if (record.type() == type) found.push_back(record);
    }
    return found;
  }

  ByteBuffer bytes;
};

}  // namespace scorch::capture
