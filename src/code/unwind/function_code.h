// What the instructions of a whole function tell: where its calls lead, and how large its frame is.
#pragma once

#include <optional>
#include <vector>

#include "code/unwind/file_rules.h"

namespace scorch::unwind {

/// A function, or the cold part of one, as its unwind table bounds it.
struct FunctionCode {
  const FileRules* rules = nullptr;
  uint64_t start = 0;
  uint64_t end = 0;

  /// Nothing where no table covers the link address.
  static std::optional<FunctionCode> around(const FileRules& rules, uint64_t address);
  bool operator==(const FunctionCode&) const = default;
};

struct PlacedInstruction {
  /// A link address.
  uint64_t address = 0;
  Instruction instruction;

  uint64_t next() const { return address + instruction.length; }
  uint64_t target() const { return address + static_cast<uint64_t>(instruction.distance); }
};

/// In the order of their addresses. Nothing for a function that is very large, or that holds bytes which are no code.
std::optional<std::vector<PlacedInstruction>> instructions_of(const Abi& abi, const FunctionCode& function);

/// The functions in which a thread can be, with the return address of one call, when that call has not returned.
struct CallTargets {
  std::vector<FunctionCode> functions;
  /// The call or a tail call goes through a pointer, or into code that cannot be read, so it may lead anywhere.
  bool may_be_any = false;
  /// One of them goes to a library that was not looked into.
  bool leaves_for_library = false;

  bool includes(const FunctionCode& function) const;
};

/// Where `call`, an instruction of `caller`, goes first. A PLT stub is followed if `library` defines its function.
CallTargets first_targets_of(const FileRules& caller, const PlacedInstruction& call, const FileRules& library);
/// Adds the functions that those jump to, which are their tail calls and their cold parts.
void add_tail_calls(const Abi& abi, const FileRules& library, CallTargets& targets);

/// How many bytes the frame pointer is above the stack pointer when `site` is the next instruction. Nothing unless
/// that is the same on every way from the function's entry, which it is not after `alloca` or a realignment.
std::optional<int64_t> frame_pointer_height(const Abi& abi, const FunctionCode& function, uint64_t site);

}  // namespace scorch::unwind
