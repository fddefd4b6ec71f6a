#include "model/analysis/location_steps.h"

namespace scorch::analysis {

LocationSteps::LocationSteps(const profile::Profile& profile, const FunctionClasses& functions, Inlines inlines,
                             const CodeGroups* code) {
  starts_.reserve(profile.locations.size() + 1);
  steps_.reserve(profile.frames.size());
  for (const profile::LocationId id : profile.locations.ids()) {
    starts_.push_back(static_cast<uint32_t>(steps_.size()));
    const std::span<const profile::Frame> frames = profile.frames_at(id);
    for (auto index = static_cast<uint32_t>(frames.size()); index-- > 0;) {
      const bool inlined = index + 1 < frames.size();
      if (inlined && inlines == Inlines::dropped) break;
      steps_.push_back({frame_key(functions[frames[index].function], inlined && inlines == Inlines::marked),
                        code != nullptr ? code->of(id, index) : 0});
    }
  }
  starts_.push_back(static_cast<uint32_t>(steps_.size()));
}

}  // namespace scorch::analysis
