#include "model/analysis/user_calls.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "model/analysis/code_owners.h"

namespace scorch::analysis {
namespace {

namespace attribute = profile::attribute;
using profile::Frame;
using profile::Profile;

/// "usleep" for the C library's own aliases of it, such as "__GI___usleep".
std::string_view public_name(std::string_view name) {
  for (const std::string_view suffix : {"@", ".constprop.", ".isra.", ".part.", ".cold"}) {
    name = name.substr(0, name.find(suffix));
  }
  for (const std::string_view prefix : {"__GI_", "___", "__libc_", "__new_", "_IO_new_", "_IO_", "__"}) {
    if (name.starts_with(prefix) && name.size() > prefix.size()) name.remove_prefix(prefix.size());
  }
  return name;
}

/// Finds the user's own part of each stack.
class CallFinder {
 public:
  explicit CallFinder(const Profile& profile) : profile_(profile), owners_(find_owners(profile)) {}

  void describe(profile::Entry& entry, profile::AttributeSets& sets) {
    const bool is_blocked = sets.find<std::string_view>(entry.attributes, attribute::state) == attribute::blocked;
    gather_frames(entry);
    const auto caller = find_caller();
    const auto add = [&](std::string_view name, std::string_view text) {
      if (!text.empty()) entry.attributes = sets.with(entry.attributes, name, text);
    };
    add(attribute::caller, function_of(*caller).name);
    if (caller != frames_.begin() && owner(caller[-1]) == Owner::library) {
      add(attribute::call, public_name(function_of(caller[-1]).symbol));
    }
    if (!is_blocked && !is_of_heap(profile_.events[entry.event].kind)) return;
    if (caller->line != 0) add(attribute::call_site, fmt::format("{}:{}", base_name(caller->file), caller->line));
    std::vector<std::string_view> outer;
    for (auto frame = caller + 1; frame != frames_.end() && outer.size() < outer_callers; ++frame) {
      if (owner(*frame) == Owner::user && function_of(*frame).name != "_start")
        outer.push_back(function_of(*frame).name);
    }
    add(attribute::called_from, fmt::format("{}", fmt::join(outer, " < ")));
  }

 private:
  /// A program often waits through a wrapper or two of its own, whatever it waits for.
  static constexpr size_t outer_callers = 3;
  static constexpr size_t most_frames = 96;

  const profile::Function& function_of(const Frame& frame) const { return profile_.functions[frame.function]; }
  Owner owner(const Frame& frame) const { return owners_[frame.function]; }

  void gather_frames(const profile::Entry& entry) {
    frames_.clear();
    profile::LocationId location = entry.leaf;
    for (profile::StackId next = entry.callers;; next = profile_.stacks[next].caller) {
      std::ranges::copy(profile_.frames_at(location), std::back_inserter(frames_));
      if (next == profile::StackId::none || frames_.size() >= most_frames) return;
      location = profile_.stacks[next].location;
    }
  }

  /// A thread of a library or of the kernel has no code of the user's, and goes by its innermost function that tells.
  std::vector<Frame>::const_iterator find_caller() const {
    for (const Owner wanted : {Owner::user, Owner::library, Owner::kernel}) {
      const auto found = std::ranges::find_if(frames_, [&](const Frame& frame) { return owner(frame) == wanted; });
      if (found != frames_.end()) return found;
    }
    return frames_.begin();
  }

  const Profile& profile_;
  CodeOwners owners_;
  /// Innermost first.
  std::vector<Frame> frames_;
};

}  // namespace

void add_user_calls(Profile& profile) {
  const bool has_heap = std::ranges::any_of(profile.events, records::is_of_heap, &profile::Event::kind);
  if (!profile.detail.stacks || (!profile.attributes.has_any(attribute::state) && !has_heap)) return;
  CallFinder finder(profile);
  for (profile::Entry& entry : profile.entries) {
    if (is_made_of_calls(profile.events[entry.event].kind)) finder.describe(entry, profile.attributes);
  }
}

}  // namespace scorch::analysis
