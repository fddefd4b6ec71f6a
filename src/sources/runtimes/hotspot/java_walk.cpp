#include "sources/runtimes/hotspot/java_walk.h"

#include <algorithm>
#include <boost/container/static_vector.hpp>

#include "code/unwind/x86_64.h"
#include "sources/runtimes/hotspot/frame_rules.h"

namespace scorch::runtimes::hotspot {
namespace {

using records::StackEnd;
using unwind::FramePointers;
using unwind::Recovered;
using unwind::Rule;
using Caller = unwind::GeneratedCode::Caller;

/// What one frame says of its caller.
struct Step {
  /// The most likely first. There are none if the frame is not understood.
  boost::container::static_vector<Caller, 6> callers;
  /// Whether the frame is a Java method's, which only some places can have called.
  bool is_java = false;
};

/// Follows a run of frames to the native code that called it. Where a frame has several possible callers, the one
/// counts from which every further step is valid too.
class JavaWalk {
 public:
  JavaWalk(Vm& vm, Timestamp time, const unwind::StackCopy& stack, std::vector<uint64_t>& frames)
      : vm_(vm), time_(time), stack_(stack), frames_(frames) {}

  Caller run(const unwind::GeneratedFrame& first) {
    const uint64_t own_word = frames_.back();
    if (!first.is_innermost) frames_.pop_back();
    const size_t before = frames_.size();
    const Step step = name_and_step(first.at, first.interrupted, false);
    if (!first.is_innermost) {
      frames_.push_back(own_word);
    } else if (frames_.size() > before) {
      frames_.push_back(own_word + 1);
    }
    return follow(step, first.at.sp);
  }

 private:
  /// More than a record holds.
  static constexpr size_t most_words = 16384;
  static constexpr int most_guesses = 32;

  static Caller cut(StackEnd end = StackEnd::no_unwind_rule) { return tl::unexpected(end); }

  /// `sp` is that of the frame that `step` leaves.
  Caller follow(Step step, uint64_t sp) {
    while (step.callers.size() == 1) {
      const Caller caller = step.callers[0];
      if (!caller) return caller;
      if (frames_.size() > most_words) return cut(StackEnd::depth_limit);
      if (caller->sp < sp) return cut();
      // The VM calls some of its stubs directly, but Java methods only through the call stub.
      if (!vm_.code.contains(caller->pc)) return step.is_java || guess_depth_ > 0 ? cut() : caller;

      const size_t before = frames_.size();
      step = name_and_step(*caller, nullptr, step.is_java);
      if (is_call_stub_return(caller->pc)) {
        frames_.push_back(caller->pc);
        return apply(rule_by_frame_pointer, *caller);
      }
      if (frames_.size() == before) return step.callers.empty() ? cut() : step.callers[0];
      frames_.push_back(caller->pc);
      sp = caller->sp + 1;
    }
    return try_each(step, sp);
  }

  Caller try_each(const Step& step, uint64_t sp) {
    const size_t before = frames_.size();
    for (const Caller& caller : step.callers) {
      if (++guesses_ > most_guesses) break;
      reached_frozen_frames_ = false;
      ++guess_depth_;
      const Caller outcome = follow({{caller}, step.is_java}, sp);
      --guess_depth_;
      const bool went_all_the_way = outcome || outcome.error() != StackEnd::no_unwind_rule || reached_frozen_frames_;
      if (went_all_the_way && frames_.size() > before) return outcome;
      frames_.resize(before);
    }
    return step.callers.empty() || step.callers[0] ? cut() : step.callers[0];
  }

  bool is_call_stub_return(uint64_t pc) {
    if (vm_.call_stub_return == 0) vm_.call_stub_return = vm_.memory.word(vm_.layout.statics.call_stub_return_address);
    return pc == vm_.call_stub_return;
  }

