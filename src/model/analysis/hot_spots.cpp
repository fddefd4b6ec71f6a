#include "model/analysis/hot_spots.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "model/analysis/grouping.h"

namespace scorch::analysis {
namespace {

using profile::Frame;
using profile::FunctionId;
using profile::Profile;

/// Whether it is a function that somebody could go and change.
bool is_own_code(const Profile& profile, const CodeOwners& owners, FunctionId id) {
  const profile::Function& function = profile.functions[id];
  return owners[id] != Owner::library && function.module != ModuleId::truncated && function.symbol != "_start";
}

/// Knows which code is the user's own, and where a stack comes back to it. In a runtime such as node, that can be a
/// hundred frames from each sample.
class OwnCode {
 public:
  OwnCode(const Profile& profile, const CodeOwners& owners) : profile_(profile) {
    for (const FunctionId id : profile.functions.ids()) {
      functions_.push_back(is_own_code(profile, owners, id));
    }
    innermost_.reserve(profile.locations.size());
    for (const profile::LocationId id : profile.locations.ids()) {
      const std::span<const Frame> frames = profile.frames_at(id);
      const auto own = std::ranges::find_if(frames, [&](const Frame& frame) { return has(frame); });
      innermost_.add(own == frames.end() ? no_function : own->function);
    }
  }

  bool has(const Frame& frame) const { return functions_[raw(frame.function)]; }

  /// The innermost of its functions that is own code.
  std::optional<FunctionId> at(profile::LocationId id) const {
    return innermost_[id] == no_function ? std::nullopt : std::optional(innermost_[id]);
  }

  /// Skips the innermost calls of `stack` that hold no own code, all but the outermost of them, which own code may have
  /// called. At first it skips none, and gives `stack` itself.
  profile::StackId past_inner_libraries(profile::StackId stack) {
    if (!is_in_library(stack)) return stack;
    if (outermost_.empty()) {
      // A pass over all stacks pays only once single steps have cost about as much.
      if (++single_steps_ < profile_.stacks.size() / 16) return stack;
      outermost_.reserve(profile_.stacks.size());
      for (const profile::StackId id : profile_.stacks.ids()) {
        const profile::StackId caller = profile_.stacks[id].caller;
        outermost_.add(is_in_library(caller) ? outermost_[caller] : id);
      }
    }
    return outermost_[stack];
  }

 private:
  static constexpr FunctionId no_function{UINT32_MAX};

  bool is_in_library(profile::StackId stack) const {
    return stack != profile::StackId::none && !at(profile_.stacks[stack].location);
  }

  const Profile& profile_;
  std::vector<bool> functions_;
  IdVector<profile::LocationId, FunctionId> innermost_;
  size_t single_steps_ = 0;
  IdVector<profile::StackId, profile::StackId> outermost_;
};

/// Steps through the frames of an entry, from the innermost. It may leave out a library's frame that another library's
/// frame called.
class FrameCursor {
 public:
  FrameCursor(const Profile& profile, OwnCode& own, const profile::Entry& entry)
      : profile_(profile), own_(own), frames_(profile.frames_at(entry.leaf)), next_(entry.callers) {}

  /// Null after the last.
  const Frame* next() {
    if (frames_.empty() && next_ == profile::StackId::none) return nullptr;
    if (frames_.empty()) {
      const profile::StackNode node = profile_.stacks[own_.past_inner_libraries(next_)];
      frames_ = profile_.frames_at(node.location);
      next_ = node.caller;
    }
    const Frame* frame = frames_.data();
    frames_ = frames_.subspan(1);
    return frame;
  }

 private:
  const Profile& profile_;
  OwnCode& own_;
  std::span<const Frame> frames_;
  profile::StackId next_;
};

/// The frame that an entry's samples are charged to, and the library's frame that this called.
struct Charge {
  const Frame* own = nullptr;
  const Frame* call = nullptr;
};

Charge charge_of(const Profile& profile, const OwnCode& own, const profile::Entry& entry, FrameCursor& frames) {
  Charge charge;
  for (const Frame* frame = frames.next(); frame != nullptr; frame = frames.next()) {
    if (own.has(*frame)) return {frame, charge.call};
    charge.call = frame;
  }
  return {.own = &profile.frames_at(entry.leaf).back()};
}

std::vector<FunctionWeight> heaviest_first(const std::map<FunctionId, Weight>& weights) {
  std::vector<FunctionWeight> list;
  list.reserve(weights.size());
  for (const auto& [function, weight] : weights) {
    list.push_back({function, weight});
  }
  std::ranges::stable_sort(list, heavier, &FunctionWeight::weight);
  return list;
}

struct Surroundings {
  Weight in_own_code;
  std::map<std::pair<std::string_view, uint32_t>, Weight> lines;
  std::map<FunctionId, Weight> library_calls;
  std::map<FunctionId, Weight> callers;

