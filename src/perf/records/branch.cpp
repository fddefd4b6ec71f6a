#include "perf/records/branch.h"

#include <array>

#include "perf/records/bit_field.h"

namespace scorch::records {

Branch branch_at(Words branches, size_t index) {
  static constexpr std::array<std::string_view, 15> types = {"",         "COND", "UNCOND",  "IND",    "CALL",
                                                             "IND_CALL", "RET",  "SYSCALL", "SYSRET", "COND_CALL",
                                                             "COND_RET", "ERET", "IRQ",     "SERROR", "NO_TX"};
  static constexpr std::array<std::string_view, 16> extended_types = {
      "FAULT_ALGN", "FAULT_DATA", "FAULT_INST", "ARCH_1", "ARCH_2", "ARCH_3", "ARCH_4", "ARCH_5"};
  static constexpr std::array<std::string_view, 4> speculations = {"", "SPEC_WRONG_PATH", "NON_SPEC_CORRECT_PATH",
                                                                   "SPEC_CORRECT_PATH"};
  const uint64_t flags = branches[index * 3 + 2];
  const uint32_t type = bits_at(flags, 20, 23);
  return {.from = RuntimeAddress{branches[index * 3]},
          .to = RuntimeAddress{branches[index * 3 + 1]},
          .mispredicted = bit_at(flags, 0),
          .predicted = bit_at(flags, 1),
          .in_transaction = bit_at(flags, 2),
          .aborted = bit_at(flags, 3),
          .cycles = static_cast<uint16_t>(flags >> 4),
          .type = type < types.size() ? types[type] : extended_types[bits_at(flags, 26, 29)],
          .speculation = speculations[bits_at(flags, 24, 25)]};
}

}  // namespace scorch::records
