// Frames that a runtime defines, such as those of interpreted functions. A call chain has an address for each, in a
// range that no process can map, and a record of scorch's own says what the address stands for. See
// docs/internals/runtimes.md.
#pragma once

#include <optional>
#include <string_view>

#include "base/ids.h"
#include "perf/records/record.h"

namespace scorch::records {

/// The `misc` of a FINISHED_INIT record that holds one. It is one of `perfdata::OwnRecord`.
inline constexpr uint16_t runtime_code_misc = 6;

/// Recordings hold these numbers. Never change or reuse one.
enum class Runtime : uint8_t { python = 1, java = 2 };

/// One line of one function, in whichever process. Its record comes before the first sample of a file that has it.
struct RuntimeCode {
  /// Below `most_runtime_codes`. The recorder counts from 0, and never gives a number another meaning.
  uint32_t number = 0;
  Runtime runtime = Runtime::python;
  /// Qualified. Both texts are any bytes but 0, and at most `longest_runtime_text` of them.
  std::string_view function;
  std::string_view file;
  /// Where the function starts, which tells it from others of its name. Either line is 0 if it is not known.
  uint32_t first_line = 0;
  uint32_t line = 0;
};

inline constexpr uint32_t most_runtime_codes = 1 << 22;
inline constexpr size_t longest_runtime_text = 4096;
/// Above the 56 bits of any user address, and far below those of the kernel.
inline constexpr uint64_t first_runtime_address = uint64_t{0x0f} << 56;

/// Each number has four addresses, so it makes no difference whether a reader takes this for a return address.
constexpr RuntimeAddress runtime_address(uint32_t number) {
  return RuntimeAddress{first_runtime_address + uint64_t{number} * 4 + 2};
}

constexpr std::optional<uint32_t> runtime_number(RuntimeAddress address) {
  const uint64_t number = (raw(address) - first_runtime_address) / 4;
  return number < most_runtime_codes ? std::optional(static_cast<uint32_t>(number)) : std::nullopt;
}

inline bool is_runtime_code(RecordView record) {
  return record.type() == RecordType::finished_init && record.misc() == runtime_code_misc;
}

/// Nothing for another record, or a damaged one. The result points into the record.
std::optional<RuntimeCode> parse_runtime_code(RecordView record);
/// Cuts texts that are too long.
void append_runtime_code(const RuntimeCode& code, ByteBuffer& out);

}  // namespace scorch::records
