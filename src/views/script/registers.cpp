#include "views/script/registers.h"

#include <fmt/core.h>

#include <array>

namespace scorch::script {

std::string register_name(std::string_view machine, unsigned index) {
  if (machine.empty()) machine = host_architecture == Architecture::aarch64 ? "aarch64" : "x86_64";
  if (machine == "x86_64" || machine.ends_with("86")) {
    static constexpr std::array names = {"AX", "BX",    "CX", "DX", "SI", "DI", "BP", "SP",
                                         "IP", "FLAGS", "CS", "SS", "DS", "ES", "FS", "GS"};
    if (index < names.size()) return names[index];
    if (index < 24) return fmt::format("R{}", index - 8);
    // A vector register takes two bits.
    if (index >= 32) return fmt::format("XMM{}{}", (index - 32) / 2, index % 2 == 0 ? "" : "H");
  } else if (machine == "aarch64" || machine == "arm64") {
    static constexpr std::array names = {"lr", "sp", "pc"};
    if (index < 30) return fmt::format("x{}", index);
    if (index < 33) return names[index - 30];
    if (index == 46) return "vg";
  } else if (machine.starts_with("arm") && index >= 11 && index <= 15) {
    static constexpr std::array names = {"fp", "ip", "sp", "lr", "pc"};
    return names[index - 11];
  }
  return fmt::format("r{}", index);
}

}  // namespace scorch::script
