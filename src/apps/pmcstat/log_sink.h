#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <optional>

#include "sources/counting/counter_request.h"
#include "sources/recorder/recording_file.h"

namespace scorch::pmcstat {

/// Merges the counts of -E and -W into a capture's records, and hands both to every reader. Any thread may call it.
class LogSink final : public records::RecordSink {
 public:
  /// In `events`, request 0 of the counter set is `first_counter`.
  LogSink(records::EventTable events, size_t first_counter)
      : events_(std::move(events)), first_counter_(first_counter) {}

  /// An event that only counts, in the layout of the captured ones.
  static records::Event counting_event(const counting::CounterRequest& request, uint64_t id);

  /// These two come before any record.
  void send_to(records::RecordSink& reader) { readers_.push_back(&reader); }
  Result<recorder::RecordingFile*> write_to(const recorder::Destination& destination,
                                            const perfdata::Features& features);

  void add(records::RecordView record) override;
  /// Counts are known sooner than samples, so each waits for its turn.
  void add_count(const counting::TaskCount& count);
  /// Gives up waiting for records from before `time`, and makes the files valid as they stand.
  Result<> commit(Timestamp time);

 private:
  void release_counts(Timestamp time);

  std::mutex mutex_;
  records::EventTable events_;
  size_t first_counter_;
  std::deque<counting::TaskCount> waiting_;
  Timestamp latest_ = 0;
  std::vector<std::unique_ptr<recorder::RecordingFile>> files_;
  std::vector<records::RecordSink*> readers_;
};

}  // namespace scorch::pmcstat
