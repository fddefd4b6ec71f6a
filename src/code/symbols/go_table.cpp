#include "code/symbols/go_table.h"

#include <algorithm>

namespace scorch::symbols {
namespace {

constexpr uint32_t go_1_16_magic = 0xfffffffa;
constexpr uint32_t go_1_18_magic = 0xfffffff0;
constexpr uint32_t go_1_20_magic = 0xfffffff1;

// Positions in the runtime's `moduledata`, in words.
constexpr uint64_t module_names_word = 1;
constexpr uint64_t module_lowest_pc_word = 20;
constexpr uint64_t module_highest_pc_word = 21;
constexpr uint64_t module_text_word = 22;
/// The field `gofunc` moves whenever a release adds fields before it, so each of these positions is tried.
constexpr uint64_t first_function_data_word = 38;
constexpr uint64_t last_function_data_word = 48;

// Go's PCDATA_InlTreeIndex and FUNCDATA_InlTree.
constexpr uint32_t inline_index_table = 2;
constexpr uint32_t inlined_calls_slot = 3;
/// Go's FuncFlagSPWrite.
constexpr uint8_t writes_stack_pointer_flag = 2;

}  // namespace

struct GoTable::Function {
  uint64_t start = 0;
  /// Up to the next function, so with the padding between them.
  uint64_t extent = 0;
  std::string_view name;
  /// Positions in `value_tables_`; 0 where there is no table.
  uint32_t frame_table = 0;
  uint32_t file_table = 0;
  uint32_t line_table = 0;
  uint32_t inline_table = 0;
  /// Where the files of its compilation unit start in `unit_files_`.
  uint32_t first_file = 0;
  uint8_t flags = 0;
  std::optional<uint64_t> inlined_calls_address;
};

struct GoTable::InlinedCall {
  std::string_view callee;
  /// The offset in the function of an instruction that has the file, the line and the inline index of the call.
  uint32_t call_offset = 0;
};

struct GoTable::TableRow {
  /// -1 where the table has no value.
  int32_t value = -1;
  /// The offset in the function at which the row ends, or else the table.
  uint64_t end = 0;
};

std::optional<GoTable> GoTable::find(const elf::ElfFile& file) {
  if (!GoImage::may_be_go(file)) return std::nullopt;
  GoTable table(file);
  for (const uint64_t header : table.image_.table_candidates()) {
    if (!table.read_header(header)) continue;
    for (const uint64_t module_data : table.image_.pointers_to(header)) {
      if (table.read_module_data(module_data)) return table;
    }
  }
  return std::nullopt;
}

bool GoTable::read_header(uint64_t address) {
  ByteCursor header = image_.cursor(image_.bytes_at(address));
  const uint32_t magic = header.u32();
  if (magic != go_1_16_magic && magic != go_1_18_magic && magic != go_1_20_magic) return false;
  layout_ = magic == go_1_16_magic ? Layout::go_1_16 : magic == go_1_18_magic ? Layout::go_1_18 : Layout::go_1_20;
  header.skip(2);
  instruction_unit_ = header.u8();
  if (header.u8() != image_.word_size()) return false;
  function_count_ = image_.word(header);
  image_.word(header);                                  // The number of files.
  if (layout_ != Layout::go_1_16) image_.word(header);  // The start of the code, which Go 1.26 no longer fills in.

  names_address_ = address + image_.word(header);
  names_ = image_.bytes_at(names_address_);
  unit_files_ = image_.bytes_at(address + image_.word(header));
  file_names_ = image_.bytes_at(address + image_.word(header));
  value_tables_ = image_.bytes_at(address + image_.word(header));
  functions_address_ = address + image_.word(header);
  functions_ = image_.bytes_at(functions_address_);
  return header.ok() && function_count_ > 0 && function_count_ < functions_.size() / 8;
}

bool GoTable::read_module_data(uint64_t address) {
  const auto field = [&](uint64_t word) { return image_.pointer_at(address + word * image_.word_size()); };
  if (field(module_names_word) != names_address_) return false;
  text_address_ = field(module_text_word);
  // The runtime makes the same check when it starts.
  if (field(module_lowest_pc_word) != start_of(0) || field(module_highest_pc_word) != start_of(function_count_)) {
    return false;
  }
  if (layout_ == Layout::go_1_16) return true;
  for (uint64_t word = first_function_data_word; word <= last_function_data_word; ++word) {
    function_data_address_ = field(word);
    if (inlined_calls_are_sound()) return true;
  }
  function_data_address_.reset();
  return true;
}

/// The first inlined call of any function is made by that function itself. Bytes that are not the real lists of calls
/// do not pass that test many times in a row.
bool GoTable::inlined_calls_are_sound() const {
  constexpr size_t functions_to_check = 32;
  size_t checked = 0;
  for (size_t index = 0; index < function_count_ && checked < functions_to_check; ++index) {
    const std::optional<Function> caller = function(index);
    if (!caller || caller->inline_table == 0 || !caller->inlined_calls_address) continue;
    const std::optional<InlinedCall> call = inlined_call(*caller, 0);
    if (!call || row_at(caller->inline_table, call->call_offset).value != -1) return false;
    ++checked;
  }
  return checked > 0;
}

/// The list has one more entry than there are functions, which gives the end of the last.
uint64_t GoTable::start_of(size_t index) const {
  if (layout_ == Layout::go_1_16) return image_.pointer_at(functions_address_ + index * 2 * image_.word_size());
  return text_address_ + image_.cursor(functions_, index * 8).u32();
}

std::optional<GoTable::Function> GoTable::function(size_t index) const {
  const bool has_pointers = layout_ == Layout::go_1_16;
  const size_t field_size = has_pointers ? image_.word_size() : 4;
  ByteCursor entry = image_.cursor(functions_, (index * 2 + 1) * field_size);
  ByteCursor fields = image_.cursor(functions_, has_pointers ? image_.word(entry) : entry.u32());

  Function found{.start = start_of(index)};
  found.extent = start_of(index + 1) - found.start;
  fields.skip(field_size);  // Its start again.
  found.name = elf::string_at(names_, fields.u32());
  fields.skip(8);  // The size of its arguments, and its call of deferreturn.
  found.frame_table = fields.u32();
  found.file_table = fields.u32();
  found.line_table = fields.u32();
  const uint32_t table_count = fields.u32();
  found.first_file = fields.u32();
  fields.skip(layout_ == Layout::go_1_20 ? 5 : 1);  // Its first line, from Go 1.20 on, and its role.
  found.flags = fields.u8();
  fields.skip(1);
  const uint8_t slot_count = fields.u8();
  const Bytes tables = fields.items(table_count, 4);
  if (!entry.ok() || !fields.ok() || found.name.empty() || found.extent > UINT32_MAX) return std::nullopt;

  found.inline_table = image_.cursor(tables, uint64_t{inline_index_table} * 4).u32();
  if (slot_count <= inlined_calls_slot) return found;
  if (has_pointers) {
    const uint64_t slots = (functions_address_ + fields.position() + field_size - 1) / field_size * field_size;
    found.inlined_calls_address = image_.pointer_at(slots + inlined_calls_slot * field_size);
  } else {
    fields.skip(inlined_calls_slot * field_size);
    const uint32_t offset = fields.u32();
    if (offset != UINT32_MAX && function_data_address_) found.inlined_calls_address = *function_data_address_ + offset;
  }
  return found;
}

std::optional<GoTable::Function> GoTable::function_around(uint64_t address) const {
  size_t low = 0;
  for (size_t high = function_count_; high - low > 1;) {
    const size_t middle = low + (high - low) / 2;
    (start_of(middle) <= address ? low : high) = middle;
  }
  const std::optional<Function> found = function(low);
  return found && address - found->start < found->extent ? found : std::nullopt;
}

/// A table is a list of pairs: a zigzag-coded change of the value, and how many instructions the new value holds for.
GoTable::TableRow GoTable::row_at(uint32_t table, uint64_t offset) const {
  if (table == 0) return {};
  ByteCursor pairs = image_.cursor(value_tables_, table);
  uint32_t value = UINT32_MAX;
  uint64_t end = 0;
  for (bool is_first = true;; is_first = false) {
    const auto change = static_cast<uint32_t>(pairs.uleb128());
    if (!pairs.ok() || (change == 0 && !is_first)) return {.end = end};
    value += (change & 1) != 0 ? ~(change >> 1) : change >> 1;
    end += pairs.uleb128() * instruction_unit_;
    if (offset < end) return {static_cast<int32_t>(value), end};
  }
}

Symbol GoTable::symbol_of(const Function& function) const {
  // The table of files ends with the last instruction. Padding, or C code that Go's linker placed, may come after that.
  const uint64_t code_size = row_at(function.file_table, UINT64_MAX).end;
  const uint64_t size = code_size != 0 ? std::min(code_size, function.extent) : function.extent;
  return {.name = function.name, .start = function.start, .size = size};
}

std::string_view GoTable::file_at(const Function& function, uint64_t offset) const {
  const int32_t number = row_at(function.file_table, offset).value;
  if (number < 0) return {};
  ByteCursor entry = image_.cursor(unit_files_, (uint64_t{function.first_file} + static_cast<uint64_t>(number)) * 4);
  const uint32_t name = entry.u32();
  return entry.ok() ? elf::string_at(file_names_, name) : std::string_view();
}

std::optional<GoTable::InlinedCall> GoTable::inlined_call(const Function& function, uint32_t index) const {
  if (!function.inlined_calls_address) return std::nullopt;
  const uint64_t entry_size = layout_ == Layout::go_1_20 ? 16 : 20;
  const uint64_t name_position = layout_ == Layout::go_1_20 ? 4 : 12;
  ByteCursor entry =
      image_.cursor(image_.bytes_at(*function.inlined_calls_address), index * entry_size + name_position);
  const uint32_t name = entry.u32();
  const InlinedCall call{.callee = elf::string_at(names_, name), .call_offset = entry.u32()};
  const bool starts_a_name = !call.callee.empty() && name > 0 && names_[name - 1] == 0;
  return entry.ok() && starts_a_name && call.call_offset < function.extent ? std::optional(call) : std::nullopt;
}

std::optional<Symbol> GoTable::function_at(uint64_t address) const {
  const std::optional<Function> found = function_around(address);
  if (!found) return std::nullopt;
  const Symbol symbol = symbol_of(*found);
  return address - symbol.start < symbol.size ? std::optional(symbol) : std::nullopt;
}

std::vector<Symbol> GoTable::functions() const {
  std::vector<Symbol> symbols;
  for (size_t index = 0; index < function_count_; ++index) {
    if (const std::optional<Function> found = function(index)) symbols.push_back(symbol_of(*found));
  }
  return symbols;
}

std::optional<GoFrame> GoTable::frame_at(uint64_t address) const {
  const std::optional<Function> found = function_around(address);
  const int32_t size = found ? row_at(found->frame_table, address - found->start).value : -1;
  if (!found || size < 0) return std::nullopt;
  return GoFrame{.function = found->name,
                 .start = found->start,
                 .code_size = symbol_of(*found).size,
                 .size = static_cast<uint32_t>(size),
                 .is_assembly = file_at(*found, 0).ends_with(".s"),
                 .writes_stack_pointer = (found->flags & writes_stack_pointer_flag) != 0};
}

void GoTable::append_source(uint64_t address, std::vector<SourceFrame>& frames) const {
  const std::optional<Function> found = function_around(address);
  if (!found) return;
  const size_t first_frame = frames.size();
  uint64_t offset = address - found->start;
  for (int32_t inner_index = INT32_MAX;;) {
    const int32_t line = row_at(found->line_table, offset).value;
    const int32_t index = row_at(found->inline_table, offset).value;
    // A caller always comes before its callee in the list, which also makes this loop end.
    if (line < 0 || index >= inner_index) return frames.resize(first_frame);
    frames.push_back({.file = file_at(*found, offset), .line = static_cast<uint32_t>(line)});
    const auto call = index < 0 ? std::nullopt : inlined_call(*found, static_cast<uint32_t>(index));
    if (!call) return;
    frames.back().function = call->callee;
    offset = call->call_offset;
    inner_index = index;
  }
}

}  // namespace scorch::symbols
