#pragma once

#include <memory>

#include "model/profile/profile.h"

namespace scorch::profile {

/// Makes a profile from stacks that already have their names, such as a server's answer or a test's. It interns what
/// it is given and copies the text. The ids that it returns are its own: `finish` sorts everything anew.
class Builder {
 public:
  struct NamedFrame {
    std::string_view function;
    std::string_view file;
    uint32_t line = 0;
    /// As in `Function`, whose `symbol` is `function` here.
    std::string_view linkage_name;
    std::string_view unit;
    LinkAddress start{};
    bool has_own_symbol = false;
  };

  explicit Builder(Detail detail = {.stacks = true, .threads = true, .cpus = true, .inlines = true, .lines = true});
  ~Builder();

  /// Its totals are worked out by `finish`.
  EventId event(Event event);
  /// Modules are the same if kind, path and build id are. An empty name becomes the path's last part.
  ModuleId module(const Module& module);
  /// Their locations are those that this builder returned.
  AttributeSets& attributes();
  ThreadId thread(const Thread& thread);
  /// `frames` is innermost first and not empty. Locations are the same if module, offset and frames are. A function
  /// whose name starts with "0x" counts as unnamed.
  LocationId location(ModuleId module, uint64_t offset, std::span<const NamedFrame> frames);
  /// A location of another profile, with its module, link address and place in its symbol.
  LocationId location(const Profile& other, LocationId id);
  /// The outermost frame of a cut stack.
  LocationId truncation();

  /// `stack` is innermost first and not empty. It takes the place of `entry.leaf` and `entry.callers`. One that ends in
  /// `truncation()` was cut, for the reason that `entry` gives, if it gives one.
  void add(Entry entry, std::span<const LocationId> stack);

  Profile finish() &&;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace scorch::profile
