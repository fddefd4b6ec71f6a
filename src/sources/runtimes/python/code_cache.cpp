#include "sources/runtimes/python/code_cache.h"

#include "sources/runtimes/utf8.h"

namespace scorch::runtimes::python {
namespace {

constexpr size_t most_held_bytes = 32 << 20;

std::optional<ByteBuffer> read_data(const scorch_python_data& data, Memory& memory) {
  if (data.size > SCORCH_PYTHON_LONGEST_TABLE) return std::nullopt;
  ByteBuffer bytes(data.size);
  if (!memory.read(data.address, bytes)) return std::nullopt;
  return bytes;
}

/// In UTF-8. Nothing for what cannot be a `str`, or has a character 0, as memory that was freed often does.
std::optional<std::string> read_text(const scorch_python_data& data, Memory& memory) {
  if (data.width != 1 && data.width != 2 && data.width != 4) return std::nullopt;
  const std::optional<ByteBuffer> bytes = read_data(data, memory);
  if (!bytes) return std::nullopt;
  std::string text;
  for (ByteCursor cursor(*bytes); !cursor.at_end();) {
    const uint32_t character = data.width == 1 ? cursor.u8() : data.width == 2 ? cursor.u16() : cursor.u32();
    if (character == 0 || character > 0x10ffff) return std::nullopt;
    // Python keeps the bytes of a path that are no UTF-8 as these surrogates.
    if (character >= 0xdc80 && character <= 0xdcff) {
      text += static_cast<char>(character & 0xff);
    } else {
      append_utf8(character, text);
    }
  }
  return text;
}

}  // namespace

std::shared_ptr<const Code> CodeCache::find(uint64_t signature) const {
  const std::lock_guard lock(mutex_);
  const auto known = codes_.find(signature);
  return known != codes_.end() ? known->second : nullptr;
}

std::shared_ptr<const Code> CodeCache::add(const scorch_python_code& code, Memory& memory) {
  if (std::shared_ptr<const Code> known = find(code.signature)) return known;
  const std::optional<std::string> name = read_text(code.name, memory);
  const std::optional<std::string> file = code.file.width != 0 ? read_text(code.file, memory) : "";
  const std::optional<ByteBuffer> lines = read_data(code.lines, memory);
  if (!name || !file || !lines || code.first_line > INT32_MAX) return nullptr;
  const auto first_line = static_cast<uint32_t>(code.first_line);
  const std::optional<FunctionId> function = table_.id_of({records::Runtime::python, *name, *file, first_line});
  if (!function) return nullptr;

  // From 3.13 on, a frame of this description checks what `__init__` returns.
  const bool is_hidden = first_line == 0 && *name == "__init__";
  auto added = std::make_shared<const Code>(Code{*function, LineTable(minor_version_, *lines, first_line), is_hidden});
  const std::lock_guard lock(mutex_);
  if (held_bytes_ > most_held_bytes) {
    codes_.clear();
    held_bytes_ = 0;
  }
  held_bytes_ += 2 * (sizeof(Code) + added->lines.size() * sizeof(uint64_t));
  return codes_[code.signature] = std::move(added);
}

}  // namespace scorch::runtimes::python
