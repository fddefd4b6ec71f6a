#pragma once

#include <memory>
#include <optional>
#include <string>

#include "sources/capture/capture.h"
#include "sources/recorder/recent_records.h"

namespace scorch::recorder {

/// Keeps the latest stretch of a capture, and has the capture forget the rest, so that memory stays flat for days.
/// All but the constructor only from the capture's tick, or after its end.
class StretchKeeper {
 public:
  using Clock = RecentRecords::Clock;

  StretchKeeper(std::chrono::milliseconds length, uint64_t most_bytes);

  records::RecordSink& sink() { return recent_; }
  /// `binaries` is the capture's store, which is replaced now and then.
  void tick(capture::Capture& capture, std::shared_ptr<store::BinaryStore>& binaries);
  /// Has the next tick keep the stretch that ends at `end`, in place of the latest.
  void keep_stretch_before(Clock::time_point end) { kept_end_ = end; }
  Stretch take(std::shared_ptr<store::BinaryStore> binaries);

 private:
  std::chrono::milliseconds length_;
  RecentRecords recent_;
  std::optional<Clock::time_point> kept_end_;
  Clock::time_point renewed_at_ = Clock::now();
  Clock::time_point store_begun_ = Clock::now();
};

/// Where the names of a stretch come from.
std::shared_ptr<store::BinaryStore> binaries_of(const Stretch& stretch);
/// For one with `is_cut_short`.
std::string cut_short_warning(const Stretch& stretch);

}  // namespace scorch::recorder
