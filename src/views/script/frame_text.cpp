#include "views/script/frame_text.h"

#include "base/text.h"

namespace scorch::script {

std::string_view FrameText::make(const CodeAddress& address, uint64_t shown) {
  line_.clear();
  if (style_.form == FrameStyle::Form::stack_lines) {
    write_stack_lines(address, shown);
    return strings_.keep(line_.view());
  }
  if (style_.fields.has(Field::sym)) {
    const bool is_data = style_.form == FrameStyle::Form::after_data_address;
    write_symbol(is_data ? names_.data_symbol_at(address) : names_.symbol_at(address), shown);
  }
  write_module(address);
  if (style_.fields.has(Field::srcline)) write_source_line(address, names_.source_at(address).front(), shown);
  return strings_.keep(line_.view());
}

void FrameText::write_stack_lines(const CodeAddress& address, uint64_t shown) {
  const bool shows_symbol = style_.fields.has(Field::sym);
  const bool shows_source = style_.fields.has(Field::srcline);
  std::optional<symbols::Symbol> symbol;
  if (shows_symbol || style_.inlines) symbol = names_.symbol_at(address);
  bool shows_inlines = style_.inlines && symbol;
  if (style_.names_return_addresses && shown != address.offset && (!symbol || shown - symbol->start >= symbol->size)) {
    const auto next = names_.symbol_at({shown, address.module, address.generation});
    if (next && next->start == shown) {
      symbol = next;
      shows_inlines = false;
    }
  }

  const std::vector<symbols::SourceFrame> no_source(1);
  const auto& source = shows_inlines || shows_source ? names_.source_at(address) : no_source;
  const size_t count = shows_inlines ? source.size() : 1;
  for (size_t index = 0; index < count; ++index) {
    const bool inlined = index + 1 < count;
    line_.put('\t');
    line_.hex(shown, 16);
    if (address.module == ModuleId::truncated) {
      line_.text(" [truncated]");
    } else if (shows_symbol) {
      write_symbol(inlined ? symbols::Symbol{source[index].function, symbol->start} : symbol, shown);
    }
    if (!inlined) write_module(address);
    if (shows_source) write_source_line(address, source[index], shown);
    line_.text(inlined ? " (inlined)\n" : "\n");
  }
}

void FrameText::write_symbol(const std::optional<symbols::Symbol>& symbol, uint64_t shown) {
  if (style_.form != FrameStyle::Form::branch) line_.put(' ');
  line_.name(symbol ? symbol->name : unknown_name);
  if (!symbol || !style_.fields.has(Field::symoff)) return;
  line_.text("+0x");
  line_.hex(shown - symbol->start);
}

void FrameText::write_module(const CodeAddress& address) {
  if (!style_.fields.has(Field::dso)) return;
  line_.text(style_.form == FrameStyle::Form::branch ? "(" : " (");
  line_.name(script_path_of(names_.module_of(address)));
  line_.put(')');
}

void FrameText::write_source_line(const CodeAddress& address, const symbols::SourceFrame& frame, uint64_t shown) {
  if (address.module == ModuleId::unknown || address.module == ModuleId::truncated) return;
  line_.text("\n  ");
  if (frame.file.empty()) {
    line_.name(names_.module_of(address).name);
    line_.print("[{:x}]", shown);
    return;
  }
  line_.name(base_name(frame.file));
  line_.print(":{}", frame.line);
}

}  // namespace scorch::script
