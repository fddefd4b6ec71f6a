// The histogram and call arcs of one binary, as gprof reads them.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/output.h"
#include "model/analysis/selection.h"

namespace scorch::elf {
class ElfFile;
}

namespace scorch::exports {

inline constexpr profile::Detail gmon_detail{.stacks = true};

/// What every gmon layout holds.
struct GmonCounts {
  struct Hit {
    LinkAddress address{};
    profile::Weight weight;
  };
  struct Arc {
    /// Inside the call instruction.
    LinkAddress caller{};
    /// The callee's start, where that is known.
    LinkAddress callee{};
    uint64_t samples = 0;
  };

  /// By address.
  std::vector<Hit> hits;
  /// Those with both ends in the binary, by caller and then callee.
  std::vector<Arc> arcs;
};
GmonCounts gather_gmon(const profile::Profile& profile, const analysis::Selection& selection, ModuleId binary);

/// Bins count ticks of one size, whereas periods vary. A tick is about the mean period.
struct GmonScale {
  double ticks_per_period = 0;
  uint32_t ticks_per_unit = 1;
  std::string_view unit = "samples";
};
GmonScale gmon_scale(const profile::Event& event, std::span<const GmonCounts::Hit> hits);

struct GmonBin {
  uint64_t address = 0;
  uint64_t ticks = 0;
};
/// The bins that have hits, by address.
std::vector<GmonBin> fill_gmon_bins(std::span<const GmonCounts::Hit> hits, const GmonScale& scale, uint64_t bin_bytes);

/// The file with the most cost of its own; without any, the kernel or one of its modules.
std::optional<ModuleId> hottest_binary(const profile::Profile& profile, EventId event);

/// GNU's layout, of the samples taken in one binary. Fails, before it writes, if gprof would overflow.
Result<> write_gmon(Output& output, const profile::Profile& profile, EventId event, ModuleId binary,
                    size_t address_bytes = 8);

/// How many samples lie in a compiler's clones, such as `f.isra.0` and `f.cold`. gprof drops those symbols and gives
/// their cost to the function before them.
uint64_t samples_in_clones(const profile::Profile& profile, EventId event, ModuleId binary, const elf::ElfFile& file);

}  // namespace scorch::exports
