// Tells a program's own functions from those of its language's library and of the kernel.
#pragma once

#include "model/profile/profile.h"

namespace scorch::analysis {

enum class Owner : uint8_t { scheduler, kernel, library, user };

using CodeOwners = IdVector<profile::FunctionId, Owner>;
CodeOwners find_owners(const profile::Profile& profile);

}  // namespace scorch::analysis
