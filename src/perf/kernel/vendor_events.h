// The processor vendor's event names, from libpfm4. The library is loaded at the first call, because relocating its
// tables takes longer than all the rest of scorch's start. Used by one thread.
#pragma once

#include <linux/perf_event.h>

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"

namespace scorch::kernel {

struct VendorEvent {
  /// "inst_retired.any_p"
  std::string name;
  /// libpfm4's name for the PMU, such as "skl".
  std::string pmu;
  std::string description;
};

/// Fails, with the fix, if libpfm4 is not installed.
Result<> check_vendor_library();

/// Those of this processor, one for each unit mask.
std::vector<VendorEvent> vendor_events();

/// The type and config words for a name, or nothing if it is unknown. A known name with wrong attributes is an error.
Result<std::optional<perf_event_attr>> encode_vendor_event(const std::string& name);

}  // namespace scorch::kernel
