#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "base/bytes.h"
#include "perf/records/command_line.h"

namespace scorch::capture {

/// One pass over all rings.
struct Round {
  /// The only ones among which mappings and threads are looked for, so that the search need not cross the stacks.
  ByteBuffer records;
  /// The other records, from each lane of the drain.
  std::vector<ByteBuffer> sample_buffers;
  uint64_t shortened_stacks = 0;
  /// Also stated by LOST records.
  uint64_t dropped_samples = 0;
  /// The time of a batch has passed since the last such round.
  bool ends_batch = false;
  /// Of execs in earlier rounds, and of processes that ran before.
  std::vector<records::CommandLine> command_lines;

  size_t bytes() const;
};

/// Carries rounds from the thread that drains the rings to the one that works on them. Pushing never blocks: the
/// producer bounds the queue by looking at `queued_bytes`.
class RoundQueue {
 public:
  /// Without `wake`, a sleeping consumer finds the round when a later one wakes it.
  void push(Round round, bool wake);
  /// No more will come.
  void close();
  /// Waits. Nothing once the queue is closed and empty.
  std::optional<Round> pop();

  size_t queued_bytes() const;

  /// Buffers are used again, so that a steady recording allocates nothing and takes no page faults.
  ByteBuffer take_buffer();
  void give_back(std::vector<ByteBuffer> buffers);

 private:
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Round> rounds_;
  std::vector<ByteBuffer> spare_buffers_;
  size_t queued_bytes_ = 0;
  size_t spare_bytes_ = 0;
  bool closed_ = false;
};

}  // namespace scorch::capture
