// scorch's side of the memory that it shares with the preloaded library.
#pragma once

#include <functional>
#include <memory>

#include "base/file.h"
#include "perf/kernel/target_run.h"
#include "sources/heap/shared.h"

namespace scorch::heap {

inline constexpr uint64_t default_interval = 512 << 10;

/// The bytes that a sampled block stands for: its size over its chance of being sampled.
uint64_t weight_of(const scorch_heap_allocation& allocation);

/// The profiled program can write anything here, so whatever is read is copied and checked first.
class Channels {
 public:
  /// `interval` is the mean distance between samples, in bytes. Adds to `launch` what makes a command use the channels.
  static Result<std::shared_ptr<Channels>> create(uint64_t interval, kernel::LaunchOptions& launch);
  Channels(const Channels&) = delete;
  Channels& operator=(const Channels&) = delete;
  ~Channels();

  /// Has the threads of a runtime stand still at each sample, until it has been read.
  void hold_runtimes() { area_->reads_runtimes = 1; }

  /// Returns when a writer or `wake` asks for a reading.
  void wait();
  void wake();
  /// Shows each message that has been written. Used by one thread at a time.
  void read(const std::function<void(Bytes message)>& visit);
  /// The programs send nothing more after this.
  void close();

  /// Messages that found no room, or that the program had overwritten.
  uint64_t lost_messages() const;

 private:
  Channels(FileDescriptor file, scorch_heap_area* area) : file_(std::move(file)), area_(area) {}

  void copy_out(size_t channel, uint32_t position, size_t size);

  FileDescriptor file_;
  scorch_heap_area* area_;
  uint64_t damaged_ = 0;
  ByteBuffer message_;
};

}  // namespace scorch::heap
