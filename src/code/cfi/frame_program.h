// The interpreter of DW_CFA_* instructions.
#pragma once

#include <optional>

#include "code/cfi/frame_entry.h"
#include "code/cfi/frame_rules.h"

namespace scorch::cfi {

/// The rules in force at `address`, which `entry` covers. Nothing if the instructions up to there make no sense.
std::optional<FrameRules> run_frame_program(const FrameSection& section, const FrameEntry& entry, LinkAddress address);

}  // namespace scorch::cfi