  std::string heaviest_line() const {
    const auto line = std::ranges::min_element(lines, heavier, [](const auto& item) { return item.second; });
    return line == lines.end() ? "" : fmt::format("{}:{}", base_name(line->first.first), line->first.second);
  }
};

/// An interpreter's own start-up comes before the first function of its language, and Rust's `main` after C's.
void drop_start_up(const Profile& profile, std::vector<FunctionWeight>& path) {
  const auto first = std::ranges::find_if(path, [&](const FunctionWeight& step) {
    const profile::Function& function = profile.functions[step.function];
    return (function.named && profile.modules[function.module].kind == ModuleKind::jit) ||
           function.symbol.ends_with("::main");
  });
  if (first != path.end()) path.erase(path.begin(), first);
}

}  // namespace

std::vector<HotFunction> hottest_functions(const Profile& profile, EventId event, const CodeOwners& owners,
                                           size_t count) {
  const FunctionClasses classes = classify_functions(profile, false);
  OwnCode own(profile, owners);
  IdVector<FunctionId, Weight> weights;
  weights.resize(profile.functions.size());
  std::vector<FunctionId> charged(profile.entries.size());
  for (size_t index = 0; index < charged.size(); ++index) {
    const profile::Entry& entry = profile.entries[index];
    if (entry.event != event) continue;
    std::optional<FunctionId> function = own.at(entry.leaf);
    if (!function) {
      FrameCursor frames(profile, own, entry);
      function = charge_of(profile, own, entry, frames).own->function;
    }
    charged[index] = classes[*function];
    weights[charged[index]] += entry.weight;
  }
  std::vector<FunctionId> hottest;
  for (const FunctionId id : weights.ids()) {
    if (weights[id] != Weight{}) hottest.push_back(id);
  }
  const auto kept = hottest.begin() + static_cast<ptrdiff_t>(std::min(count, hottest.size()));
  std::partial_sort(hottest.begin(), kept, hottest.end(), [&](FunctionId left, FunctionId right) {
    return weights[left] != weights[right] ? heavier(weights[left], weights[right]) : left < right;
  });
  hottest.erase(kept, hottest.end());

  std::vector<Surroundings> surroundings(hottest.size());
  for (size_t index = 0; index < charged.size(); ++index) {
    const auto place = std::ranges::find(hottest, charged[index]);
    const profile::Entry& entry = profile.entries[index];
    if (place == hottest.end() || entry.event != event) continue;
    FrameCursor frames(profile, own, entry);
    const Charge charge = charge_of(profile, own, entry, frames);
    Surroundings& around = surroundings[static_cast<size_t>(place - hottest.begin())];
    const std::span<const Frame> at_leaf = profile.frames_at(entry.leaf);
    if (charge.own >= &at_leaf.front() && charge.own <= &at_leaf.back()) around.in_own_code += entry.weight;
    if (charge.own->line != 0) around.lines[{charge.own->file, charge.own->line}] += entry.weight;
    if (charge.call != nullptr) around.library_calls[classes[charge.call->function]] += entry.weight;
    for (const Frame* frame = frames.next(); frame != nullptr; frame = frames.next()) {
      if (classes[frame->function] == *place || !own.has(*frame)) continue;
      if (!profile.functions[frame->function].named) continue;
      around.callers[classes[frame->function]] += entry.weight;
      break;
    }
  }

  std::vector<HotFunction> functions;
  for (size_t index = 0; index < hottest.size(); ++index) {
    const Surroundings& around = surroundings[index];
    functions.push_back({hottest[index], weights[hottest[index]], around.in_own_code, around.heaviest_line(),
                         heaviest_first(around.library_calls), heaviest_first(around.callers)});
  }
  return functions;
}

std::vector<FunctionWeight> hottest_path(const Profile& profile, const Breakdown& samples, const CodeOwners& owners) {
  constexpr double least_share = 0.05;
  const CallTree tree = samples.tree_by_names(least_share);
  std::vector<FunctionWeight> path;
  std::optional<FunctionWeight> library_call;
  for (const CallNode* node = &tree.root(); node->child_count > 0;) {
    const CallNode& callee = tree.nodes[node->first_child];
    if (heavier(node->self, callee.total)) break;
    node = &callee;
    if (!is_own_code(profile, owners, node->function)) {
      if (!library_call) library_call = {node->function, node->total};
      continue;
    }
    // A system call is known by its name in the library.
    if (library_call && !path.empty() && owners[node->function] != Owner::user) path.push_back(*library_call);
    library_call.reset();
    if (!path.empty() && !profile.functions[path.back().function].named) path.pop_back();
    if (std::ranges::count(path, node->function, &FunctionWeight::function) == 0) {
      path.push_back({node->function, node->total});
    }
  }
  if (library_call && !path.empty()) path.push_back(*library_call);
  drop_start_up(profile, path);
  return path;
}

}  // namespace scorch::analysis
