#include "apps/pmcstat/log_sink.h"

#include "apps/pmcstat/text_log.h"
#include "perf/kernel/event_clock.h"
#include "perf/records/sideband.h"
#include "sources/capture/ring_layout.h"

namespace scorch::pmcstat {

records::Event LogSink::counting_event(const counting::CounterRequest& request, uint64_t id) {
  perf_event_attr attr = request.event.attr;
  attr.size = sizeof attr;
  attr.sample_period = 0;
  attr.sample_type = capture::ring_fields;
  attr.read_format = PERF_FORMAT_ID;
  attr.sample_id_all = 1;
  attr.use_clockid = 1;
  attr.clockid = kernel::event_clock;
  attr.inherit = request.target.inherit && !request.target.system_wide();
  attr.inherit_stat = request.at_exit;
  attr.context_switch = request.at_switch;
  return {attr, request.event.name, {id}};
}

Result<recorder::RecordingFile*> LogSink::write_to(const recorder::Destination& destination,
                                                   const perfdata::Features& features) {
  SCORCH_ASSIGN(auto file, recorder::RecordingFile::create(destination, events_, features));
  send_to(*file);
  return files_.emplace_back(std::move(file)).get();
}

void LogSink::add(records::RecordView record) {
  if (record.type() == records::RecordType::read) return;
  const std::lock_guard lock(mutex_);
  const Timestamp time = events_.time_of(record).value_or(0);
  release_counts(time);
  latest_ = std::max(latest_, time);
  for (records::RecordSink* reader : readers_) {
    reader->add(record);
  }
}

void LogSink::add_count(const counting::TaskCount& count) {
  const std::lock_guard lock(mutex_);
  waiting_.push_back(count);
}

void LogSink::release_counts(Timestamp time) {
  for (; !waiting_.empty() && waiting_.front().time <= time; waiting_.pop_front()) {
    const counting::TaskCount& count = waiting_.front();
    const records::Event& event = events_.all()[first_counter_ + count.request];
    const bool is_slice = count.kind == counting::TaskCount::Kind::time_slice;
    latest_ = std::max(latest_, count.time);

    ByteBuffer bytes;
    const size_t start = records::begin_record(records::RecordType::read, 0, bytes);
    ByteWriter body(bytes);
    body.i32(count.pid);
    body.i32(is_slice ? count.tid : whole_process);
    body.u64(count.count.scaled().value_or(count.count.raw));
    body.u64(event.ids.front());
    records::end_record(start, event.attr,
                        {.pid = count.pid,
                         .tid = is_slice ? count.tid : count.pid,
                         .time = latest_,
                         .id = event.ids.front(),
                         .cpu = static_cast<uint32_t>(count.cpu)},
                        bytes);
    for (records::RecordSink* reader : readers_) {
      reader->add(records::RecordView(bytes.data()));
    }
  }
}

Result<> LogSink::commit(Timestamp time) {
  const std::lock_guard lock(mutex_);
  release_counts(time);
  for (const auto& file : files_) {
    SCORCH_TRY(file->commit());
  }
  return {};
}

}  // namespace scorch::pmcstat
