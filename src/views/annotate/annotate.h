// From a profile to an Annotation. Any `profile::Detail` will do: lines are looked up here. With
// `Subject::memory`, instructions also get their misses and latency.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "model/analysis/selection.h"
#include "views/annotate/annotation.h"

namespace scorch::store {
class BinaryStore;
}
namespace scorch::symbols {
class Symbolizer;
}

namespace scorch::annotate {

/// Source that was built under `from` now lies under `to`.
struct SourcePrefix {
  std::string from;
  std::string to;
};
/// Takes "OLD=NEW".
Result<SourcePrefix> parse_source_prefix(std::string_view text);

/// Tests put a made-up kernel here.
struct RunningKernelFiles {
  std::string kcore = "/proc/kcore";
  std::string kallsyms = "/proc/kallsyms";
};

struct Options {
  std::vector<SourcePrefix> source_prefixes;
  /// Without it, inlined code counts as the line that called it.
  bool inlines = true;
  /// A function that has samples at its own address also gets those of the places where it was inlined.
  bool with_inlined_copies = false;
  bool intel_syntax = false;
  RunningKernelFiles running_kernel;
};

/// The functions with selected samples that `name` means, hottest first: those of that name, mangled or not, or else
/// those whose name ends in "::name". "<...>" stands for any arguments of a template. Functions that the profile has
/// only as inlined frames come last. An empty name means all. Fails, with a hint, if there is none.
Result<std::vector<profile::FunctionId>> find_functions(const profile::Profile& profile,
                                                        const analysis::Selection& selection, std::string_view name);

/// Never fails: what is missing is told in `Annotation::notes`. It reads files, so keep it off a thread that draws.
Annotation annotate_function(const profile::Profile& profile, profile::FunctionId function,
                             const analysis::Selection& selection, store::BinaryStore& binaries,
                             symbols::Symbolizer& symbolizer, const Options& options = {});

}  // namespace scorch::annotate
