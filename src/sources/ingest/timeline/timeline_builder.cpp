#include "sources/ingest/timeline/timeline_builder.h"

#include <algorithm>

#include "perf/records/sideband.h"

namespace scorch::ingest {

using records::RecordType;

LifeId TimelineBuilder::life_of(Pid pid, Pid tid) {
  const auto [entry, is_new] = current_lives_.try_emplace(tid);
  if (is_new) entry->second = timeline_.lives.add({.pid = pid, .tid = tid});
  return entry->second;
}

PlaceId TimelineBuilder::intern(const Place& place) {
  const auto [entry, is_new] = place_ids_.try_emplace(place);
  if (is_new) entry->second = timeline_.places.add(place);
  return entry->second;
}

void TimelineBuilder::add_record(records::RecordView record, Timestamp time) {
  // What was there before the recording has no time.
  if (time == 0 || !record.from_kernel()) return;
  first_time_ = std::min(first_time_, time);
  if (record.type() == RecordType::comm) {
    const std::optional<records::Comm> comm = parse_comm(record);
    if (!comm || !comm->is_exec) return;
    Life& life = timeline_.lives[life_of(comm->pid, comm->tid)];
    life.is_command = !life.born_at;
    return;
  }
  if (record.type() != RecordType::fork && record.type() != RecordType::exit) return;
  const std::optional<records::Task> task = parse_task(record);
  if (!task) return;
  if (record.type() == RecordType::exit) {
    timeline_.lives[life_of(task->pid, task->tid)].has_exited = true;
    return;
  }
  const LifeId parent = life_of(task->parent_pid, task->parent_tid);
  current_lives_[task->tid] =
      timeline_.lives.add({.pid = task->pid, .tid = task->tid, .parent = parent, .born_at = time});
}

void TimelineBuilder::add_waker(const ParsedSample& sample, const records::Waker& waker, Span& span) {
  span.waker_kind = waker.kind;
  Place place = counter_.place_of(sample.of_waker(waker));
  if (waker.chain.empty()) place = without_stack(place);
  if (waker.kind == records::WakerKind::thread && waker.tid > 0) {
    span.waker = life_of(waker.pid, waker.tid);
  } else {
    place.context.comm = machine_.comm_named(name_of(waker.kind));
  }
  span.waker_place = intern(place);
}

bool TimelineBuilder::add_wait(const ParsedSample& sample, bool is_blocked) {
  const records::Sample& fields = sample.fields;
  const std::optional<records::WaitNote> note = records::parse_wait_note(fields.raw);
  if (!note || note->length > fields.period || fields.period > fields.time) return false;
  const Place place = counter_.place_of(sample);
  Span span{.start = fields.time - note->length,
            .end = fields.time,
            .period = fields.period,
            .ran = std::min(note->ran, fields.time),
            .place = intern(fields.callchain.empty() ? without_stack(place) : place),
            .kind = note->kind,
            .is_blocked = is_blocked,
            .was_preempted = note->was_preempted};
  if (is_blocked) add_waker(sample, note->waker, span);
  first_time_ = std::min(first_time_, span.start);

  std::vector<Span>& spans = timeline_.lives[life_of(fields.pid, fields.tid)].spans;
  if (note->is_continued && !spans.empty() && spans.back().end == span.start && spans.back().is_blocked == is_blocked) {
    span.start = spans.back().start;
    span.period += spans.back().period;
    span.ran += spans.back().ran;
    spans.pop_back();
  }
  spans.push_back(span);
  return true;
}

void TimelineBuilder::add_tick(const ParsedSample& sample) {
  const records::Sample& fields = sample.fields;
  // The idle thread has one id on all CPUs.
  if (fields.tid <= 0) return;
  Tick tick{.time = fields.time, .weight = sample.period, .place = intern(counter_.place_of(sample))};
  if (records::counted_kind(*sample.attr) == records::EventKind::cpu_time) {
    tick.duration = sample.period;
  } else if (sample.attr->freq != 0 && sample.attr->sample_freq != 0) {
    // Cycles pass at different speeds, but the kernel spaces these samples evenly in time.
    tick.weight = tick.duration = 1'000'000'000 / sample.attr->sample_freq;
  }
  first_time_ = std::min(first_time_, tick.time - std::min(tick.time, tick.duration));
  timeline_.lives[life_of(fields.pid, fields.tid)].ticks.push_back(tick);
}

void TimelineBuilder::finish_life(Life& life, Timestamp earliest) {
  std::vector<Span>& spans = life.spans;
  std::ranges::stable_sort(spans, {}, &Span::end);
  std::ranges::stable_sort(life.ticks, {}, &Tick::time);

  // A file that was cut off from a longer recording does not say how long the thread ran after its last wait.
  const auto last_ticks = std::ranges::upper_bound(life.ticks, spans.empty() ? 0 : spans.back().end, {}, &Tick::time);
  const bool was_closed = life.has_exited && !spans.empty() && spans.back().length() == 0;
  if (last_ticks != life.ticks.end() && !was_closed) {
    Span rest{.start = life.ticks.back().time, .end = life.ticks.back().time};
    rest.place = intern(without_stack(timeline_.places[life.ticks.back().place]));
    for (auto tick = last_ticks; tick != life.ticks.end(); ++tick) {
      rest.ran += tick->duration;
    }
    spans.push_back(rest);
  }
  if (spans.empty()) return;

  const Span& first = spans.front();
  const Nanoseconds before_first = std::min(first.start, first.ran + first.period - first.length());
  life.start = std::min(first.start, std::max(earliest, first.start - before_first));
  for (size_t index = 0; index < spans.size(); ++index) {
    Span& span = spans[index];
    const Timestamp gap_start = life.gap_start(index);
    span.start = std::max(span.start, gap_start);
    span.ran = std::min(span.ran, span.start - gap_start);
  }
}

Timeline TimelineBuilder::finish(bool has_ticks) && {
  for (Life& life : timeline_.lives) {
    // A thread's first running time may reach back into the file before this one. Its ticks would show it otherwise.
    finish_life(life, has_ticks && !life.born_at && !life.is_command ? first_time_ : 0);
  }
  return std::move(timeline_);
}

}  // namespace scorch::ingest
