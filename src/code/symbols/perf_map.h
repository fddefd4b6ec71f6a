#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/hash_map.h"
#include "base/range_map.h"
#include "base/string_arena.h"
#include "code/symbols/symbolizer.h"

namespace scorch::symbols {

/// A perf-PID.map file: lines of "START SIZE NAME", in hexadecimal. Where entries overlap, the later line wins.
class PerfMap {
 public:
  /// Takes the whole text, again each time that the file may have changed. Names stay valid.
  void read(std::string_view text);

  std::optional<Symbol> find(uint64_t address) const;
  /// The names of the earlier lines that also cover the address, latest first.
  OtherNames other_names(uint64_t address) const;
  /// The number, from 1, of the first whole line that is neither blank nor an entry.
  std::optional<size_t> first_bad_line() const { return first_bad_line_; }

 private:
  /// Returns whether the line is blank or an entry.
  bool add_line(std::string_view line);
  void start_over();
  void index_overlaps();

  std::vector<Symbol> entries_;
  RangeMap entry_at_;
  /// The entries that overlap another, in order of their starts.
  struct Overlap {
    uint32_t entry = 0;
    /// The highest end of this entry and those before it.
    uint64_t reach = 0;
  };
  std::vector<Overlap> overlaps_;
  StringArena arena_;
  HashSet<std::string_view> names_;
  std::optional<size_t> first_bad_line_;

  // How far the whole lines went. What follows them may be half written, and is read again.
  size_t whole_bytes_ = 0;
  size_t whole_lines_ = 0;
  size_t whole_entries_ = 0;
  /// Their last bytes, which tell a file that has grown from one that was written anew.
  std::string whole_ending_;
};

}  // namespace scorch::symbols
