#pragma once

#include <memory>

#include "ingest/recording.h"
#include "profile/profile.h"

namespace scorch::ingest {

/// Counts live records with the same steps as `load_profile`, and hands them out a stretch at a time.
///
/// One thread adds records, in time order. Another may call `take`, which does the slow work of naming without holding
/// up the first.
class LiveProfiler final : public records::RecordSink {
 public:
  /// Of `options`, `path` and `on_progress` are not used.
  LiveProfiler(records::EventTable events, const profile::Detail& detail, ReadOptions options);
  ~LiveProfiler() override;

  void add(records::RecordView record) override;

  /// The samples since the last call.
  profile::Profile take();

  /// For use between calls of `take`, on its thread.
  binary::BinaryStore& binaries();
  symbols::Symbolizer& symbolizer();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace scorch::ingest
