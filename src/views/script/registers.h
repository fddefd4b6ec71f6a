#pragma once

#include <bit>
#include <string>
#include <string_view>

#include "perf/records/sample.h"

namespace scorch::script {

/// perf's name for a bit of a register mask. `machine` is as `uname -m` gives it; empty means this one.
std::string register_name(std::string_view machine, unsigned index);

/// Calls `visit(index, value)` for each register.
template <class Visit>
void for_each_register(const records::SampledRegisters& registers, Visit&& visit) {
  uint64_t mask = registers.mask;
  for (size_t position = 0; mask != 0 && position < registers.values.size(); ++position, mask &= mask - 1) {
    visit(static_cast<unsigned>(std::countr_zero(mask)), registers.values[position]);
  }
}

}  // namespace scorch::script
