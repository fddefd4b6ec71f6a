#include "perf/file/record_check.h"

#include <algorithm>

#include "perf/file/byte_order.h"
#include "perf/file/own_records.h"
#include "perf/file/simpleperf_records.h"
#include "perf/records/sample.h"
#include "perf/records/sideband.h"
#include "perf/records/stale_end.h"

namespace scorch::perfdata {
namespace {

using records::RecordType;
using records::RecordView;
using records::SampleShape;

/// Stands for the size of a record whose fields run past its end.
constexpr size_t beyond_any_record = RecordView::max_size + 1;
constexpr size_t auxtrace_record_size = 48;
constexpr uint64_t known_sample_fields = (uint64_t{PERF_SAMPLE_WEIGHT_STRUCT} << 1) - 1;

/// Types that a later kernel or perf may add, and simpleperf's own.
bool is_likely_type(uint32_t type) {
  constexpr uint32_t first_simpleperf_type = 32768;
  return (type > 0 && type < 256) || (type >= first_simpleperf_type && type < first_simpleperf_type + 256);
}

size_t size_with_text(RecordView record, size_t fixed_size) {
  ByteCursor cursor(record.body());
  cursor.skip(fixed_size);
  cursor.c_string();
  return cursor.ok() ? (cursor.position() + 7) / 8 * 8 : beyond_any_record;
}

/// Of the part between the header and the trailer.
std::optional<size_t> natural_sideband_size(RecordView record) {
  switch (record.type()) {
    case RecordType::mmap:
      return size_with_text(record, 32);
    case RecordType::mmap2:
      return size_with_text(record, 64);
    case RecordType::comm:
    case RecordType::cgroup:
      return size_with_text(record, 8);
    case RecordType::ksymbol:
      return size_with_text(record, 16);
    case RecordType::context_switch:
      return 0;
    case RecordType::lost_samples:
    case RecordType::itrace_start:
    case RecordType::context_switch_cpu_wide:
    case RecordType::aux_output_hw_id:
      return 8;
    case RecordType::lost:
    case RecordType::bpf_event:
      return 16;
    case RecordType::exit:
    case RecordType::fork:
    case RecordType::throttle:
    case RecordType::unthrottle:
    case RecordType::aux:
      return 24;
    default:
      return std::nullopt;
  }
}

std::optional<size_t> natural_user_size(RecordView record) {
  switch (record.type()) {
    case RecordType::finished_round:
      return RecordView::header_size;
    case RecordType::finished_init:
      if (is_checkpoint(OwnRecord{record.misc()})) return checkpoint_record_size;
      if (records::is_command_line(record)) return RecordView::header_size + size_with_text(record, 12);
      return record.misc() == 0 ? std::optional(RecordView::header_size) : std::nullopt;
    case RecordType::auxtrace:
      return auxtrace_record_size;
    case RecordType::header_tracing_data:
      if (holds_its_tracing_data(record)) return std::nullopt;
      // Padded since Linux 6.0.
      return record.size() == 12 ? 12 : 16;
    case RecordType::compressed2: {
      const uint64_t data_size = std::min<uint64_t>(ByteCursor(record.body()).u64(), beyond_any_record);
      return 16 + (data_size + 7) / 8 * 8;
    }
    default:
      return std::nullopt;
  }
}

}  // namespace

uint64_t payload_size(RecordView record) {
  if (record.type() == RecordType::auxtrace) return ByteCursor(record.body()).u64();
  const bool is_followed = record.type() == RecordType::header_tracing_data && !holds_its_tracing_data(record);
  return is_followed ? ByteCursor(record.body()).u32() : 0;
}

void RecordCheck::refresh() {
  if (revision_ == catalog_.revision()) return;
  revision_ = catalog_.revision();
  events_ = catalog_.table();
  shapes_.clear();
  for (const records::Event& event : events_.all()) {
    shapes_.push_back(SampleShape::of(event.attr));
  }
  const bool all_alike = std::ranges::adjacent_find(shapes_, std::not_equal_to()) == shapes_.end();
  shared_shape_ = all_alike && !shapes_.empty() && !swapped_ ? shapes_.front() : SampleShape();
}

bool RecordCheck::has_only_counts() {
  refresh();
  return are_only_counted(events_);
}

size_t RecordCheck::stated_size(Bytes ahead) const {
  const perf_event_header header = decode_record_header(ahead.data(), swapped_);
  return is_likely_type(header.type) && header.size >= RecordView::header_size ? header.size : 0;
}

RecordView RecordCheck::native(Bytes ahead) {
  if (!swapped_) return RecordView(ahead.data());
  const perf_event_header header = decode_record_header(ahead.data(), swapped_);
  if (header.type < raw(RecordType::header_attr)) refresh();
  // Within bounds, whatever happens to a mapped file meanwhile.
  const size_t size = std::clamp<size_t>(header.size, RecordView::header_size, ahead.size());
  swapped_copy_.assign(ahead.data(), ahead.data() + size);
  store_unaligned(swapped_copy_.data() + offsetof(perf_event_header, size), byte_swapped(static_cast<uint16_t>(size)));
  swap_record(swapped_copy_, events_);
  return RecordView(swapped_copy_.data());
}

std::optional<size_t> RecordCheck::natural_sample_size(RecordView record) const {
  const std::optional<EventId> owner = events_.owner_of(record);
  if (!owner) return std::nullopt;
  if (shapes_[raw(*owner)].matches(record)) return record.size();
  const perf_event_attr& attr = events_[*owner].attr;
  const std::optional<size_t> size = records::measure_sample(attr, record);
  if (!size) return beyond_any_record;
  return (attr.sample_type & ~known_sample_fields) ? std::nullopt : size;
}

std::optional<size_t> RecordCheck::natural_size(RecordView record) {
  if (!record.from_kernel()) return natural_user_size(record);
  refresh();
  if (record.type() == RecordType::sample) return natural_sample_size(record);
  const std::optional<size_t> body_size = natural_sideband_size(record);
  if (!body_size || events_.size() == 0) return std::nullopt;
  const perf_event_attr& attr = events_[events_.owner_of(record).value_or(EventId{})].attr;
  return RecordView::header_size + *body_size + records::sample_id_size(attr);
}

bool RecordCheck::is_exact(RecordView record) {
  return natural_size(record) == record.size();
}

bool RecordCheck::is_likely_header(Bytes ahead) const {
  const perf_event_header header = decode_record_header(ahead.data(), swapped_);
  const RecordType type{header.type};
  if (!is_known(type) || header.size < RecordView::header_size) return false;
  // An address such as 0x400010, read from its third byte, is a header of one of perf's types. So only those of them
  // count that are frequent or hard to do without.
  switch (type) {
    case RecordType::header_attr:
      return header.misc == 0 && header.size % 8 == 0 && header.size > PERF_ATTR_SIZE_VER0;
    case RecordType::finished_round:
      return header.size == RecordView::header_size;
    case RecordType::finished_init:
      return is_checkpoint(OwnRecord{header.misc}) && header.size == checkpoint_record_size;
    case RecordType::auxtrace:
      return header.size == auxtrace_record_size;
    case RecordType::header_feature:
    case RecordType::compressed:
    case RecordType::compressed2:
      return header.misc == 0;
    default:
      return type < RecordType::header_attr && header.size % 8 == 0 && header.size > RecordView::header_size;
  }
}

bool RecordCheck::starts_records(Bytes ahead) {
  constexpr int headers_wanted = 3;
  if (ahead.size() < RecordView::header_size || !is_likely_header(ahead) || stated_size(ahead) > ahead.size()) {
    return false;
  }
  // Swapping a candidate would copy it, which at every position of a damaged file could take minutes.
  const std::optional<size_t> natural = swapped_ ? std::nullopt : natural_size(RecordView(ahead.data()));
  if (natural > stated_size(ahead)) return false;
  const bool is_proven = natural == stated_size(ahead);

  for (int whole = 0; whole < headers_wanted; ++whole) {
    if (ahead.empty()) return true;
    if (ahead.size() < RecordView::header_size) return is_proven || whole > 1;
    const size_t size = stated_size(ahead);
    if (size == 0 || (!is_proven && !is_likely_header(ahead))) return is_proven && whole > 1;
    if (size > ahead.size()) return is_proven || whole > 1;
    const RecordType type{decode_record_header(ahead.data(), swapped_).type};
    if (type == RecordType::auxtrace && size == auxtrace_record_size) return true;
    ahead = ahead.subspan(size);
  }
  return true;
}

std::optional<size_t> RecordCheck::find_records(Bytes ahead, size_t limit) {
  for (size_t position = 0; position < std::min(limit, ahead.size()); ++position) {
    if (starts_records(ahead.subspan(position))) return position;
  }
  return std::nullopt;
}

Verdict RecordCheck::judge(RecordView record, Bytes ahead) {
  const size_t size = record.size();
  if (size < RecordView::header_size || size > ahead.size()) return {.damaged_bytes = 1, .next_is_known = false};
  const std::optional<size_t> natural = natural_size(record);
  const Bytes after = ahead.subspan(size);
  const bool is_followed = after.size() < RecordView::header_size || stated_size(after) != 0;
  // A stale end is left over from earlier records, so it may well look like some.
  const bool is_excused = records::may_have_stale_end(record.type()) && is_followed;
  // Too large: it swallows the records that follow it.
  if (natural && *natural < size && !is_excused && starts_records(ahead.subspan(*natural))) {
    return {.damaged_bytes = *natural};
  }

  if (natural > size) {
    // Old versions of perf make up records that lack their trailer.
    const bool is_usable = record.type() != RecordType::sample && natural < beyond_any_record;
    return is_followed && is_usable ? Verdict() : Verdict{.damaged_bytes = 1, .next_is_known = false};
  }
  if (is_followed) return {};

  // The fault lies with this record if others start within it, and otherwise with what follows.
  constexpr size_t header_size = RecordView::header_size;
  if (const auto inside = find_records(ahead.subspan(header_size), size - header_size)) {
    return {.damaged_bytes = header_size + *inside};
  }
  if (is_known(record.type())) return {};
  return {.damaged_bytes = 1, .next_is_known = false};
}

}  // namespace scorch::perfdata
