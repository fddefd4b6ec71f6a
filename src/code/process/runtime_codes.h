#pragma once

#include <deque>
#include <string>
#include <vector>

#include "base/hash_map.h"
#include "base/module.h"
#include "perf/records/runtime_code.h"

namespace scorch::process {

/// The functions and lines that the frames of runtimes stand for, as far as a recording has told.
///
/// All processes of one runtime share a module. An offset in it holds a function's number and, below that, a line.
class RuntimeCodes {
 public:
  struct Function {
    std::string name;
    std::string file;
    /// The file with its folder, as in "json.decoder.py": many packages have files of one name.
    std::string unit;
  };
  static constexpr uint64_t lines_per_function = 1 << 22;

  bool empty() const { return places_.empty(); }
  void add(const records::RuntimeCode& code, ModuleId module);

  /// In the unknown module if no record gave that number.
  CodeAddress locate(uint32_t number) const { return number < places_.size() ? places_[number] : CodeAddress(); }
  /// Null if there is none. It stays where it is when more are added.
  const Function* function_at(const CodeAddress& address) const;
  static uint32_t line_at(const CodeAddress& address) { return address.offset % lines_per_function; }

 private:
  std::vector<CodeAddress> places_;
  std::deque<Function> functions_;
  HashMap<std::string, size_t> function_numbers_;
};

}  // namespace scorch::process