  /// Appends the frame's names. A frame that gets none has no callers, or only the reason for that.
  Step name_and_step(const FramePointers& frame, const unwind::Registers* interrupted, bool called_java) {
    if (interrupted == nullptr && is_call_stub_return(frame.pc)) return {{apply(rule_by_frame_pointer, frame)}};
    Blob* blob = vm_.code.find(interrupted != nullptr ? frame.pc : frame.pc - 1, time_);
    if (blob == nullptr) return {};
    if (blob->kind == Blob::Kind::interpreter) return in_interpreter(*blob, frame, interrupted);

    const bool is_stub = blob->kind == Blob::Kind::stub;
    if (is_stub && called_java) {
      // A virtual thread returns to this stub where its outer frames are still in the heap.
      reached_frozen_frames_ = blob->name == "StubRoutines (continuation stubs)";
      return {};
    }
    const uint64_t pc = is_stub || interrupted != nullptr ? frame.pc : pc_before_deoptimization(*blob, frame);
    const CodeSite* site = blob->has_code_at(pc - (interrupted != nullptr ? 0 : 1))
                               ? vm_.sites.find(*blob, pc, interrupted != nullptr, time_)
                               : nullptr;
    if (site == nullptr || (called_java && blob->kind == Blob::Kind::compiled_method && !site->is_recorded)) return {};

    frames_.insert(frames_.end(), site->frames.begin(), site->frames.end());
    Step step = {.is_java = !is_stub};
    for (const Rule rule : site->rules) {
      step.callers.push_back(apply(rule, frame));
    }
    if (interrupted != nullptr && is_adapter(*blob)) {
      // An adapter holds the return address in rax while it makes room for the arguments.
      const uint64_t caller_sp = interrupted->get(unwind::x86_64::r13).value_or(0);
      const uint64_t in_register = interrupted->get(unwind::x86_64::rax).value_or(0);
      step.callers = {step.callers[0], with_pc(stack_.read(frame.sp), caller_sp, frame.fp),
                      FramePointers{in_register, frame.sp, frame.fp}, FramePointers{in_register, caller_sp, frame.fp}};
    }
    return step;
  }

  /// The VM invalidates a waiting frame by changing its return address, and keeps the true one inside the frame.
  uint64_t pc_before_deoptimization(const Blob& blob, const FramePointers& frame) const {
    const auto& fields = vm_.layout.nmethod;
    const bool is_changed =
        frame.pc == blob.copy.word(fields.deopt_handler) || frame.pc == blob.copy.word(fields.deopt_mh_handler);
    return is_changed ? stack_.read(frame.sp + blob.copy.at<uint32_t>(fields.orig_pc_offset)).value_or(0) : frame.pc;
  }

  Step in_interpreter(const Blob& blob, const FramePointers& frame, const unwind::Registers* interrupted) {
    auto& stretches = vm_.frameless_stretches;
    if (stretches.empty()) stretches = find_frameless_stretches(blob, vm_.memory, vm_.layout);
    if (stretches.empty()) return {};
    const auto next = std::ranges::upper_bound(stretches, frame.pc, {}, &FramelessStretch::start);
    if (next != stretches.begin() && frame.pc < std::prev(next)->end) {
      return interrupted != nullptr ? outside_frame(*std::prev(next), frame, *interrupted) : in_intrinsic(frame);
    }
    if (frame.fp < frame.sp) return {};
    const auto slot = [&](int64_t offset) { return stack_.read(frame.fp + static_cast<uint64_t>(offset)); };
    const auto in_register = [&](uint8_t number) {
      return interrupted != nullptr ? interrupted->get(number).value_or(0) : 0;
    };

    // The entry fills the frame from the top down, out of rbx and r13.
    const bool is_filled = frame.sp <= frame.fp + static_cast<uint64_t>(interpreter_slot::last);
    const Recovered address = is_filled ? slot(interpreter_slot::method) : in_register(unwind::x86_64::rbx);
    const Recovered caller_sp =
        frame.sp < frame.fp ? slot(interpreter_slot::caller_sp) : in_register(unwind::x86_64::r13);
    if (!address || !caller_sp) return {{cut(stack_.ending_at(frame.fp))}};
    Methods::Known* known = vm_.methods.find(*address, time_);
    if (known == nullptr) return {};

    // The running method keeps its place in r13, and stores it only for calls.
    const JavaMethod& method = known->method();
    uint64_t bytecode = is_filled ? in_register(unwind::x86_64::r13) : method.code_start;
    if (!method.has_bytecode_at(bytecode)) bytecode = slot(interpreter_slot::bytecode_pointer).value_or(0);
    if (method.code_size != 0 && !method.has_bytecode_at(bytecode)) return {};
    frames_.push_back(vm_.methods.frame_of(*known, bytecode - method.code_start));

    Caller caller = apply(rule_by_frame_pointer, frame);
    if (caller) caller->sp = *caller_sp;
    return {{caller}, true};
  }

