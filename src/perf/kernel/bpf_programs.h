#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "base/file.h"

namespace scorch::kernel {

/// The length of each compiled BPF function, by its address.
using BpfFunctionLengths = std::map<uint64_t, uint32_t>;

/// Of all programs that are loaded, but for scorch's own: no sample is taken in those. Nothing if this user may not
/// ask, which takes CAP_SYS_ADMIN.
std::optional<BpfFunctionLengths> loaded_bpf_functions();

/// Loads a program of the kind that runs on samples, to learn whether this user may. It does nothing, is attached to
/// nothing, and goes away with the descriptor.
Result<FileDescriptor> load_idle_bpf_program();

/// `value` has the size of the array's values.
Result<> write_bpf_array(const FileDescriptor& array, uint32_t index, const void* value);
Result<> read_bpf_array(const FileDescriptor& array, uint32_t index, void* value);
/// The values of a hash map, back to back.
ByteBuffer read_bpf_hash(const FileDescriptor& map, size_t key_size, size_t value_size);

/// Has a program for raw tracepoints run at this one, until the result is closed. It needs no tracefs.
Result<FileDescriptor> attach_to_tracepoint(const FileDescriptor& program, const char* name);

}  // namespace scorch::kernel
