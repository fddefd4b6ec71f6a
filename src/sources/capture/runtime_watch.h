#pragma once

#include "base/file.h"
#include "perf/records/event.h"
#include "sources/capture/sample_source.h"
#include "sources/runtimes/prompt_reader.h"

namespace scorch::capture {

/// Looks at samples as they are drained, and has the frames of their threads read where BPF has not taken them. While
/// any process runs a runtime, a timer wakes the drain for that long before the rings would.
class RuntimeWatch final : public SampleSource, private records::RecordSink {
 public:
  /// All three must outlive this.
  RuntimeWatch(SampleSource& rings, const records::EventTable& opened, runtimes::PromptReader& reader);

  std::vector<int> descriptors() const override;
  void drain(records::RecordSink& sink) override;
  /// From any thread, after the reader has been given a process.
  void wake() const { set_timer(1); }

 private:
  void add(records::RecordView record) override;
  void set_timer(Nanoseconds delay) const;

  SampleSource& rings_;
  const records::EventTable& opened_;
  runtimes::PromptReader& reader_;
  FileDescriptor timer_;
  records::RecordSink* sink_ = nullptr;
  /// Of the latest sample in a process with a runtime.
  Timestamp sampled_at_ = 0;
};

}  // namespace scorch::capture
