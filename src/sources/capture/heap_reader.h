#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "perf/records/event.h"
#include "sources/capture/options.h"
#include "sources/capture/sample_source.h"
#include "sources/capture/stats.h"
#include "sources/heap/channels.h"
#include "sources/runtimes/prompt_reader.h"

namespace scorch::capture {

/// The event `alloc`. The kernel counts nothing for it: it is opened only to have an id among the others.
EventRequest allocation_request();

/// Between the drain and the pipeline: a sampled block was freed. Its body is the block's address.
inline constexpr auto heap_release_type = static_cast<records::RecordType>(1003);

/// Until the pipeline has cut the library's frames from a sample, this follows the note in its raw data.
struct LibraryCode {
  uint64_t start = 0;
  uint64_t end = 0;
};

/// Turns the messages of the preloaded library into records, as if the kernel had sampled the allocations. It has a
/// thread of its own, because programs wait for it when a channel is full or their runtime's frames are to be read.
class HeapReader final : public SampleSource {
 public:
  /// `event` is `alloc` as it was opened. `runtimes` may be null. The channels and it must outlive this.
  HeapReader(heap::Channels& channels, records::Event event, runtimes::PromptReader* runtimes);
  HeapReader(const HeapReader&) = delete;
  HeapReader& operator=(const HeapReader&) = delete;
  ~HeapReader() override { stop(); }

  /// The programs send nothing more, but what they have sent can still be drained.
  void stop();
  /// Once draining has ended.
  HeapTotals totals() const;

  std::vector<int> descriptors() const override { return {has_much_.get()}; }
  void drain(records::RecordSink& sink) override;

 private:
  /// The caller holds the mutex for these.
  void collect();
  void add_allocation(Bytes message, records::SampleId id);

  heap::Channels& channels_;
  records::Event event_;
  runtimes::PromptReader* runtimes_;
  /// How far the programs' clock is ahead of that of records.
  Nanoseconds clock_offset_;
  FileDescriptor has_much_;
  std::mutex mutex_;
  ByteBuffer collected_;
  ByteBuffer draining_;
  uint64_t unfollowed_ = 0;
  std::atomic<bool> is_stopping_ = false;
  std::thread thread_;
};

}  // namespace scorch::capture
