// Released files and servers hold these numbers. A list here may grow at its end, and must not change otherwise.
#include "base/module.h"

#include <gtest/gtest.h>

namespace scorch {
namespace {

/// `values` are in the order of their numbers, from 0. All higher numbers must be unknown.
template <class Enum>
void expect_numbers(std::optional<Enum> (*known)(uint8_t), const std::vector<Enum>& values) {
  for (unsigned number = 0; number <= UINT8_MAX; ++number) {
    const std::optional<Enum> expected = number < values.size() ? std::optional(values[number]) : std::nullopt;
    EXPECT_EQ(known(static_cast<uint8_t>(number)), expected) << number;
  }
}

TEST(StoredNumbers, OfArchitectures) {
  expect_numbers(known_architecture, {Architecture::other, Architecture::x86_64, Architecture::aarch64});
}

TEST(StoredNumbers, OfCpuLevels) {
  expect_numbers(known_cpu_level, {CpuLevel::unknown, CpuLevel::kernel, CpuLevel::user, CpuLevel::hypervisor,
                                   CpuLevel::guest_kernel, CpuLevel::guest_user});
}

TEST(StoredNumbers, OfModuleKinds) {
  expect_numbers(known_module_kind,
                 {ModuleKind::unknown, ModuleKind::truncated, ModuleKind::file, ModuleKind::vdso, ModuleKind::jit,
                  ModuleKind::anonymous, ModuleKind::kernel, ModuleKind::kernel_module});
}

}  // namespace
}  // namespace scorch
