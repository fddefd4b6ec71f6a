#pragma once

#include "base/module.h"

namespace scorch::symbols {

/// Marks an address as that of a variable, which `pack_names` then names as such. No code has this generation.
inline constexpr uint32_t variable_generation = UINT32_MAX;

}  // namespace scorch::symbols
