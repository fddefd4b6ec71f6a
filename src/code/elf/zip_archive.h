#pragma once

#include <optional>

#include "base/bytes.h"
#include "base/ids.h"

namespace scorch::elf {

/// The uncompressed member of a zip file, such as an APK, that holds the byte at `offset`. Only such a member can be
/// mapped and run where it is.
std::optional<Bytes> stored_member_at(Bytes archive, FileOffset offset);

}  // namespace scorch::elf
