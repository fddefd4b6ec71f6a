#include "perf/file/sample_scout.h"

#include <algorithm>

#include "base/mapped_file.h"
#include "base/prefetch.h"

namespace scorch::perfdata {
namespace {

using records::RecordType;
using records::RecordView;

void prefetch_later_samples(const uint8_t* at) {
  constexpr uintptr_t distance = 2048;
  for (uintptr_t line = 0; line < 4; ++line) {
    prefetch_line(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(at) + distance + line * 64));
  }
}

/// Samples with stack memory are pages long but equal in size, so their headers can be foreseen.
void prefetch_later_header(const uint8_t* at, size_t size) {
  const uintptr_t header = reinterpret_cast<uintptr_t>(at) + 8 * size;
  // From the end of the sample before, which says how much of its stack is valid, to past the registers.
  for (uintptr_t line = header - 16; line < header + 368; line += 64) {
    prefetch_line(reinterpret_cast<const void*>(line));
  }
}

}  // namespace

/// Each header's address depends on the one before, so without prefetching every cache miss is waited for in turn.
ExactSamples hop_over_samples(Bytes ahead, size_t reach, const RecordCheck& check) {
  const records::SampleShape shape = check.shared_shape();
  size_t position = 0;
  uint32_t count = 0;
  for (; position < reach && ahead.size() - position >= RecordView::header_size; ++count) {
    const uint8_t* const at = ahead.data() + position;
    const RecordView record(at);
    const size_t size = record.size();
    if (record.type() != RecordType::sample || size < RecordView::header_size || size > ahead.size() - position) break;
    if (shape.matches(record)) {
      prefetch_later_samples(at);
    } else if (check.is_exact_sample(record)) {
      prefetch_later_header(at, size);
    } else {
      break;
    }
    position += size;
  }
  return {count, static_cast<uint32_t>(position)};
}

SampleScout::SampleScout(RecordCheck check, WholeSource source, Section part)
    : check_(std::move(check)),
      source_(std::move(source)),
      part_(part),
      runs_((part.size + task_size - 1) / task_size) {}

void SampleScout::run(size_t task) {
  constexpr size_t alignment = 8;
  const uint64_t start = part_.offset + task * task_size;
  const uint64_t stop = std::min(start + task_size, part_.end());
  touch_pages(source_.bytes.subspan(start, stop - start));
  for (uint64_t offset = start; offset < stop;) {
    const Bytes ahead = source_.bytes.subspan(offset);
    const bool may_start =
        ahead.size() >= RecordView::header_size && RecordView(ahead.data()).type() == RecordType::sample;
    const ExactSamples samples =
        may_start ? hop_over_samples(ahead, bytes_to_chunk_border(offset), check_) : ExactSamples();
    if (samples.count > 0) runs_[task].push_back({offset, samples});
    offset += samples.count > 0 ? samples.bytes : alignment;
  }
}

const ExactSamples* SampleScout::samples_at(uint64_t offset) const {
  if (offset < part_.offset || offset >= part_.end()) return nullptr;
  const std::vector<Run>& runs = runs_[(offset - part_.offset) / task_size];
  const auto found = std::ranges::lower_bound(runs, offset, {}, &Run::offset);
  return found != runs.end() && found->offset == offset ? &found->samples : nullptr;
}

}  // namespace scorch::perfdata
