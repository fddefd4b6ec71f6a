#pragma once

#include <cstdint>
#include <map>
#include <optional>

namespace scorch::kernel {

/// The length of each compiled BPF function, by its address.
using BpfFunctionLengths = std::map<uint64_t, uint32_t>;

/// Of all programs that are loaded. Nothing if this user may not ask, which takes CAP_SYS_ADMIN.
std::optional<BpfFunctionLengths> loaded_bpf_functions();

}  // namespace scorch::kernel
