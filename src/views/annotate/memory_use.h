#pragma once

#include "base/hash_map.h"
#include "model/profile/profile.h"
#include "views/annotate/annotation.h"

namespace scorch::annotate {

/// What the loads and stores of all events say about a function's instructions; or its fetches, if the profile has no
/// loads or stores. Empty unless the profile was loaded with `Subject::memory`.
HashMap<profile::LocationId, MemoryUse> memory_use_in(const profile::Profile& profile, profile::FunctionId function);

}  // namespace scorch::annotate
