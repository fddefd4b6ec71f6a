#pragma once

#include <cstdint>

#include "code/unwind/abi.h"

namespace scorch::unwind {

/// The way from one instruction to its caller, cut down to what nearly all code needs: the stack pointer, the frame
/// pointer and the return address.
struct Rule {
  enum class Kind : uint8_t {
    /// CFA = sp + 8 * cfa_words
    from_sp,
    /// CFA = fp + 8 * cfa_words
    from_fp,
    /// It does not fit in here, so the full rules must be looked up.
    general,
    /// There are no rules. The frame pointer may lead on.
    none,
    /// There is a caller, but nothing says where it is.
    dead_end,
    /// There is no caller.
    root,
    /// Only for `Arrival::guessed`: no call returns to this address.
    wrong_guess,
  };

  enum class Source : uint8_t {
    /// A table, or code that is known by its bytes.
    certain,
    /// The instructions on a way to the function's return.
    inferred,
    /// Instructions that look like the function's start, or like its tail call. The rule holds only if it leads to a
    /// CFA that is aligned as the ABI asks.
    presumed,

    // The rest are Go's table, for functions of its runtime that need more than their rule.

    /// It leaves a goroutine's stack for the thread's own, and the goroutine's frames go on where it stopped.
    go_system_stack,
    /// It may have moved the stack pointer anywhere, but has a frame record.
    go_moved_pointer,
    /// It is never called: a goroutine's saved registers only point into it.
    go_stand_in,
    /// It gives the goroutine up, so the frames beyond `go_system_stack` are no longer this thread's.
    go_scheduler,
  };

  /// In place of a slot.
  static constexpr int16_t still_in_register = 0;
  static constexpr int16_t overwritten = INT16_MIN;

  Kind kind = Kind::none;
  Source source = Source::certain;
  int16_t cfa_words = 0;
  /// return address = *(CFA + 8 * return_slot)
  int16_t return_slot = still_in_register;
  /// caller's fp = *(CFA + 8 * fp_slot)
  int16_t fp_slot = still_in_register;

  bool is_certain() const { return source == Source::certain; }
  bool is_of_go_runtime() const { return source >= Source::go_system_stack; }
  bool has_offsets() const { return kind == Kind::from_sp || kind == Kind::from_fp; }
};

Rule compact_rule(const Abi& abi, const cfi::FrameRules& rules);

}  // namespace scorch::unwind
