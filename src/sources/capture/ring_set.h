#pragma once

#include <map>
#include <memory>
#include <optional>

#include "perf/kernel/ring.h"
#include "sources/capture/ring_budget.h"
#include "sources/capture/sample_source.h"

namespace scorch::capture {

/// One perf ring for each CPU, all of the same size.
///
/// Each belongs to a dummy event of this process that is never enabled. It so outlives every thread of the target, and
/// its size is settled before the real events have to state their stack size.
class RingSet final : public SampleSource {
 public:
  /// The descriptors become readable each time that another `wake_bytes` have been written.
  static Result<RingSet> create(std::span<const int> cpus, size_t bytes, size_t wake_bytes);

  Result<> receive_from(int descriptor, int cpu) const;
  std::vector<int> cpus() const;
  std::vector<int> descriptors() const override;
  void drain(records::RecordSink& sink) override;
  /// At most `count` sources, which have runs of CPUs and together stand for this one. This must outlive them.
  std::vector<std::unique_ptr<SampleSource>> split(size_t count);
  /// See `Ring::damaged_records`.
  uint64_t damaged_records() const;

 private:
  struct Member {
    FileDescriptor owner;
    kernel::Ring ring;
  };
  struct Part;

  std::map<int, Member> rings_;
};

struct Rings {
  RingSet samples;
  /// Nothing if the sideband shares the rings of the samples.
  std::optional<RingSet> sideband;
  RingSizes sizes;
  ReadingPace pace;

  /// EPERM and ENOMEM mean that smaller ones may do.
  static Result<Rings> create(std::span<const int> all_cpus, std::span<const int> sampled_cpus, RingSizes sizes,
                              ReadingPace pace);

  const RingSet& for_sideband() const { return sideband ? *sideband : samples; }
};

}  // namespace scorch::capture
