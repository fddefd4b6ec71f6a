// The functions of a unit, and what was inlined into them. Any thread may call any method.
#pragma once

#include <deque>
#include <string_view>
#include <vector>

#include "base/range_map.h"
#include "code/dwarf/source_index.h"
#include "code/dwarf/unit.h"

namespace scorch::dwarf {

struct InlinedCall {
  static constexpr uint32_t no_caller = UINT32_MAX;

  /// The entry of the function that was called.
  Value callee;
  FileLine site;
  uint32_t column = 0;
  /// The index of the inlined call that this one lies in.
  uint32_t caller = no_caller;
};

class Function {
 public:
  Function(const Unit& unit, uint64_t offset) : unit_(unit), offset_(offset) {}

  /// The innermost inlined call that holds an address, or null.
  const InlinedCall* call_at(uint64_t address) const;
  const InlinedCall* caller_of(const InlinedCall& call) const;
  std::string_view callee_name(const InlinedCall& call) const;
  /// Whether the call only puts back a part that the compiler split off its caller, and so is not in the source.
  bool rejoins_caller(const InlinedCall& call) const;
  SourcePlace declaration() const;

 private:
  struct Callee {
    std::string_view name;
    bool is_part_of_caller = false;
  };
  struct Body {
    std::vector<InlinedCall> calls;
    RangeMap call_at;
    /// The callee for each of `calls`. They are read on demand, because few are ever needed and they lie
    /// scattered over the file.
    std::vector<Lazy<Callee>> callees;
  };

  const Body& body() const;
  Body read_body() const;
  const Callee& callee_of(const InlinedCall& call) const;

  const Unit& unit_;
  uint64_t offset_;
  Lazy<Body> body_;
};

class FunctionIndex {
 public:
  enum class Reach : uint8_t {
    /// Jumps over the insides of types and functions, which are most of a unit.
    top_level,
    /// Also finds the functions in there: lambdas, nested functions and OpenMP's outlined ones.
    everywhere,
  };

  FunctionIndex(const Unit& unit, Reach reach);

  const Function* find(uint64_t address) const;
  /// Whether the index has every function, so that `Reach::everywhere` would find no more.
  bool is_complete() const { return complete_; }
  bool is_damaged() const { return damaged_; }

 private:
  std::deque<Function> functions_;
  RangeMap function_at_;
  bool complete_ = true;
  bool damaged_ = false;
};

}  // namespace scorch::dwarf
