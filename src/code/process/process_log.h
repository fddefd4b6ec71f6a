#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/hash_map.h"
#include "base/ids.h"

namespace scorch::process {

/// What a pid stood for from a fork or an exec until the next exec or its end.
enum class ImageId : uint32_t { none = UINT32_MAX };

/// A recorder learns a command line some time after the exec. The children that were forked meanwhile share this with
/// their parent, so they get it too. Empty while it is not known.
using SharedCommandLine = std::shared_ptr<std::string>;

struct LoggedImage {
  Pid pid = -1;
  /// 0 where it is not known.
  Pid parent_pid = 0;
  /// The main thread's latest name. Empty if no record gave one.
  std::string name;
  SharedCommandLine command_line;
  /// Nothing for what lies outside the recording.
  std::optional<Timestamp> start;
  std::optional<Timestamp> end;
  /// The image that this one's exec replaced.
  ImageId replaced = ImageId::none;

  /// The command line, or else the name.
  const std::string& description() const { return command_line->empty() ? name : *command_line; }
};

/// Every image of a recording. `Machine` forgets those that have gone, and this does not, so a sample needs to keep
/// only an id: what is learned of its process later is there when the recording has been read.
class ProcessLog {
 public:
  /// Starts a process, or with `is_exec` replaces its image.
  ImageId begin(LoggedImage image, bool is_exec);
  /// Tells that a thread lives, and what it is called now.
  void note_thread(Pid pid, Pid tid, std::string_view name);
  /// A process ends with its last thread.
  void note_exit(Pid pid, Pid tid, Pid parent_pid, Timestamp time);

  /// In the order of their starts.
  const IdVector<ImageId, LoggedImage>& images() const { return images_; }

 private:
  struct LiveProcess {
    ImageId image = ImageId::none;
    HashSet<Pid> threads;
  };

  IdVector<ImageId, LoggedImage> images_;
  HashMap<Pid, LiveProcess> live_;
};

}  // namespace scorch::process
