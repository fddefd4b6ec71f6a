#pragma once

#include <string>

#include "base/result.h"

namespace scorch::heap {

/// The path of the library to preload, which this writes to a cache folder if it is not there yet.
///
/// The file stays. Processes that outlive scorch pass LD_PRELOAD on, and the loader would complain of a missing file in
/// everything that they start.
Result<std::string> install_library();

}  // namespace scorch::heap
