#include "code/symbols/kallsyms.h"

#include <algorithm>
#include <cstring>

#include "code/symbols/text_encoding.h"

namespace scorch::symbols {
namespace {

struct KallsymsLine {
  uint64_t address = 0;
  char type = 0;
  std::string_view name;
  /// In brackets; empty for the kernel itself.
  std::string_view module;
};

constexpr std::array<uint8_t, 256> hex_digit_values = [] {
  std::array<uint8_t, 256> values{};
  values.fill(0xff);
  for (uint8_t digit = 0; digit < 16; ++digit) {
    values[static_cast<uint8_t>("0123456789abcdef"[digit])] = digit;
    values[static_cast<uint8_t>("0123456789ABCDEF"[digit])] = digit;
  }
  return values;
}();

/// Copies of the file gain and lose blanks. This is quicker than `trimmed`, which matters for 200,000 lines.
std::string_view without_blanks(std::string_view text) {
  const auto is_blank = [](char letter) { return letter == ' ' || letter == '\t' || letter == '\r'; };
  while (!text.empty() && is_blank(text.front()))
    text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back()))
    text.remove_suffix(1);
  return text;
}

/// "ffffffffc0a01000 t name\t[module]"
std::optional<KallsymsLine> parse_kallsyms_line(std::string_view text) {
  text = without_blanks(text);
  if (text.starts_with("0x")) text.remove_prefix(2);
  KallsymsLine line;
  size_t digits = 0;
  for (; digits < text.size(); ++digits) {
    const uint8_t value = hex_digit_values[static_cast<uint8_t>(text[digits])];
    if (value > 15) break;
    line.address = line.address << 4 | value;
  }
  const std::string_view rest = without_blanks(text.substr(digits));
  if (digits == 0 || rest.size() < 3 || rest.size() == text.size() - digits) return std::nullopt;
  line.type = rest.front();
  line.name = without_blanks(rest.substr(1));
  if (line.name.size() == rest.size() - 1) return std::nullopt;
  if (const size_t bracket = line.name.ends_with(']') ? line.name.rfind('[') : 0; bracket + 1 > 1) {
    line.module = line.name.substr(bracket);
    line.name = line.name.substr(0, line.name.find_first_of(" \t"));
  }
  // Absolute symbols are no addresses, and those with "$" only mark stretches of Arm code.
  if (line.type == 'A' || line.type == 'a' || line.name.starts_with('$')) return std::nullopt;
  return line;
}

bool is_code_type(char type) {
  return type == 't' || type == 'T' || type == 'w' || type == 'W';
}

}  // namespace

void KallsymsTable::Builder::expect_kernel() {
  constexpr size_t usual_count = 128 << 10;
  constexpr size_t usual_name_size = 26;
  entries_.reserve(usual_count);
  text_.reserve(usual_count * usual_name_size);
}

void KallsymsTable::Builder::add(uint64_t address, char type, std::string_view name) {
  if (text_.size() > UINT32_MAX) return;
  entries_.push_back(
      {.start = address, .size = static_cast<uint32_t>(name.size()), .id = static_cast<uint32_t>(text_.size())});
  text_.push_back(type);
  text_.insert(text_.end(), name.begin(), name.end());
}

KallsymsTable KallsymsTable::Builder::finish() && {
  KallsymsTable table;
  table.index_ = SymbolIndex(std::move(entries_));
  table.text_ = std::move(text_);
  return table;
}

std::optional<Symbol> KallsymsTable::symbol_of(SymbolIndex::Aliases aliases, SymbolUse use) const {
  // perf gives an extent only to the last of several aliases, and so chooses that one.
  const SymbolEntry& entry = aliases.back();
  const std::string_view name = name_of(entry);
  if (is_code_type(text_[entry.id]) != (use == SymbolUse::code) || name == "_etext" || name == "_einittext") {
    return std::nullopt;
  }
  // After a module's last function comes memory that is not its own. Like perf, allow for one more page.
  constexpr uint64_t page_size = 4096;
  const uint64_t largest_size = use == SymbolUse::code ? uint64_t{1} << 20 : uint64_t{1} << 30;
  const SymbolIndex::Aliases next = index_.after(aliases);
  const bool has_neighbour = !next.empty() && next.front().start - entry.start <= largest_size;
  return Symbol{.name = name,
                .start = entry.start,
                .size = has_neighbour ? next.front().start - entry.start : page_size + -entry.start % page_size};
}

std::optional<Symbol> KallsymsTable::find(uint64_t address, SymbolUse use) const {
  const SymbolIndex::Aliases aliases = index_.at_or_before(address);
  const auto symbol = aliases.empty() ? std::nullopt : symbol_of(aliases, use);
  return symbol && address - symbol->start < symbol->size ? symbol : std::nullopt;
}

void KallsymsTable::append_functions(std::vector<Symbol>& symbols) const {
  for (SymbolIndex::Aliases aliases = index_.first(); !aliases.empty(); aliases = index_.after(aliases)) {
    if (const auto symbol = symbol_of(aliases, SymbolUse::code)) symbols.push_back(*symbol);
  }
}

std::optional<uint64_t> KallsymsTable::address_of(std::string_view name) const {
  for (const SymbolEntry& entry : index_.entries()) {
    if (name_of(entry) == name) return entry.start;
  }
  return std::nullopt;
}