  Step outside_frame(const FramelessStretch& stretch, const FramePointers& frame, const unwind::Registers& registers) {
    Methods::Known* known =
        stretch.is_entry ? vm_.methods.find(registers.get(unwind::x86_64::rbx).value_or(0), time_) : nullptr;
    frames_.push_back(known != nullptr ? vm_.methods.frame_of(*known, Methods::no_bytecode)
                                       : vm_.names.frame_of("Interpreter"));

    const uint64_t caller_sp = registers.get(stretch.caller_sp_register).value_or(0);
    const Caller on_top = with_pc(stack_.read(frame.sp), caller_sp, frame.fp);
    const Caller in_register = with_pc(registers.get(stretch.return_register), caller_sp, frame.fp);
    if (!stretch.is_entry) return {{frame.pc == stretch.start ? on_top : in_register}, true};
    return {{on_top, in_register, with_pc(stack_.read(frame.sp + 8), caller_sp, frame.fp)}, true};
  }

  /// The interpreter's entry for a method such as `Math.pow` only calls a stub, perhaps after aligning the stack.
  Step in_intrinsic(const FramePointers& frame) {
    frames_.push_back(vm_.names.frame_of("Interpreter"));
    return {{apply(rule_without_frame(), frame), apply(rule_without_frame(1), frame)}, true};
  }

  static Caller with_pc(Recovered pc, uint64_t sp, uint64_t fp) {
    return pc ? FramePointers{*pc, sp, fp} : cut(pc.error());
  }

  Caller apply(Rule rule, const FramePointers& frame) const {
    const auto bytes = [](int16_t words) { return static_cast<uint64_t>(words) * 8; };
    const uint64_t cfa = (rule.kind == Rule::Kind::from_sp ? frame.sp : frame.fp) + bytes(rule.cfa_words);
    if (cfa <= frame.sp) return cut();
    uint64_t fp = rule.fp_slot == Rule::still_in_register ? frame.fp : 0;
    if (rule.fp_slot != Rule::still_in_register && rule.fp_slot != Rule::overwritten) {
      fp = stack_.read(cfa + bytes(rule.fp_slot)).value_or(0);
    }
    return with_pc(stack_.read(cfa + bytes(rule.return_slot)), cfa, fp);
  }

  Vm& vm_;
  const Timestamp time_;
  const unwind::StackCopy& stack_;
  std::vector<uint64_t>& frames_;
  int guesses_ = 0;
  /// How many of the frames so far had more than one possible caller.
  int guess_depth_ = 0;
  bool reached_frozen_frames_ = false;
};

}  // namespace

Caller walk_java_frames(Vm& vm, Timestamp time, const unwind::GeneratedFrame& first, const unwind::StackCopy& stack,
                        std::vector<uint64_t>& frames) {
  return JavaWalk(vm, time, stack, frames).run(first);
}

}  // namespace scorch::runtimes::hotspot
