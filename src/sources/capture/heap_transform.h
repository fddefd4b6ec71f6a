#pragma once

#include <vector>

#include "sources/capture/transform.h"

namespace scorch::capture {

/// Cuts the preloaded library and the allocator from the stacks of `alloc`, so that each starts at the program's call.
class HeapTransform final : public Transform {
 public:
  explicit HeapTransform(EventId event) : event_(event) {}

  void add_sample(EventId event, const records::Sample& sample, SampleSink& next) override;
  bool take_record(EventId /*event*/, records::RecordView /*record*/, SampleSink& /*next*/) override { return false; }
  void flush(Timestamp /*now*/, SampleSink& /*next*/) override {}

 private:
  EventId event_;
  std::vector<uint64_t> chain_;
};

}  // namespace scorch::capture
