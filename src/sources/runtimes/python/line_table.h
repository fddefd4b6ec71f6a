#pragma once

#include <vector>

#include "base/bytes.h"

namespace scorch::runtimes::python {

/// The line of each instruction of one code object.
class LineTable {
 public:
  /// `table` is `co_lnotab` in 3.9, and `co_linetable` from then on. Of a damaged one, it keeps what comes before.
  LineTable(unsigned minor_version, Bytes table, uint32_t first_line);

  /// `position` is in bytes. A frame that has not started is at the first line. 0 for an instruction without a line.
  uint32_t line_at(int32_t position) const;
  size_t size() const { return rows_.size(); }

 private:
  struct Row {
    /// The row holds from the end of the one before it up to this position.
    uint32_t end;
    uint32_t line;
  };

  void read_steps(ByteCursor& cursor);
  void read_ranges(ByteCursor& cursor);
  void read_locations(ByteCursor& cursor);
  void add(uint64_t length, int64_t line);

  uint32_t first_line_;
  std::vector<Row> rows_;
};

}  // namespace scorch::runtimes::python
