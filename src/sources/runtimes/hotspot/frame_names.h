#pragma once

#include "sources/runtimes/code_table.h"

namespace scorch::runtimes::hotspot {

/// Gives methods and stubs their words in a call chain.
class FrameNames {
 public:
  /// Nothing if the table is already full.
  static std::optional<FrameNames> in(CodeTable& codes) {
    const std::optional<uint64_t> unnamed = add(codes, {records::Runtime::java, "[Java code]"}, 0);
    return unnamed ? std::optional(FrameNames(codes, *unnamed)) : std::nullopt;
  }

  uint64_t frame_of(const std::string& name, const std::string& file = {}, uint32_t first_line = 0, uint32_t line = 0) {
    return add(*codes_, {records::Runtime::java, name, file, first_line}, line).value_or(unnamed_);
  }

 private:
  FrameNames(CodeTable& codes, uint64_t unnamed) : codes_(&codes), unnamed_(unnamed) {}

  static std::optional<uint64_t> add(CodeTable& codes, const Function& function, uint32_t line) {
    const std::optional<FunctionId> id = codes.id_of(function);
    return id ? codes.address_of({*id, line}) : std::nullopt;
  }

  CodeTable* codes_;
  /// Stands for all that come after the table has filled up.
  uint64_t unnamed_;
};

}  // namespace scorch::runtimes::hotspot
