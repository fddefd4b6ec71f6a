#include "code/process/process_log.h"

namespace scorch::process {

ImageId ProcessLog::begin(LoggedImage image, bool is_exec) {
  LiveProcess& process = live_[image.pid];
  if (is_exec && process.image != ImageId::none) {
    images_[process.image].end = image.start;
    image.replaced = process.image;
  }
  process.threads = {image.pid};
  process.image = images_.add(std::move(image));
  return process.image;
}

void ProcessLog::note_thread(Pid pid, Pid tid, std::string_view name) {
  const auto process = live_.find(pid);
  if (process == live_.end()) return;
  process->second.threads.insert(tid);
  if (tid == pid) images_[process->second.image].name = name;
}

void ProcessLog::note_exit(Pid pid, Pid tid, Pid parent_pid, Timestamp time) {
  const auto found = live_.find(pid);
  if (found == live_.end()) return;
  LiveProcess& process = found->second;
  // A recorded command is first seen at its exec, so only its exit names its parent. Old kernels give the process
  // itself there.
  for (ImageId id = process.image; id != ImageId::none && parent_pid != pid; id = images_[id].replaced) {
    if (images_[id].parent_pid != 0) break;
    images_[id].parent_pid = parent_pid;
  }
  process.threads.erase(tid);
  if (!process.threads.empty()) return;
  images_[process.image].end = time;
  live_.erase(found);
}

}  // namespace scorch::process
