#include "apps/cli/last_options.h"

#include "base/quantities.h"
#include "base/text.h"

namespace scorch::cli {

std::vector<Option> last_options(LastOptions& options) {
  const auto into = [](std::chrono::milliseconds& target) {
    return [&target](const std::string& value) { return parse_duration(value).map([&](auto span) { target = span; }); };
  };
  return {
      newer(parsed(
          "--last", "TIME",
          "Keep only the latest stretch, such as 30s or up to two seconds more, and write it on SIGUSR2 and at the end",
          into(options.length))),
      newer(
          parsed("--on-wait", "TIME",
                 "With --last: also write it when a thread that is not merely idle is blocked this long, such as 50ms",
                 into(options.long_wait))),
      newer(parsed("--last-size", "SIZE", "With --last: the most memory for the compressed stretch (default: 128M)",
                   [&options](const std::string& value) {
                     return parse_size(value).map([&](uint64_t size) { options.most_bytes = size; });
                   })),
  };
}

Result<> apply_last_options(const LastOptions& options, bool rotates, capture::CaptureOptions& capture,
                            recorder::RecorderOptions& recording) {
  if (options.length.count() == 0) {
    if (options.long_wait.count() == 0 && !options.most_bytes) return {};
    return fail_usage("--on-wait and --last-size go with --last. Say how much to keep, as in --last 30s");
  }
  if (rotates) return fail_usage("--every writes everything, and --last only the latest stretch: give only one");
  if (recording.max_bytes != 0) {
    return fail_usage(
        "--max-size does not go with --last. Limit its memory with --last-size, and its files with --keep");
  }
  if (base_name(recording.destination.path).empty() || recorder::is_stream(recording.destination)) {
    return fail_usage("--last can write many files, so it needs a file's name for -o");
  }
  recording.last = options.length;
  recording.last_bytes = options.most_bytes.value_or(recording.last_bytes);
  capture.long_wait = static_cast<Nanoseconds>(std::chrono::nanoseconds(options.long_wait).count());
  if (capture.long_wait != 0) capture.wall = true;
  return {};
}

}  // namespace scorch::cli
