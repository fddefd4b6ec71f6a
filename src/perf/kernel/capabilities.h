#pragma once

#include <linux/capability.h>

namespace scorch::kernel {

/// Whether a CAP_* value is in this thread's effective set.
bool has_capability(unsigned capability);

}  // namespace scorch::kernel
