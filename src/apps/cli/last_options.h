// The options of `record --last`.
#pragma once

#include <vector>

#include "apps/cli/command.h"
#include "sources/recorder/recorder.h"

namespace scorch::cli {

struct LastOptions {
  std::chrono::milliseconds length{};
  std::chrono::milliseconds long_wait{};
  std::optional<uint64_t> most_bytes;
};

std::vector<Option> last_options(LastOptions& options);

/// Passes them on to the capture and the recorder, and refuses what does not go with them.
Result<> apply_last_options(const LastOptions& options, bool rotates, capture::CaptureOptions& capture,
                            recorder::RecorderOptions& recording);

}  // namespace scorch::cli
