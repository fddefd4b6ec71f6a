#include "code/symbols/signal_trampoline.h"

#include <elf.h>

#include <array>

namespace scorch::symbols {
namespace {

using namespace std::string_view_literals;

struct TrampolineCode {
  uint16_t machine = 0;
  /// The size of the `nop` that comes before it.
  uint8_t lead = 0;
  std::string_view instructions;
  std::string_view name;
};

/// Each loads the number of the system call `rt_sigreturn` or `sigreturn`, and makes that call.
constexpr std::array<TrampolineCode, 5> trampoline_codes = {{
    {EM_X86_64, 1, "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05"sv, "__restore_rt"},
    {EM_X86_64, 1, "\xb8\x0f\x00\x00\x00\x0f\x05"sv, "__restore_rt"},
    {EM_386, 1, "\xb8\xad\x00\x00\x00\xcd\x80"sv, "__restore_rt"},
    {EM_386, 1, "\x58\xb8\x77\x00\x00\x00\xcd\x80"sv, "__restore"},
    {EM_AARCH64, 4, "\x68\x11\x80\xd2\x01\x00\x00\xd4"sv, "__restore_rt"},
}};

}  // namespace

std::optional<SignalTrampoline> signal_trampoline_at(const elf::ElfFile& file, uint64_t address) {
  for (const TrampolineCode& code : trampoline_codes) {
    if (code.machine != file.headers().machine) continue;
    const uint64_t size = code.lead + code.instructions.size();
    const uint64_t earliest_entry = address + 1 - code.instructions.size();
    const std::string_view nearby = as_text(file.bytes_at(LinkAddress{earliest_entry}));
    const size_t position = nearby.substr(0, size + code.instructions.size() - 1).find(code.instructions);
    if (position == std::string_view::npos) continue;
    const uint64_t entry = earliest_entry + position;
    return SignalTrampoline{.symbol = {.name = code.name, .start = entry - code.lead, .size = size}, .entry = entry};
  }
  return std::nullopt;
}

}  // namespace scorch::symbols
