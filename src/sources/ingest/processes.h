// What a profile with `Detail::command_lines` says of processes.
#pragma once

#include "code/process/machine.h"
#include "model/profile/profile.h"

namespace scorch::ingest {

/// `thread` with the command line and the parent of `image`. Its text points into the machine or is `thread.comm`.
profile::Thread with_process(profile::Thread thread, process::ImageId image, const process::Machine& machine);

/// Fills `Profile::processes`.
void list_processes(const process::Machine& machine, profile::Profile& profile);

}  // namespace scorch::ingest
