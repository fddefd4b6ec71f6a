// What a sampled address belongs to, in terms that hold across processes.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string>

#include "base/bytes.h"
#include "base/ids.h"

namespace scorch {

enum class Architecture : uint8_t { other, x86_64, aarch64 };

#if defined(__x86_64__)
inline constexpr Architecture host_architecture = Architecture::x86_64;
#elif defined(__aarch64__)
inline constexpr Architecture host_architecture = Architecture::aarch64;
#else
inline constexpr Architecture host_architecture = Architecture::other;
#endif

/// The privilege level at which a sample was taken.
enum class CpuLevel : uint8_t { unknown, kernel, user, hypervisor, guest_kernel, guest_user };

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

enum class ModuleKind : uint8_t {
  /// An address that no mapping covers.
  unknown,
  /// Stands in for the frames that a cut stack is missing.
  truncated,
  file,
  vdso,
  /// Executable anonymous memory, one module per process.
  jit,
  /// Memory that holds no code: heap, stack and other anonymous data.
  anonymous,
  kernel,
  /// A loadable module, or code that the kernel announced with KSYMBOL, such as a BPF program.
  kernel_module,
};

enum class ModuleId : uint32_t { unknown = 0, truncated = 1 };

/// A binary or another source of code. Two files at one path with different build ids or inodes are two modules.
struct Module {
  ModuleKind kind = ModuleKind::unknown;
  /// As recorded, and so not to be trusted.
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
  /// JIT code: when the process was forked or ran its program; 0 if that was before the recording.
  Timestamp process_start = 0;
  /// Kernel: the symbol that stood at `anchor_address`, which undoes KASLR. KSYMBOL code: its name.
  std::string anchor_symbol;
  /// Kernel: see above; 0 where addresses were hidden. Kernel module: where it was loaded.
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
  /// Tells apart JIT functions that took turns at one address; otherwise 0.
  uint32_t generation = 0;
  bool operator==(const CodeAddress&) const = default;
};

inline size_t hash_value(const CodeAddress& address) {
  return address.offset + (raw(address.module) | uint64_t{address.generation} << 32) * 0x9e3779b97f4a7c15;
}

}  // namespace scorch
