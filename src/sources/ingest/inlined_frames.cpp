#include "sources/ingest/inlined_frames.h"

#include <algorithm>

#include "sources/ingest/naming.h"

namespace scorch::ingest {

void add_inlined_frames(profile::Profile& profile, Recording& recording) {
  std::vector<CodeAddress> addresses(profile.locations.size());
  std::ranges::transform(profile.locations, addresses.begin(), &profile::Location::address);
  profile.detail.inlines = true;
  profile.functions = {};
  profile.frames.clear();
  profile.health.shared_names.clear();
  profile.health.name_problems.clear();
  name_locations(profile, addresses, recording.symbolizer(), recording.pool());
}

}  // namespace scorch::ingest
