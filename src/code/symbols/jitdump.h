// The format is in Linux's tools/perf/Documentation/jitdump-specification.txt.
#pragma once

#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/hash_map.h"
#include "base/string_arena.h"
#include "code/symbols/symbolizer.h"

namespace scorch::symbols {

/// The pieces of code that a jitdump file announces. Each has a generation, from 1 in the file's order. Any thread may
/// call the const methods.
class Jitdump {
 public:
  struct Code {
    /// Its name is empty in the place that a function moved away from.
    Symbol symbol;
    /// Never before that of an earlier generation.
    Timestamp time = 0;
    /// Positions in the file; 0 where it has none.
    uint64_t instructions_at = 0;
    uint64_t lines_at = 0;
  };

  /// Takes the whole file, again each time that it may have grown. The bytes must last until the next call; names stay
  /// valid. A record that is half written waits for the next call. After an error, what came before it still counts.
  Result<> read(Bytes file);

  /// Whether its times can be those of CLOCK_MONOTONIC.
  bool has_monotonic_times() const { return monotonic_; }

  /// Null for a generation that the file lacks.
  const Code* code(uint32_t generation) const;
  /// The newest code at an address at that time, or 0.
  uint32_t generation_at(uint64_t address, Timestamp time) const;
  /// For when times cannot be compared: the code at an address if it only ever held one function, or 0.
  uint32_t only_generation_at(uint64_t address) const;

  Bytes instructions_of(const Code& code) const;
  std::optional<SourceFrame> line_at(const Code& code, uint64_t address) const;

 private:
  Result<> read_header();
  /// These take the record's body and its position in the file, and return whether it was whole.
  bool read_load(ByteCursor body, uint64_t position, Timestamp time);
  bool read_move(ByteCursor body, Timestamp time);
  void add(Code code);
  /// Calls `visit` with each list of generations that may cover the address.
  template <class Visit>
  void for_each_bucket(uint64_t address, const Visit& visit) const;

  Bytes file_;
  uint64_t next_record_ = 0;
  bool swapped_ = false;
  bool monotonic_ = true;
  bool from_v8_ = false;

  std::vector<Code> codes_;
  StringArena names_;
  HashMap<uint64_t, uint32_t> generation_by_index_;
  /// By the address of code that is yet to be loaded.
  HashMap<uint64_t, uint64_t> waiting_lines_;

  /// An index from (shift, address >> shift) to the generations in that bucket, in order. Each piece of code is filed
  /// under a shift that is large enough for it to span at most two buckets.
  HashMap<std::pair<unsigned, uint64_t>, std::vector<uint32_t>> buckets_;
  std::set<unsigned> shifts_;

  mutable std::mutex source_files_mutex_;
  mutable std::set<std::string, std::less<>> source_files_;
};

}  // namespace scorch::symbols
