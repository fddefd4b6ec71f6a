#pragma once

#include "model/profile/profile.h"
#include "sources/ingest/recording.h"
#include "sources/ingest/sample_filter.h"

namespace scorch::ingest {

/// Counts a recording's samples on all threads, then names each distinct address once.
Result<profile::Profile> load_profile(Recording& recording, const profile::Detail& detail,
                                      const SampleFilter& filter = {});

/// The names of every address in the recording, for its trailer.
Result<ByteBuffer> collect_names(Recording& recording);

}  // namespace scorch::ingest
