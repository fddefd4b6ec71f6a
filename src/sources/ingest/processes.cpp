#include "sources/ingest/processes.h"

namespace scorch::ingest {

profile::Thread with_process(profile::Thread thread, process::ImageId image, const process::Machine& machine) {
  thread.command_line = thread.comm;
  if (image == process::ImageId::none) return thread;
  const process::LoggedImage& logged = machine.process_log()->images()[image];
  if (!logged.description().empty()) thread.command_line = logged.description();
  if (logged.parent_pid > 0) thread.parent_pid = logged.parent_pid;
  return thread;
}

void list_processes(const process::Machine& machine, profile::Profile& profile) {
  if (machine.process_log() == nullptr) return;
  StringArena& strings = profile.strings.emplace_back();
  // Thousands of forked children can share one long command line.
  HashMap<const std::string*, std::string_view> kept;
  for (const process::LoggedImage& image : machine.process_log()->images()) {
    // No record tells of such an image, as with that of a recorded command before its exec.
    if (image.description().empty()) continue;
    const auto [text, is_new] = kept.try_emplace(&image.description());
    if (is_new) text->second = strings.keep(image.description());
    profile.processes.push_back({.pid = image.pid,
                                 .parent_pid = image.parent_pid > 0 ? std::optional(image.parent_pid) : std::nullopt,
                                 .command_line = text->second,
                                 .start = image.start,
                                 .end = image.end,
                                 .began_with_exec = image.replaced != process::ImageId::none});
  }
}

}  // namespace scorch::ingest
