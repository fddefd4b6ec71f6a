// Every wait ends in the kernel's scheduler, under the C library. What a user wants to know is which of their own
// functions made which call. The same goes for allocations.
#pragma once

#include "model/profile/profile.h"

namespace scorch::analysis {

/// Gives the entries of `off-cpu`, `runnable`, `wall` and the heap's events the attributes `caller`, `call`,
/// `call_site` and `called_from`, if the profile has stacks.
void add_user_calls(profile::Profile& profile);

}  // namespace scorch::analysis
