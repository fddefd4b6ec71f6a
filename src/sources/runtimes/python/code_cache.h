#pragma once

#include <memory>
#include <mutex>

#include "sources/runtimes/code_table.h"
#include "sources/runtimes/memory.h"
#include "sources/runtimes/python/layout.h"
#include "sources/runtimes/python/line_table.h"

namespace scorch::runtimes::python {

/// What is kept of a code object.
struct Code {
  FunctionId function{};
  LineTable lines;
  /// The interpreter's own, which Python leaves out of its tracebacks too.
  bool is_hidden = false;
};

/// The code objects of all processes of one interpreter, by their signatures. Any thread may call it.
class CodeCache {
 public:
  CodeCache(unsigned minor_version, CodeTable& table) : minor_version_(minor_version), table_(table) {}

  /// Null if it is not known, or has been forgotten to make room.
  std::shared_ptr<const Code> find(uint64_t signature) const;
  /// Reads its names and lines, unless it is known. Null if they cannot be read, or make no sense.
  std::shared_ptr<const Code> add(const scorch_python_code& code, Memory& memory);

 private:
  unsigned minor_version_;
  CodeTable& table_;
  /// Never held while memory is read.
  mutable std::mutex mutex_;
  HashMap<uint64_t, std::shared_ptr<const Code>> codes_;
  size_t held_bytes_ = 0;
};

}  // namespace scorch::runtimes::python
