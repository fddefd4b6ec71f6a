#include "code/dwarf/line_rows.h"

#include <dwarf.h>

#include <algorithm>
#include <array>
#include <utility>

namespace scorch::dwarf {

/// The state machine of DWARF 5, section 6.2, without the registers that a profile has no use for.
class LineRows::Machine {
 public:
  Machine(const LineProgram& program, LineRows& table) : program_(program), cursor_(program.opcodes), table_(table) {
    for (size_t opcode = first_special(); opcode < steps_.size(); ++opcode) {
      const size_t adjusted = opcode - first_special();
      steps_[opcode].bytes = static_cast<uint16_t>(adjusted / program.line_range * program.instruction_size);
      steps_[opcode].lines = static_cast<int16_t>(program.line_base + static_cast<int>(adjusted % program.line_range));
    }
  }

  /// Returns the addresses of each sequence.
  std::vector<RangeMap::Range> run() {
    while (!cursor_.at_end()) {
      const uint8_t opcode = cursor_.u8();
      if (opcode < first_special()) {
        run_standard(opcode);
        continue;
      }
      address_ += steps_[opcode].bytes;
      place_.line += static_cast<uint32_t>(steps_[opcode].lines);
      add_row();
    }
    return std::move(ranges_);
  }

 private:
  struct Step {
    uint16_t bytes = 0;
    int16_t lines = 0;
  };
  static constexpr FileLine initial_place{.file = 1, .line = 1};

  size_t first_special() const { return program_.operand_counts.size() + 1; }

  void run_standard(uint8_t opcode) {
    switch (opcode) {
      case 0:
        return run_extended();
      case DW_LNS_copy:
        return add_row();
      case DW_LNS_advance_pc:
        address_ += cursor_.uleb128() * program_.instruction_size;
        return;
      case DW_LNS_advance_line:
        place_.line += static_cast<uint32_t>(cursor_.sleb128());
        return;
      case DW_LNS_set_file:
        place_.file = static_cast<uint32_t>(cursor_.uleb128());
        return;
      case DW_LNS_const_add_pc:
        address_ += steps_.back().bytes;
        return;
      case DW_LNS_fixed_advance_pc:
        address_ += cursor_.u16();
        return;
      default:
        for (unsigned left = program_.operand_counts[opcode - 1U]; left > 0; --left) {
          cursor_.uleb128();
        }
    }
  }

  void run_extended() {
    ByteCursor operation(cursor_.counted_bytes());
    const uint8_t opcode = operation.u8();
    if (opcode == DW_LNE_set_address) {
      address_ = read_unsigned(operation, static_cast<uint8_t>(operation.remaining()));
      discarded_ = is_discarded(address_, program_.encoding);
    } else if (opcode == DW_LNE_end_sequence) {
      end_sequence(discarded_ ? last_address_ : address_);
      address_ = 0;
      place_ = initial_place;
      discarded_ = true;
    }
  }

  void add_row() {
    if (discarded_) return;
    std::vector<Row>& rows = table_.rows_;
    if (rows.size() > first_row_ && (address_ < last_address_ || address_ - start_ > UINT32_MAX)) [[unlikely]] {
      end_sequence(last_address_);
    }
    last_address_ = address_;
    if (rows.size() == first_row_) {
      start_ = address_;
      return rows.push_back({0, place_});
    }

    const auto offset = static_cast<uint32_t>(address_ - start_);
    if (rows.back().offset == offset) {
      rows.back().place = place_;
    } else if (rows.back().place != place_) {
      rows.push_back({offset, place_});
    }
  }

  void end_sequence(uint64_t end) {
    if (table_.rows_.size() == first_row_) return;
    ranges_.push_back({start_, end, static_cast<uint32_t>(table_.sequences_.size())});
    table_.sequences_.push_back({start_, first_row_, table_.rows_.size() - first_row_});
    first_row_ = table_.rows_.size();
  }

  const LineProgram& program_;
  ByteCursor cursor_;
  LineRows& table_;
  std::array<Step, 256> steps_{};
  std::vector<RangeMap::Range> ranges_;

  uint64_t address_ = 0;
  FileLine place_ = initial_place;
  bool discarded_ = true;

  // The state of the sequence that is being decoded.
  uint64_t start_ = 0;
  uint64_t last_address_ = 0;
  size_t first_row_ = 0;
};

LineRows::LineRows(const LineProgram& program) {
  constexpr size_t typical_bytes_per_row = 12;
  rows_.reserve(program.opcodes.size() / typical_bytes_per_row);
  sequence_at_ = RangeMap(Machine(program, *this).run());
}

std::optional<FileLine> LineRows::find(uint64_t address) const {
  const std::optional<uint32_t> index = sequence_at_.find(address);
  if (!index) return std::nullopt;
  const Sequence& sequence = sequences_[*index];
  const std::span<const Row> rows(rows_.data() + sequence.first_row, sequence.row_count);
  const auto after = std::partition_point(rows.begin(), rows.end(),
                                          [&](const Row& row) { return row.offset <= address - sequence.start; });
  return std::prev(after)->place;
}

}  // namespace scorch::dwarf
