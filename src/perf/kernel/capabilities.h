#pragma once

#include <linux/capability.h>

namespace scorch::kernel {

/// Whether this thread has a CAP_* value in a way that counts for perf events, BPF and locked memory. Root of a user
/// namespace, as in a rootless container, has every capability, but only over what belongs to that namespace.
bool has_capability(unsigned capability);

}  // namespace scorch::kernel
