#include "sources/runtimes/hotspot/methods.h"

#include <algorithm>

#include "perf/kernel/event_clock.h"
#include "sources/runtimes/hotspot/compressed_stream.h"
#include "sources/runtimes/utf8.h"

namespace scorch::runtimes::hotspot {
namespace {

constexpr size_t most_known_methods = 1 << 17;
/// Room for the longest method with a line for each bytecode.
constexpr uint64_t largest_line_table = 1 << 19;
constexpr uint8_t has_line_table_flag = 1;
/// To read a method takes ten system calls. For its address to mean another one, its class must be dropped, collected
/// and replaced, which takes far longer than this.
constexpr Nanoseconds method_check_interval = 100'000'000;

/// Java's variant of UTF-8 also has a character beyond U+FFFF as two surrogates of three bytes each.
std::string with_joined_surrogates(std::string_view text) {
  std::string joined;
  while (!text.empty()) {
    const auto byte = [&](size_t index) { return static_cast<unsigned>(static_cast<uint8_t>(text[index])); };
    const bool is_pair =
        text.size() >= 6 && byte(0) == 0xed && byte(1) >> 4 == 0xa && byte(3) == 0xed && byte(4) >> 4 == 0xb;
    if (is_pair) {
      append_utf8(0x10000 + ((byte(1) & 15) << 16 | (byte(2) & 63) << 10 | (byte(4) & 15) << 6 | (byte(5) & 63)),
                  joined);
    } else {
      joined += text.front();
    }
    text.remove_prefix(is_pair ? 6 : 1);
  }
  return joined;
}

}  // namespace

std::vector<LineStart> decode_lines(Bytes table, int release) {
  constexpr uint8_t long_form = 0xff;
  std::vector<LineStart> lines;
  ByteCursor cursor(table);
  LineStart start;
  for (uint8_t first = cursor.u8(); first != 0; first = cursor.u8()) {
    start.bytecode_index += first == long_form ? read_compressed_signed(cursor, release) : first >> 3U;
    start.line += first == long_form ? read_compressed_signed(cursor, release) : first & 7U;
    lines.push_back(start);
  }
  if (!cursor.ok()) return {};
  std::ranges::stable_sort(lines, {}, &LineStart::bytecode_index);
  return lines;
}

std::string class_name_in_source(std::string_view internal_name) {
  std::string name(internal_name.substr(0, internal_name.rfind("+0x")));
  std::ranges::replace(name, '/', '.');
  return name;
}

uint32_t JavaMethod::first_line() const {
  return lines.empty() ? 0 : lines.front().line;
}

uint32_t JavaMethod::line_at(uint64_t bytecode_index) const {
  if (bytecode_index >= code_size) return first_line();
  const auto next = std::ranges::upper_bound(lines, bytecode_index, {}, &LineStart::bytecode_index);
  return next == lines.begin() ? 0 : std::prev(next)->line;
}

Methods::Known* Methods::find(uint64_t address, Timestamp time) {
  auto known = known_.find(address);
  if (known == known_.end() || time > known->second.validity_.checked_at + method_check_interval) {
    const Timestamp now = kernel::event_time_now();
    std::optional<JavaMethod> method = read(address);
    if (method) {
      const bool is_new = known == known_.end();
      if (is_new && known_.size() == most_known_methods) known_.clear();
      known = known_.try_emplace(address).first;
      if (known->second.method_ != *method) {
        known->second = {};
        known->second.method_ = std::move(*method);
        known->second.validity_.since = is_new ? 0 : now;
      }
      known->second.validity_.checked_at = now;
    }
  }
  return known != known_.end() && known->second.validity_.covers(time) ? &known->second : nullptr;
}

uint64_t Methods::frame_of(Known& known, uint64_t bytecode_index) {
  const JavaMethod& method = known.method_;
  const auto [frame, is_new] =
      known.frames_.try_emplace(bytecode_index < method.code_size ? bytecode_index : no_bytecode);
  if (is_new)
    frame->second = names_.frame_of(method.name, method.file, method.first_line(), method.line_at(bytecode_index));
  return frame->second;
}

std::optional<JavaMethod> Methods::read(uint64_t address) const {
  const auto& fields = layout_.const_method;
  const uint64_t header_address = memory_.word(address + layout_.method.const_method);
  const Structure header = memory_.structure(header_address, fields.size_of);
  const uint64_t pool_address = header.word(fields.constants);
  const Structure pool = memory_.structure(pool_address, layout_.pool.size_of);
  if (pool.empty()) return std::nullopt;
  const auto constant = [&](uint64_t index) { return symbol_at(pool_address + layout_.pool.size_of + 8 * index); };

  const std::string holder = symbol_at(pool.word(layout_.pool.holder) + layout_.klass.name);
  const std::string name = constant(header.at<uint16_t>(fields.name_index));
  if (holder.empty() || name.empty()) return std::nullopt;
  JavaMethod method = {.name = class_name_in_source(holder) + "." + name,
                       .code_start = header_address + fields.size_of,
                       .code_size = header.at<uint16_t>(fields.code_size)};

  // A method that the VM makes up has a tiny pool of its own, with an index that belongs to its class's.
  const auto file_index = pool.at<uint16_t>(layout_.pool.source_file_index);
  if (file_index != 0 && file_index < pool.at<uint32_t>(layout_.pool.length)) {
    const std::string file = constant(file_index);
    if (file.empty()) return std::nullopt;
    method.file = holder.substr(0, holder.rfind('/') + 1) + file;
  }
  if ((header.at<uint8_t>(fields.flags) & has_line_table_flag) != 0) {
    const uint64_t table = method.code_start + method.code_size;
    const uint64_t end = header_address + uint64_t{8} * header.at<uint32_t>(fields.size_in_words);
    const Structure lines = memory_.structure(table, std::min(end - table, largest_line_table));
    if (lines.empty()) return std::nullopt;
    method.lines = decode_lines(lines.bytes(), layout_.release);
  }
  return method;
}

std::string Methods::symbol_at(uint64_t pointer_address) const {
  const uint64_t symbol = memory_.word(pointer_address);
  const size_t length = memory_.structure(symbol + layout_.symbol.length, 2).at<uint16_t>(0);
  const Structure body =
      memory_.structure(symbol + layout_.symbol.body, std::min(length, records::longest_runtime_text));
  // Java's variant of UTF-8 has no zero bytes, so one shows that this is no symbol.
  const std::string_view text = as_text(body.bytes());
  return with_joined_surrogates(text.find('\0') == std::string_view::npos ? text : "");
}

}  // namespace scorch::runtimes::hotspot
