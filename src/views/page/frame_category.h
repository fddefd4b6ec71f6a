#pragma once

#include "model/profile/profile.h"

namespace scorch::page {

/// What decides a frame's colour. The numbers are stored in the page's data, and index `KINDS` in web/logic/names.js.
enum class FrameCategory : uint8_t {
  user = 0,
  inlined = 1,
  kernel = 2,
  runtime = 3,
  truncated = 4,
  inlined_runtime = 5
};

inline FrameCategory frame_category(const profile::Profile& profile, profile::FunctionId function, bool inlined) {
  const Module& module = profile.modules[profile.functions[function].module];
  if (module.kind == ModuleKind::jit) return inlined ? FrameCategory::inlined_runtime : FrameCategory::runtime;
  if (inlined) return FrameCategory::inlined;
  if (module.in_kernel()) return FrameCategory::kernel;
  return module.kind == ModuleKind::truncated ? FrameCategory::truncated : FrameCategory::user;
}

}  // namespace scorch::page
