#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/output.h"

namespace scorch {

enum class Tone : uint8_t { plain, faint, strong, warm, hot, warning };

/// What the terminal or file that receives text can display. The default suits a pipe or a file.
struct TextStyle {
  bool color = false;
  bool unicode = false;
  /// In columns; 0 where lines may be of any length.
  size_t width = 0;

  /// `text` must have been through `printable`.
  void write(Output& output, Tone tone, std::string_view text) const;
};

/// The tone for a share from 0 to 1, with perf's thresholds: hot from 5%, warm from 0.5%.
Tone heat_of(double share);

}  // namespace scorch
