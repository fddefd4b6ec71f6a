// Rules for code without unwind tables, such as musl, the vDSO of AArch64, PLTs and assembly.
//
// A function has no frame at its entry and at its exits. Following the instructions between one of those and the site
// shows how large the frame is there, and where the caller's registers are. It needs no symbols.
#pragma once

#include "code/unwind/rule.h"

namespace scorch::unwind {

/// A rule with offsets, or one of `Rule::Kind::none`. It can be wrong, so the caller that it leads to needs checking.
/// The work for one site is bounded.
Rule infer_rule(const Abi& abi, const Site& site);

/// For an interrupted site whose `rule` has the return address on the stack: whether the frame pointer has yet to be
/// set to that record, or has left it again. The link register then holds the return address as well.
bool is_beside_frame_record(const Abi& abi, const Site& site, Rule rule);

}  // namespace scorch::unwind
