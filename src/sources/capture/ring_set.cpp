#include "sources/capture/ring_set.h"

#include <unistd.h>

#include <algorithm>

#include "perf/kernel/event_clock.h"
#include "perf/kernel/open_event.h"

namespace scorch::capture {

Result<RingSet> RingSet::create(std::span<const int> cpus, size_t bytes, size_t wake_bytes) {
  kernel::EventSpec spec{.name = "the ring buffers"};
  spec.attr.type = PERF_TYPE_SOFTWARE;
  spec.attr.config = PERF_COUNT_SW_DUMMY;
  spec.attr.sample_period = 1;
  spec.attr.disabled = 1;
  spec.attr.exclude_kernel = 1;
  spec.attr.exclude_hv = 1;
  spec.attr.use_clockid = 1;
  spec.attr.clockid = kernel::event_clock;
  spec.attr.watermark = 1;
  spec.attr.wakeup_watermark = static_cast<uint32_t>(wake_bytes);

  RingSet set;
  for (const int cpu : cpus) {
    SCORCH_ASSIGN(FileDescriptor owner, kernel::open_event(spec, {.tid = getpid(), .pid = getpid(), .cpu = cpu}));
    SCORCH_ASSIGN(kernel::Ring ring, kernel::Ring::map(owner.get(), bytes));
    set.rings_.emplace(cpu, Member{std::move(owner), std::move(ring)});
  }
  return set;
}

Result<> RingSet::receive_from(int descriptor, int cpu) const {
  const auto member = rings_.find(cpu);
  if (member == rings_.end()) return fail("CPU {} came online while starting. Try again.", cpu);
  return member->second.ring.receive_from(descriptor);
}

std::vector<int> RingSet::cpus() const {
  std::vector<int> numbers;
  numbers.reserve(rings_.size());
  for (const auto& [cpu, member] : rings_) {
    numbers.push_back(cpu);
  }
  return numbers;
}

std::vector<int> RingSet::descriptors() const {
  std::vector<int> numbers;
  numbers.reserve(rings_.size());
  for (const auto& [cpu, member] : rings_) {
    numbers.push_back(member.owner.get());
  }
  return numbers;
}

void RingSet::drain(records::RecordSink& sink) {
  for (auto& [cpu, member] : rings_) {
    member.ring.drain(sink);
  }
}

struct RingSet::Part final : SampleSource {
  std::vector<int> descriptors() const override { return owners; }
  void drain(records::RecordSink& sink) override {
    for (kernel::Ring* ring : rings) {
      ring->drain(sink);
    }
  }

  std::vector<int> owners;
  std::vector<kernel::Ring*> rings;
};

std::vector<std::unique_ptr<SampleSource>> RingSet::split(size_t count) {
  std::vector<Part> parts(std::max<size_t>(1, std::min(count, rings_.size())));
  for (size_t position = 0; auto& [cpu, member] : rings_) {
    Part& part = parts[position++ * parts.size() / rings_.size()];
    part.owners.push_back(member.owner.get());
    part.rings.push_back(&member.ring);
  }
  std::vector<std::unique_ptr<SampleSource>> sources;
  sources.reserve(parts.size());
  for (Part& part : parts) {
    sources.push_back(std::make_unique<Part>(std::move(part)));
  }
  return sources;
}

uint64_t RingSet::damaged_records() const {
  uint64_t count = 0;
  for (const auto& [cpu, member] : rings_) {
    count += member.ring.damaged_records();
  }
  return count;
}

Result<Rings> Rings::create(std::span<const int> all_cpus, std::span<const int> sampled_cpus, RingSizes sizes,
                            ReadingPace pace) {
  Rings rings{.sizes = sizes, .pace = pace};
  if (!sizes.is_shared()) {
    // A mapped file must be opened while its process lives, so the first byte of sideband wakes the reader.
    SCORCH_ASSIGN(rings.sideband, RingSet::create(all_cpus, sizes.sideband, 1));
  }
  SCORCH_ASSIGN(rings.samples,
                RingSet::create(sizes.is_shared() ? all_cpus : sampled_cpus, sizes.samples, pace.wake_bytes));
  return rings;
}

}  // namespace scorch::capture
