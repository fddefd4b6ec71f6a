#pragma once

#include "model/profile/profile.h"

namespace scorch::page {

/// What decides a frame's colour. The numbers are stored in the page's data, and index `KINDS` in web/profile.js.
enum class FrameCategory : uint8_t { user = 0, inlined = 1, kernel = 2, jit = 3, truncated = 4 };

inline FrameCategory frame_category(const profile::Profile& profile, profile::FunctionId function, bool inlined) {
  if (inlined) return FrameCategory::inlined;
  const Module& module = profile.modules[profile.functions[function].module];
  if (module.in_kernel()) return FrameCategory::kernel;
  if (module.kind == ModuleKind::jit) return FrameCategory::jit;
  return module.kind == ModuleKind::truncated ? FrameCategory::truncated : FrameCategory::user;
}

}  // namespace scorch::page
