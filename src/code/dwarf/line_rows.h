#pragma once

#include <optional>
#include <vector>

#include "base/range_map.h"
#include "code/dwarf/forms.h"

namespace scorch::dwarf {

struct FileLine {
  /// A number in the unit's line table.
  uint32_t file = 0;
  uint32_t line = 0;
  bool operator==(const FileLine&) const = default;
};

/// A line program, with what its header says about running it.
struct LineProgram {
  Encoding encoding;
  uint8_t instruction_size = 1;
  int8_t line_base = 0;
  /// Not 0, unless there are no opcodes.
  uint8_t line_range = 1;
  /// The number of operands of each standard opcode, from opcode 1 on. Higher opcodes are DWARF's "special" ones.
  Bytes operand_counts;
  Bytes opcodes;
};

/// What a line program says, in one row for each change of file or line.
class LineRows {
 public:
  explicit LineRows(const LineProgram& program);

  std::optional<FileLine> find(uint64_t address) const;

 private:
  class Machine;

  struct Row {
    /// From the start of its sequence.
    uint32_t offset = 0;
    FileLine place;
  };
  struct Sequence {
    uint64_t start = 0;
    size_t first_row = 0;
    size_t row_count = 0;
  };

  std::vector<Row> rows_;
  std::vector<Sequence> sequences_;
  RangeMap sequence_at_;
};

}  // namespace scorch::dwarf
