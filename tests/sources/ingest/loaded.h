// Loading a synthetic recording, and reading the profile as text.
#pragma once

#include <fmt/core.h>

#include <map>
#include <string>

#include "sources/ingest/load_profile.h"
#include "support/paths.h"
#include "support/recording_builder.h"

namespace scorch::ingest {

/// Samples by "comm;outermost;...;innermost", each frame as "module+offset".
using StackCounts = std::map<std::string, uint64_t>;

inline StackCounts stack_counts(const profile::Profile& profile) {
  StackCounts counts;
  for (const profile::Entry& entry : profile.entries) {
    std::string text;
    profile.walk_stack(entry, [&](profile::LocationId id) {
      const CodeAddress address = profile.locations[id].address;
      text.insert(0, fmt::format(";{}+{:x}", profile.modules[address.module].name, address.offset));
    });
    counts[std::string(profile.threads[entry.thread].comm) + text] += entry.weight.samples;
  }
  return counts;
}

inline profile::Profile loaded(const test::RecordingBuilder& builder, const profile::Detail& detail = {.stacks = true},
                               const profile::Filter& filter = {}, unsigned threads = 2) {
  const test::ScratchFolder folder;
  Recording recording = test::must(Recording::open({.path = builder.write(folder / "perf.data"), .threads = threads}));
  return test::must(load_profile(recording, detail, filter));
}

}  // namespace scorch::ingest
