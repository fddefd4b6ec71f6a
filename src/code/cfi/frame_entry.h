// The entries of a call-frame section: one per function (FDE), each pointing at one that many share (CIE).
#pragma once

#include <cstdint>
#include <optional>

#include "base/bytes.h"
#include "base/ids.h"

namespace scorch::cfi {

enum class FrameFormat : uint8_t { eh_frame, debug_frame };

struct FrameSection {
  FrameFormat format = FrameFormat::eh_frame;
  LinkAddress address{};
  Bytes bytes;
};

/// Addresses [start, end).
struct FunctionBounds {
  LinkAddress start{};
  LinkAddress end{};

  bool contains(LinkAddress address) const { return address >= start && address < end; }
};

/// An FDE together with its CIE.
struct FrameEntry {
  FunctionBounds bounds;
  /// The CIE's instructions, which give the rules at the start of the function. These and the FDE's own instructions
  /// point into the section.
  Bytes initial_instructions;
  Bytes instructions;
  uint64_t code_alignment = 0;
  int64_t data_alignment = 0;
  uint64_t return_address_register = 0;
  /// DW_EH_PE_*
  uint8_t address_encoding = 0;
  bool has_augmentation_data = false;
  bool is_signal_frame = false;
};

/// Nothing if what is at `position` is a CIE, is damaged, or uses an extension that changes its meaning.
std::optional<FrameEntry> read_frame_entry(const FrameSection& section, uint64_t position);

/// The position after the entry at `position`; nothing at the end.
std::optional<uint64_t> next_frame_entry(const FrameSection& section, uint64_t position);

/// Reads a value in a DW_EH_PE_* encoding, from bytes that start at `origin`. An unknown one fails the cursor.
uint64_t read_frame_pointer(ByteCursor& cursor, uint8_t encoding, LinkAddress origin);

}  // namespace scorch::cfi
