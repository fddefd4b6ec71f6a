#pragma once

#include "base/hash_map.h"
#include "base/string_arena.h"
#include "views/script/code_names.h"
#include "views/script/fields.h"
#include "views/script/line_buffer.h"

namespace scorch::script {

struct FrameStyle {
  enum class Form : uint8_t {
    /// The whole lines of a call chain's frame: "\t11d0 main+0x90 (/bin/app)\n".
    stack_lines,
    /// What follows an address: " main+0x90 (/bin/app)".
    after_address,
    /// The same for a data address.
    after_data_address,
    /// One end of a branch: "main+0x90(/bin/app)".
    branch,
  };
  Form form = Form::stack_lines;
  Fields fields;
  bool inlines = false;
  /// Where a call is the last instruction of its function, name the next function, as perf does.
  bool names_return_addresses = false;
  bool operator==(const FrameStyle&) const = default;
};

/// The text of addresses in one style, each made once. This is what makes `script` fast.
class FrameText {
 public:
  FrameText(CodeNames& names, const FrameStyle& style) : names_(names), style_(style) {}

  const FrameStyle& style() const { return style_; }

  /// A caller is looked up inside its call, and shown at its return address, which is one byte on.
  std::string_view of(const CodeAddress& address, bool is_return_address = false) {
    auto& texts = texts_[is_return_address ? 1 : 0];
    if (const auto found = texts.find(address); found != texts.end()) return found->second;
    return texts[address] = make(address, address.offset + (is_return_address ? 1 : 0));
  }

 private:
  std::string_view make(const CodeAddress& address, uint64_t shown);
  void write_stack_lines(const CodeAddress& address, uint64_t shown);
  void write_symbol(const std::optional<symbols::Symbol>& symbol, uint64_t shown);
  void write_module(const CodeAddress& address);
  void write_source_line(const CodeAddress& address, const symbols::SourceFrame& frame, uint64_t shown);

  CodeNames& names_;
  FrameStyle style_;
  std::array<HashMap<CodeAddress, std::string_view>, 2> texts_;
  StringArena strings_;
  LineBuffer line_;
};

}  // namespace scorch::script
