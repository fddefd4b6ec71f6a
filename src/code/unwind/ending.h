#pragma once

#include <cstdint>

namespace scorch::unwind {

enum class Ending : uint8_t {
  /// The outermost frame has no caller.
  root,
  /// The copy of the stack ended first.
  stack_too_short,
  /// No rule or frame pointer led further.
  lost,
};

}  // namespace scorch::unwind
