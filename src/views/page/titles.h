// What a page is called.
#pragma once

#include <string>

#include "model/profile/profile.h"

namespace scorch::page {

/// The recorder's command line, quoted as a shell needs it.
std::string recorder_command(const profile::Profile& profile);

/// The part of that which is the recorded program. Without one, it is the command line of the only process, or else
/// the recording's name.
std::string title_of(const profile::Profile& profile);

/// The event's name, and whether its waits are charged to their wakers.
std::string event_title(const profile::Profile& profile, const profile::Event& event);

/// The shortest ends of two paths that differ: "old/perf.data → new/perf.data".
std::string title_of_comparison(std::string_view before, std::string_view after);

}  // namespace scorch::page
