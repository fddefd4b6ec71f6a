#pragma once

#include "ingest/recording.h"
#include "ingest/sample_filter.h"
#include "profile/profile.h"

namespace scorch::ingest {

/// Counts a recording's samples on all threads, then names each distinct address once.
Result<profile::Profile> load_profile(Recording& recording, const profile::Detail& detail,
                                      const SampleFilter& filter = {});

/// The names of every address in the recording, for its trailer.
Result<ByteBuffer> collect_names(Recording& recording);

}  // namespace scorch::ingest
