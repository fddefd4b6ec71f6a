#pragma once

#include <memory>

#include "model/profile/profile.h"
#include "sources/ingest/recording.h"

namespace scorch::ingest {

/// Counts live records with the same steps as `load_profile`, and hands them out a stretch at a time.
///
/// One thread adds records, in time order, which only copies them. Another may call `take`, which does all the work
/// without holding up the first. Memory stays flat for as long as `take` keeps being called.
class LiveProfiler final : public records::RecordSink {
 public:
  /// `header` has the events, and this machine's features. Of `options`, `path` and `on_progress` are not used.
  LiveProfiler(perfdata::Header header, ReadOptions options);
  ~LiveProfiler() override;

  void add(records::RecordView record) override;

  /// The samples since the last call.
  profile::Profile take(const profile::Detail& detail);

  /// For use between calls of `take`, on its thread.
  store::BinaryStore& binaries();
  symbols::Symbolizer& symbolizer();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace scorch::ingest
