#pragma once

#include "model/profile/filter.h"
#include "model/profile/profile.h"
#include "sources/ingest/recording.h"

namespace scorch::ingest {

/// Counts a recording's samples on all threads, then names each distinct address once. `fields` are those of
/// tracepoints that are to be kept apart.
Result<profile::Profile> load_profile(Recording& recording, const profile::Detail& detail,
                                      const profile::Filter& filter = {}, std::span<const std::string> fields = {});

/// The names of every address in the recording, for its trailer.
Result<ByteBuffer> collect_names(Recording& recording);

}  // namespace scorch::ingest
