// Identifies a binary, and an instruction in it, independently of where a process has loaded it.
//
// The numbers of the enums in this file are stored in files and on servers. Never change or reuse one: add new values
// at the end. Stored numbers are read through the `known_...` functions, because a newer scorch may have written them.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>

#include "base/bytes.h"
#include "base/ids.h"

namespace scorch {

/// Stored in the `architecture` column of the fleet's table of recordings.
enum class Architecture : uint8_t { other = 0, x86_64 = 1, aarch64 = 2 };
std::optional<Architecture> known_architecture(uint8_t number);

#if defined(__x86_64__)
inline constexpr Architecture host_architecture = Architecture::x86_64;
#elif defined(__aarch64__)
inline constexpr Architecture host_architecture = Architecture::aarch64;
#else
inline constexpr Architecture host_architecture = Architecture::other;
#endif

/// The privilege level at which a sample was taken. The numbers are perf's `PERF_RECORD_MISC_*` CPU modes. They are
/// stored in the header of each record, and in the `level` column of the fleet's table of stacks.
enum class CpuLevel : uint8_t { unknown = 0, kernel = 1, user = 2, hypervisor = 3, guest_kernel = 4, guest_user = 5 };
std::optional<CpuLevel> known_cpu_level(uint8_t number);

/// A GNU build id, cut to the 20 bytes that perf.data has room for.
class BuildId {
 public:
  static constexpr size_t max_size = 20;

  BuildId() = default;
  explicit BuildId(Bytes bytes);

  bool empty() const { return size_ == 0; }
  Bytes bytes() const { return {bytes_.data(), size_}; }
  std::string hex() const;
  /// Equality that allows for old files, which pad shorter ids to 20 bytes with zeros.
  bool matches(const BuildId& other) const { return bytes_ == other.bytes_; }
  auto operator<=>(const BuildId&) const = default;

 private:
  std::array<uint8_t, max_size> bytes_{};
  uint8_t size_ = 0;
};

/// A file as the kernel identified it in a mapping. All zero where the record did not say.
struct Inode {
  uint32_t major = 0;
  uint32_t minor = 0;
  uint64_t number = 0;
  uint64_t generation = 0;
  auto operator<=>(const Inode&) const = default;
};

/// Stored in packed names, and in the `kind` column of the fleet's table of locations.
enum class ModuleKind : uint8_t {
  /// An address that no mapping covers.
  unknown = 0,
  /// Stands in for the frames that a cut stack is missing.
  truncated = 1,
  file = 2,
  vdso = 3,
  /// Executable anonymous memory, one module per process.
  jit = 4,
  /// Memory that holds no code: heap, stack and other anonymous data.
  anonymous = 5,
  kernel = 6,
  /// A loadable module, or code that the kernel announced with KSYMBOL, such as a BPF program.
  kernel_module = 7,
};
std::optional<ModuleKind> known_module_kind(uint8_t number);

enum class ModuleId : uint32_t { unknown = 0, truncated = 1 };

/// A binary or another source of code. Two files at one path with different build ids or inodes are two modules.
struct Module {
  ModuleKind kind = ModuleKind::unknown;
  /// The path that the recording gives, which is untrusted input.
  std::string path;
  /// As `perf report` spells it.
  std::string name;
  BuildId build_id;
  Inode inode;
  /// The owner of JIT code. For a file, the first process seen to map it.
  Pid pid = -1;
  /// JIT code: the jitdump file that the process mapped, if any.
  std::string jitdump_path;
  /// JIT code: the base name of the process's program, such as "node".
  std::string runtime;
  /// JIT code: when the process was forked or ran its program; 0 if that was before the recording. A file without a
  /// build id: when its code was first mapped, since a file that changed after that is no longer what ran.
  Timestamp process_start = 0;
  /// Kernel: a symbol whose address was recorded. Comparing that with its address in a symbol table gives the offset
  /// that KASLR added. KSYMBOL code: its name.
  std::string anchor_symbol;
  /// Kernel: the address of `anchor_symbol`, or 0 if the kernel hid its addresses. Kernel module: its load address.
  /// A member of an archive: its offset in the archive.
  RuntimeAddress anchor_address{};

  bool in_kernel() const { return kind == ModuleKind::kernel || kind == ModuleKind::kernel_module; }
  /// Whether a CodeAddress in it holds a file offset rather than a run-time address.
  bool uses_file_offsets() const { return kind == ModuleKind::file || kind == ModuleKind::vdso; }
};

using Modules = IdVector<ModuleId, Module>;

/// An instruction, wherever its module was loaded. For a caller's frame it is the return address minus one, which
/// lies inside the call.
struct CodeAddress {
  /// A file offset or a run-time address: see `Module::uses_file_offsets`.
  uint64_t offset = 0;
  ModuleId module = ModuleId::unknown;
  /// Distinguishes JIT functions that occupied the same address at different times. It is 0 for all other code.
  uint32_t generation = 0;
  bool operator==(const CodeAddress&) const = default;
};

inline size_t hash_value(const CodeAddress& address) {
  return address.offset + (raw(address.module) | uint64_t{address.generation} << 32) * 0x9e3779b97f4a7c15;
}

}  // namespace scorch
