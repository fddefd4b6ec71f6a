#include "views/script/line_start.h"

#include <ctime>

namespace scorch::script {
namespace {

constexpr Nanoseconds one_second = 1'000'000'000;

void write_thread_ids(LineBuffer& line, Fields fields, const records::SampleId& id) {
  if (!fields.has(Field::pid) && !fields.has(Field::tid)) return;
  line.decimal(fields.has(Field::pid) ? id.pid : id.tid, 5);
  if (fields.has(Field::pid) && fields.has(Field::tid)) {
    line.put('/');
    const size_t start = line.size();
    line.decimal(id.tid);
    line.pad(start, 5);
  }
  line.put(' ');
}

void write_misc_letters(LineBuffer& line, records::RecordView record) {
  using records::RecordType;
  static constexpr std::array levels = {"", "K", "U", "H", "G", "g"};
  const size_t start = line.size();
  line.text(levels[raw(record.level())]);
  // One bit, whose meaning depends on the type.
  if (record.misc() & PERF_RECORD_MISC_MMAP_DATA) {
    const RecordType type = record.type();
    if (type == RecordType::mmap || type == RecordType::mmap2) line.put('M');
    if (type == RecordType::comm) line.put('E');
    if (type == RecordType::context_switch || type == RecordType::context_switch_cpu_wide) {
      line.text(record.misc() & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? "Sp" : "S");
    }
  }
  line.pad(start, 6);
}

}  // namespace

void LineStart::write(LineBuffer& line, Fields fields, const Subject& subject) {
  if (fields.has(Field::comm)) {
    line.name(subject.comm, subject.has_stack ? 0 : 16);
    line.put(' ');
  }
  write_thread_ids(line, fields, subject.id);
  if (fields.has(Field::cpu)) {
    const auto cpu = static_cast<int32_t>(subject.id.cpu);
    line.text(cpu < 0 ? "[-" : "[");
    line.decimal(cpu < 0 ? -int64_t{cpu} : cpu, cpu < 0 ? 2 : 3, '0');
    line.text("] ");
  }
  if (fields.has(Field::misc)) write_misc_letters(line, subject.record);
  if (fields.has(Field::tod)) write_time_of_day(line, subject.id.time);
  if (fields.has(Field::time)) {
    const Nanoseconds time = since_origin(subject.id.time);
    line.decimal(time / one_second, 5);
    write_fraction(line, time);
    line.text(": ");
  }
}

void LineStart::write_fraction(LineBuffer& line, Nanoseconds time) const {
  const auto fraction = static_cast<uint32_t>(time % one_second);
  line.put('.');
  line.decimal(options_.nanoseconds ? fraction : fraction / 1000, options_.nanoseconds ? 9 : 6, '0');
}

void LineStart::write_time_of_day(LineBuffer& line, Timestamp time) const {
  if (!clock_) return;
  const Nanoseconds wall_time = clock_->wall_time + (time - clock_->clock_time);
  line.text(local_time_text(wall_time));
  write_fraction(line, wall_time);
  line.put(' ');
}

Nanoseconds LineStart::since_origin(Timestamp time) {
  if (options_.time_origin == TimeOrigin::clock) return time;
  if (origin_ == 0) origin_ = time;
  const Nanoseconds elapsed = time > origin_ ? time - origin_ : 0;
  if (options_.time_origin == TimeOrigin::previous_sample) origin_ = time;
  return elapsed;
}

std::string local_time_text(Nanoseconds since_1970) {
  const auto seconds = static_cast<time_t>(since_1970 / one_second);
  tm parts{};
  localtime_r(&seconds, &parts);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%F %T", &parts)};
}

}  // namespace scorch::script
