// Valgrind's Callgrind format, which KCachegrind and callgrind_annotate read.
#pragma once

#include <string>
#include <vector>

#include "base/output.h"
#include "model/profile/profile.h"

namespace scorch::exports {

inline constexpr profile::Detail callgrind_detail{.stacks = true, .inlines = true, .lines = true};

struct CallgrindLayout {
  struct Column {
    /// Letters, digits and underscores: see `callgrind_event_name`.
    std::string name;
    EventId event{};
    uint64_t profile::Weight::*counted = &profile::Weight::period;
    /// Left out if empty.
    std::string description;
  };

  std::string creator = "scorch";
  std::vector<Column> columns;
  /// An artificial function that calls the outermost frames.
  std::string root_object = "[all]";
  std::string root_function = "[all]";
  /// Writes "(7) name" once and "(7)" from then on.
  bool compress_names = true;
};

/// Every other character becomes an underscore.
std::string callgrind_event_name(std::string_view name);

/// For each event with samples, a column of its period and one of its samples.
CallgrindLayout default_callgrind_layout(const profile::Profile& profile);

void write_callgrind(Output& output, const profile::Profile& profile, const CallgrindLayout& layout);

}  // namespace scorch::exports
