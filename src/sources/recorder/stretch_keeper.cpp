#include "sources/recorder/stretch_keeper.h"

#include <algorithm>
#include <utility>

#include "code/store/binary_store.h"

namespace scorch::recorder {
namespace {

/// Each step restates all threads and mappings, and each renewal has the unwinder load its rules again.
constexpr std::chrono::milliseconds shortest_step = std::chrono::seconds(1);
constexpr int steps_per_stretch = 5;
constexpr std::chrono::seconds renewal_interval{10};

}  // namespace

StretchKeeper::StretchKeeper(std::chrono::milliseconds length, uint64_t most_bytes)
    : length_(length), recent_({length, std::max(length / steps_per_stretch, shortest_step), most_bytes}) {}

void StretchKeeper::tick(capture::Capture& capture, std::shared_ptr<store::BinaryStore>& binaries) {
  const Clock::time_point now = Clock::now();
  recent_.age(now, [&capture](records::RecordSink& beginning) {
    // Otherwise a wait of hours would bring all of its time into the stretch in which it ends.
    capture.cut_waits();
    capture.restate(beginning);
  });
  if (now - renewed_at_ >= renewal_interval) {
    renewed_at_ = now;
    // Each store maps every running binary again, so a stretch should span only a few of them.
    if (now - store_begun_ >= length_) {
      store_begun_ = now;
      recent_.keep_binaries(std::exchange(binaries, std::make_shared<store::BinaryStore>()));
    }
    capture.renew(*binaries);
  }
  recent_.drop_before_stretch(std::exchange(kept_end_, std::nullopt).value_or(now));
}

Stretch StretchKeeper::take(std::shared_ptr<store::BinaryStore> binaries) {
  Stretch stretch = recent_.stretch(Clock::now());
  stretch.binaries.push_back(std::move(binaries));
  return stretch;
}

std::shared_ptr<store::BinaryStore> binaries_of(const Stretch& stretch) {
  return std::make_shared<store::BinaryStore>(store::SearchOptions{}, stretch.binaries);
}

std::string cut_short_warning(const Stretch& stretch) {
  return fmt::format("only the last {:.1f} s fitted in memory. Raise --last-size, or lower -F.",
                     std::chrono::duration<double>(stretch.length).count());
}

}  // namespace scorch::recorder
