#include "code/symbols/jitdump_lines.h"

#include <algorithm>

#include "base/text.h"

namespace scorch::symbols {
namespace {

/// V8 adds the size of an ELF header to each line's address, for the sake of the files that `perf inject` makes.
constexpr uint64_t v8_line_address_bias = 0x40;
/// The V8 of node 20 writes a script's name with this many of its first bytes overwritten, some of them by NULs.
constexpr size_t v8_overwritten_bytes = 16;

struct JitLine {
  uint64_t offset = 0;
  SourceFrame frame;
};

/// The path in a name such as "JS:*parse /app/main.js:12:3", or nothing.
std::string_view v8_script_of(std::string_view name) {
  const size_t space = std::min(name.find(" /"), name.find(" file:"));
  std::string_view script = name.substr((space != std::string_view::npos ? space : name.rfind(' ')) + 1);
  for (int number = 0; number < 2; ++number) {
    const size_t colon = script.rfind(':');
    if (colon == std::string_view::npos) return {};
    script = script.substr(0, colon);
  }
  return script;
}

/// Reads the next entry's file name. Nothing if it makes no sense.
std::optional<std::string_view> take_file_name(ByteCursor& body, std::string_view previous, std::string_view script) {
  const std::string_view ahead = as_text(body.rest());
  if (!script.empty() && ahead.size() > script.size() && ahead[script.size()] == '\0') {
    const std::string_view written = ahead.substr(0, script.size());
    const std::string_view head = written.substr(0, v8_overwritten_bytes);
    const bool is_overwritten = printable(head) != head;
    if (is_overwritten && written.ends_with(script.substr(std::min(script.size(), v8_overwritten_bytes)))) {
      body.skip(script.size() + 1);
      return script;
    }
  }

  const std::string_view name = body.c_string();
  constexpr std::string_view same_as_previous = "\xff";
  if (name == same_as_previous) return previous;
  if (!script.empty() && printable(name) != name) return std::nullopt;
  return name;
}

}  // namespace

std::optional<SourceFrame> jitdump_line_at(ByteCursor body, const Symbol& function, uint64_t offset, bool from_v8) {
  // Addresses are those of the place where the code was first loaded.
  const uint64_t base = body.u64() + (from_v8 ? v8_line_address_bias : 0);
  const std::string_view script = from_v8 ? v8_script_of(function.name) : std::string_view();

  JitLine best;
  std::string_view file;
  for (uint64_t left = body.u64(); left > 0; --left) {
    JitLine entry{.offset = body.u64() - base, .frame = {.line = body.u32()}};
    body.skip(4);  // The column.
    const std::optional<std::string_view> name = take_file_name(body, file, script);
    // Entries do not state their size, so after a damaged one the rest cannot be found.
    if (!body.ok() || !name || entry.offset > function.size) return std::nullopt;
    entry.frame.file = file = *name;
    if (entry.offset <= offset && entry.offset >= best.offset) best = entry;
  }
  if (best.frame.file.empty()) return std::nullopt;
  return best.frame;
}

}  // namespace scorch::symbols
