#pragma once

#include "model/profile/profile.h"
#include "sources/ingest/recording.h"

namespace scorch::ingest {

/// Names the locations of a profile that was loaded from `recording` again, as with `Detail::inlines`, and reads no
/// record. The entries stay as they are, so they must not have been chosen by their functions. Function ids change.
void add_inlined_frames(profile::Profile& profile, Recording& recording);

}  // namespace scorch::ingest
