#include "base/module.h"

#include <algorithm>

#include "base/text.h"

namespace scorch {

// These switches have no default, so that the compiler points here when an enum gains a value.

std::optional<Architecture> known_architecture(uint8_t number) {
  switch (const Architecture value{number}; value) {
    case Architecture::other:
    case Architecture::x86_64:
    case Architecture::aarch64:
      return value;
  }
  return std::nullopt;
}

std::optional<CpuLevel> known_cpu_level(uint8_t number) {
  switch (const CpuLevel value{number}; value) {
    case CpuLevel::unknown:
    case CpuLevel::kernel:
    case CpuLevel::user:
    case CpuLevel::hypervisor:
    case CpuLevel::guest_kernel:
    case CpuLevel::guest_user:
      return value;
  }
  return std::nullopt;
}

std::optional<ModuleKind> known_module_kind(uint8_t number) {
  switch (const ModuleKind value{number}; value) {
    case ModuleKind::unknown:
    case ModuleKind::truncated:
    case ModuleKind::file:
    case ModuleKind::vdso:
    case ModuleKind::jit:
    case ModuleKind::anonymous:
    case ModuleKind::kernel:
    case ModuleKind::kernel_module:
      return value;
  }
  return std::nullopt;
}

BuildId::BuildId(Bytes bytes) : size_(static_cast<uint8_t>(std::min(bytes.size(), max_size))) {
  std::copy_n(bytes.begin(), size_, bytes_.begin());
}

std::string BuildId::hex() const {
  return to_hex(bytes());
}

}  // namespace scorch
