#pragma once

#include "model/profile/profile.h"

namespace scorch::page {

/// What decides a frame's colour. The numbers are stored in the page's data, and index `KINDS` in web/profile.js.
enum class FrameKind : uint8_t { user = 0, inlined = 1, kernel = 2, jit = 3, truncated = 4 };

inline FrameKind frame_kind(const profile::Profile& profile, profile::FunctionId function, bool inlined) {
  if (inlined) return FrameKind::inlined;
  const Module& module = profile.modules[profile.functions[function].module];
  if (module.in_kernel()) return FrameKind::kernel;
  if (module.kind == ModuleKind::jit) return FrameKind::jit;
  return module.kind == ModuleKind::truncated ? FrameKind::truncated : FrameKind::user;
}

}  // namespace scorch::page
