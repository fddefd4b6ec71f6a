#pragma once

#include <vector>

#include "sources/capture/round_builder.h"
#include "sources/capture/sample_source.h"

namespace scorch::capture {

/// Some of a drain's sources, and what has been read from them in this round. One thread at a time uses a lane, and
/// different lanes are read side by side.
class DrainLane final : private records::RecordSink {
 public:
  /// `events` ends with the sideband event. `shares_rings` says that its records come among the samples.
  DrainLane(std::vector<SampleSource*> sources, const records::EventTable& events, bool shares_rings);

  /// `queued_bytes` is this lane's share of the rounds that wait for the worker.
  void begin_round(ByteBuffer buffer, size_t queued_bytes);
  void read();
  /// Reads a source that holds only mappings, names, forks and exits.
  void read_sideband(SampleSource& source);
  /// Adds what was read to `round`.
  void end_round(Round& round);

  /// Of this round.
  size_t bytes() const { return samples_.size() + sideband_.size(); }
  /// Whatever it has read of sideband since the last call.
  size_t take_sideband_bytes() { return std::exchange(new_sideband_bytes_, 0); }

 private:
  /// Sorts the records of shared rings.
  void add(records::RecordView record) override;

  std::vector<SampleSource*> sources_;
  records::EventTable events_;
  bool shares_rings_;
  RoundBuilder samples_;
  RoundBuilder sideband_;
  size_t new_sideband_bytes_ = 0;
};

}  // namespace scorch::capture
