// What to do about stacks that end early, by why and where they ended.
#pragma once

#include <string>

#include "model/profile/profile.h"

namespace scorch::analysis::health {

/// A runtime whose code needs other options than a C compiler's.
enum class Runtime : uint8_t { native, java, node, go };

/// The outermost frame that was found, which is the one that unwinding could not get past.
const profile::Function& outermost_function(const profile::Profile& profile, const profile::Entry& entry);

/// Tells whose code a function is.
class Runtimes {
 public:
  explicit Runtimes(const profile::Profile& profile);
  Runtime of(const profile::Function& function, const profile::Entry& entry) const;

 private:
  const profile::Profile& profile_;
  /// Of the binaries. Generated code does not say what made it.
  IdVector<ModuleId, Runtime> of_module_;
  bool has_java_ = false;
  bool has_node_ = false;
};

/// Whether BPF copied the event's stacks, and not the kernel.
bool was_copied_by_bpf(const profile::Profile& profile, EventId event);

struct CutCause {
  records::StackEnd end = records::StackEnd::unexplained;
  Runtime runtime = Runtime::native;
  bool was_copied_by_bpf = false;
  auto operator<=>(const CutCause&) const = default;
};

/// Whole sentences. `module` is where most of these stacks ended.
std::string advice_on_cut_stacks(const profile::Profile& profile, CutCause cause, ModuleId module);
/// For frame-pointer stacks that end without a sign.
std::string advice_on_frame_pointers(Runtime runtime);

}  // namespace scorch::analysis::health
