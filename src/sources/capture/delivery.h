#pragma once

#include "perf/records/event.h"
#include "sources/capture/stats.h"
#include "sources/capture/transform.h"
#include "sources/runtimes/code_table.h"

namespace scorch::capture {

/// The pipeline's last step. It lays records out as the delivered events describe them, and counts the samples.
class Delivery final : public SampleSink {
 public:
  /// `codes` names the frames of runtimes in the samples, and is null if they have none.
  Delivery(records::EventTable delivered, records::RecordSink& sink, CaptureStats& stats,
           runtimes::CodeTable* codes = nullptr);

  void add_sample(EventId event, const records::Sample& sample) override;
  /// Any other record, in the ring layout. Those of the sideband event go to the first event.
  void add_record(EventId event, records::RecordView record);
  /// One of scorch's own records, which have no trailer.
  void add_own_record(records::RecordView record) { sink_.add(record); }

  /// The id to record in place of `id`, which is that of one of the descriptors of `event`.
  uint64_t delivered_id(EventId event, uint64_t id) const;

 private:
  void announce_codes(EventId event, const records::Sample& sample);

  records::EventTable events_;
  records::RecordSink& sink_;
  CaptureStats& stats_;
  runtimes::CodeTable* codes_;
  ByteBuffer output_;
};

}  // namespace scorch::capture
