// Fields of hardware registers and of the kernel's packed words.
#pragma once

#include <cstdint>

namespace scorch::records {

constexpr bool bit_at(uint64_t word, unsigned position) {
  return (word >> position & 1) != 0;
}

/// Bits `first` to `last`, both included; 32 at most.
constexpr uint32_t bits_at(uint64_t word, unsigned first, unsigned last) {
  return static_cast<uint32_t>(word >> first & ((uint64_t{2} << (last - first)) - 1));
}

}  // namespace scorch::records