/// Parses lines as they arrive, through a buffer that stays in the cache. Used by one thread at a time.
class Kallsyms::Reader {
 public:
  explicit Reader(FileDescriptor file) : file_(std::move(file)) {
    refill();
    if (unread_.starts_with(utf8_byte_order_mark)) unread_.remove_prefix(utf8_byte_order_mark.size());
    if (unread_.find('\n') == std::string_view::npos && unread_.find('\r') < unread_.size() - 1) line_end_ = '\r';
  }
  explicit Reader(std::string_view text) : unread_(text) {}

  /// Only before the first line is read.
  bool has_utf16() const { return is_utf16(unread_); }

  /// Valid until the next call.
  std::optional<KallsymsLine> next() {
    for (;;) {
      const size_t newline = unread_.find(line_end_);
      if (newline == std::string_view::npos && refill()) continue;
      if (unread_.empty()) return std::nullopt;
      const std::string_view text = unread_.substr(0, newline);
      unread_.remove_prefix(std::min(text.size() + 1, unread_.size()));
      if (const auto line = parse_kallsyms_line(text)) return line;
    }
  }

  void add_module_line(const KallsymsLine& line) {
    auto found = modules_.find(line.module);
    if (found == modules_.end()) found = modules_.try_emplace(std::string(line.module)).first;
    found->second.add(line.address, line.type, line.name);
  }

  Tables read_to_end() {
    KallsymsTable::Builder kernel;
    while (const auto line = next()) {
      if (line->module.empty()) {
        kernel.add(line->address, line->type, line->name);
      } else {
        add_module_line(*line);
      }
    }
    Tables tables{.kernel = std::move(kernel).finish()};
    for (auto& [name, builder] : modules_) {
      tables.modules.emplace(name, std::move(builder).finish());
    }
    return tables;
  }

 private:
  bool refill() {
    if (!file_) return false;
    // Text that fills the whole buffer is too long to be a line of kallsyms, and is dropped.
    const size_t kept = unread_.size() < buffer_.size() ? unread_.size() : 0;
    if (kept != 0) std::memmove(buffer_.data(), unread_.data(), kept);
    const size_t count = read_some(file_.get(), std::span(buffer_).subspan(kept)).value_or(0);
    unread_ = as_text(Bytes(buffer_).first(kept + count));
    if (count == 0) file_ = FileDescriptor();
    return count != 0;
  }

  FileDescriptor file_;
  ByteBuffer buffer_ = ByteBuffer(64 << 10);
  std::string_view unread_;
  char line_end_ = '\n';
  std::map<std::string, KallsymsTable::Builder, std::less<>> modules_;
};

Kallsyms::Kallsyms(std::unique_ptr<Reader> reader) : reader_(std::move(reader)) {}
Kallsyms::~Kallsyms() = default;

Result<std::unique_ptr<Kallsyms>> Kallsyms::read(FileDescriptor file, const std::string& path) {
  auto reader = std::make_unique<Reader>(std::move(file));
  if (reader->has_utf16()) return fail("{} {}", path, utf16_advice);
  return read_code(std::move(reader), path);
}

std::unique_ptr<Kallsyms> Kallsyms::from_text(std::string_view text) {
  Result<std::unique_ptr<Kallsyms>> kallsyms = read_code(std::make_unique<Reader>(text), "");
  return kallsyms ? std::move(*kallsyms) : nullptr;
}

Result<std::unique_ptr<Kallsyms>> Kallsyms::read_code(std::unique_ptr<Reader> reader, const std::string& path) {
  std::unique_ptr<Kallsyms> kallsyms(new Kallsyms(std::move(reader)));
  KallsymsTable::Builder code;
  code.expect_kernel();
  uint64_t highest = 0;
  size_t count = 0;
  bool ascending = true;
  while (const auto line = kallsyms->reader_->next()) {
    if (!line->module.empty()) {
      kallsyms->reader_->add_module_line(*line);
      continue;
    }
    ++count;
    if (line->address == 0 && (line->name == "_stext" || line->name == "_text")) break;
    code.add(line->address, line->type, line->name);
    ascending = ascending && line->address >= highest;
    highest = std::max(highest, line->address);
    if (ascending && count > 1 && line->name == "_etext") {
      kallsyms->code_end_ = line->address;
      break;
    }
  }
  if (count == 0) return fail("{} lists no kernel symbols", path);
  if (highest == 0) return fail("{} hides its addresses", path);
  kallsyms->code_ = std::move(code).finish();
  return kallsyms;
}

const Kallsyms::Tables& Kallsyms::rest() const {
  return rest_.get([this] { return reader_->read_to_end(); });
}

std::optional<Symbol> Kallsyms::find(uint64_t address, SymbolUse use) const {
  return (address < code_end_ ? code_ : rest().kernel).find(address, use);
}

std::vector<Symbol> Kallsyms::functions() const {
  std::vector<Symbol> symbols;
  code_.append_functions(symbols);
  rest().kernel.append_functions(symbols);
  return symbols;
}

std::optional<uint64_t> Kallsyms::address_of(std::string_view name) const {
  const auto address = code_.address_of(name);
  return address ? address : rest().kernel.address_of(name);
}

const KallsymsTable* Kallsyms::module(std::string_view name) const {
  const auto found = rest().modules.find(name);
  return found == rest().modules.end() ? nullptr : &found->second;
}

}  // namespace scorch::symbols
