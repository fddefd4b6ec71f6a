#pragma once

#include "perf/records/event.h"
#include "sources/capture/sample_source.h"

namespace scorch::capture {

/// Reads a source in which samples and sideband share their buffers, and passes everything on.
///
/// The kernel keeps one count of lost records for a ring, and reports it under the id of whichever event writes next.
/// Small records still fit where a sample does not, so here every loss is put down to the samples.
class SharedRingReader final : private records::RecordSink {
 public:
  /// `events` ends with the sideband event.
  SharedRingReader(records::EventTable events, records::RecordSink& sink) : events_(std::move(events)), sink_(sink) {}

  /// Returns the bytes of sideband that it found.
  size_t read(SampleSource& source);

 private:
  void add(records::RecordView record) override;

  records::EventTable events_;
  records::RecordSink& sink_;
  size_t sideband_bytes_ = 0;
};

}  // namespace scorch::capture
