#include "code/unwind/inference.h"

#include <algorithm>
#include <deque>
#include <optional>
#include <vector>

#include "base/hash_map.h"
#include "code/unwind/stack_effect.h"

namespace scorch::unwind {
namespace {

/// An instruction, and what has happened on one way to it.
struct Way {
  uint64_t address = 0;
  StackEffect effect;
};

/// What following every way from one instruction, the origin, has shown.
struct Findings {
  std::optional<StackEffect> at_site;
  std::optional<StackEffect> at_exit;
  std::optional<StackEffect> at_first_call;
  /// At a jump through a pointer that could be a tail call.
  std::optional<StackEffect> at_tail_call;
  /// The first jump through a pointer, of any kind.
  std::optional<Way> to_indirect_jump;
};

/// The first instruction after a call, a jump or a return. A function's entry is among these.
struct Origin {
  uint64_t address = 0;
  /// The last instruction before it that is no padding.
  Instruction previous;
  uint64_t previous_address = 0;
};

class Inference {
 public:
  Inference(const Abi& abi, const Site& site) : abi_(abi), site_(site) {}

  Rule run() {
    const Findings ahead = explore_from_site();
    std::optional<Rule> rule = rule_from(ahead.at_site, ahead.at_exit, Rule::Source::inferred);
    if (!rule && ahead.at_first_call) rule = retry_with_frameless_calls();
    if (!rule) rule = search_backwards();
    if (!rule && ahead.to_indirect_jump) rule = search_from_switch(*ahead.at_site, *ahead.to_indirect_jump);
    if (!rule) rule = rule_from(ahead.at_site, ahead.at_tail_call, Rule::Source::presumed);
    return rule.value_or(Rule{});
  }

 private:
  /// Limits, in instructions.
  static constexpr int budget_for_site = 65536;
  static constexpr int budget_for_origin = 8192;
  static constexpr int budget_for_callee = 2048;
  /// How far before the site its function may start, in bytes.
  static constexpr uint64_t max_distance_back = 4096;

  static uint64_t target_of(const Instruction& instruction, uint64_t address) {
    return address + static_cast<uint64_t>(instruction.distance);
  }

  Instruction decode(uint64_t address) {
    --budget_;
    return abi_.decode(site_.file, LinkAddress{address});
  }

  std::optional<Rule> rule_from(const std::optional<StackEffect>& at_site,
                                const std::optional<StackEffect>& without_frame, Rule::Source source) const {
    std::optional<Rule> rule = at_site && without_frame ? at_site->rule(abi_, *without_frame) : std::nullopt;
    if (rule) rule->source = source;
    return rule;
  }

  Findings explore_from_site() {
    Findings found;
    Way way = {.address = raw(site_.address)};
    if (!site_.is_interrupted) {
      const Instruction call = abi_.call_before(site_).value_or(Instruction{});
      found.at_first_call = way.effect;
      way.effect.apply_call(needs_frame(call, way.address - call.length));
    }
    found.at_site = way.effect;
    return explore(way, found);
  }

  /// On x86-64, GCC does not align the stack for a callee that it knows to have no need of that. Such callees take long
  /// to recognize, so that is done only for a site that has no other way to an exit.
  std::optional<Rule> retry_with_frameless_calls() {
    if (abi_.link_register != Abi::no_register) return std::nullopt;
    examines_callees_ = true;
    const Findings found = explore_from_site();
    examines_callees_ = false;
    return rule_from(found.at_site, found.at_exit, Rule::Source::inferred);
  }

  /// For a site from which no way leads to an exit: its function never returns, or ends in a jump through a pointer.
  /// An earlier instruction of the function may have a way to an exit, or be its entry.
  std::optional<Rule> search_backwards() {
    const std::vector<Origin> origins = origins_before_site();
    for (auto origin = origins.rbegin(); origin != origins.rend() && budget_ > 0; ++origin) {
      if (!leads_to_site(origin->address)) continue;
      const Findings found = explore({origin->address, {}}, {});
      if (const auto rule = rule_from(found.at_site, found.at_exit, Rule::Source::inferred)) return rule;
      if (found.at_first_call && found.at_first_call->has_built_frame(abi_)) {
        return rule_from(found.at_site, StackEffect(), Rule::Source::presumed);
      }
      // Code that calls nothing may be a function of its own, which the one before only seems to run into.
      if (!found.at_first_call && origin->previous.flow == Flow::call)
        doubt(origin->previous, origin->previous_address);
    }
    return std::nullopt;
  }

  /// Most candidates for the function's entry never reach the site. They share much code, which is read only once.
  bool leads_to_site(uint64_t origin) {
    // With an exit given, the search ends at the site.
    if (explore({origin, {}}, {.at_exit = StackEffect()}, dead_ends_).at_site) return true;
    dead_ends_.insert(visited_.begin(), visited_.end());
    return false;
  }

  void doubt(const Instruction& call, uint64_t address) {
    if (!surely_returns(call, address)) doubtful_returns_.insert(address + call.length);
  }

  /// No way leads into a case of a `switch`, since its table is not read. In a loop, the case leads back to the jump
  /// that chose it, and that jump can be reached from the entry.
  std::optional<Rule> search_from_switch(const StackEffect& at_site, Way to_jump) const {
    const Site jump = {site_.file, LinkAddress{to_jump.address}, true};
    const std::optional<Rule> at_jump = Inference(abi_, jump).search_backwards();
    if (!at_jump) return std::nullopt;
    to_jump.effect.remove_frame(abi_, *at_jump);
    if (!to_jump.effect.can_leave(abi_)) return std::nullopt;
    return rule_from(at_site, to_jump.effect, Rule::Source::presumed);
  }

  /// Where instructions differ in length, decoding from an arbitrary byte falls into step after a few of them. Nothing
  /// is returned unless it then meets the site.
  std::vector<Origin> origins_before_site() {
    const uint64_t end = raw(site_.address);
    std::vector<Origin> origins;
    Origin next;
    const auto note = [&](uint64_t address) {
      next.address = address;
      if (next.previous.flow != Flow::next && next.previous.flow != Flow::branch) origins.push_back(next);
    };
    uint64_t address = end - std::min(end, max_distance_back);
    // Nothing is known of what comes before the first instruction.
    next.previous.flow = Flow::next;
    while (address < end) {
      const Instruction instruction = decode(address);
      if (instruction.flow != Flow::padding) {
        note(address);
        next = {.previous = instruction, .previous_address = address};
      }
      address += std::max(instruction.length, abi_.instruction_alignment);
    }
    if (address != end) return {};
    if (site_.is_interrupted) note(end);
    return origins;
  }

  /// Follows all ways until it has found the site and an exit. A call may be the last instruction of its function, so
  /// the ways that pass the fewest calls go first.
  Findings explore(const Way& start, Findings found, const HashSet<uint64_t>& avoided = {}) {
    const int least_budget = std::max(budget_ - budget_for_origin, 0);
    ways_ = {start};
    ways_after_calls_.clear();
    visited_.clear();
    while (budget_ > least_budget && !(found.at_site && found.at_exit)) {
      if (ways_.empty()) ways_.swap(ways_after_calls_);
      if (ways_.empty()) break;
      const Way way = ways_.front();
      ways_.pop_front();
      if (!avoided.contains(way.address) && visited_.insert(way.address).second) follow(way, found);
    }
    return found;
  }

  /// Goes as far as the next instruction that does not simply lead to the one after it.
  void follow(Way way, Findings& found) {
    while (budget_ > 0) {
      const uint64_t address = way.address;
      if (site_.is_interrupted && address == raw(site_.address) && !found.at_site) found.at_site = way.effect;
      const Instruction instruction = decode(address);
      way.address += instruction.length;
      way.effect.apply(instruction);
      switch (instruction.flow) {
        case Flow::next:
        case Flow::padding:
          continue;
        case Flow::call:
          return pass_call(way, needs_frame(instruction, address), found);
        case Flow::branch:
          ways_.push_back(way);
          [[fallthrough]];
        case Flow::jump:
          return ways_.push_back({target_of(instruction, address), way.effect});
        case Flow::return_to_caller:
        case Flow::tail_call:
          return note_exit(way.effect, found.at_exit);
        case Flow::indirect_jump:
          note_exit(way.effect, found.at_tail_call);
          [[fallthrough]];
        case Flow::dispatch:
          if (!found.to_indirect_jump) found.to_indirect_jump = {address, way.effect};
          return;
        default:
          return;
      }
    }
  }

  void pass_call(Way way, bool is_from_frame, Findings& found) {
    if (is_from_frame && way.effect.has_entered_next_function(abi_)) return;
    if (!found.at_first_call) found.at_first_call = way.effect;
    way.effect.apply_call(is_from_frame);
    if (!site_.is_interrupted && way.address == raw(site_.address) && !found.at_site) found.at_site = way.effect;
    if (!doubtful_returns_.contains(way.address)) ways_after_calls_.push_back(way);
  }

  void note_exit(const StackEffect& effect, std::optional<StackEffect>& first) const {
    if (!first && effect.can_leave(abi_)) first = effect;
  }

  bool needs_frame(const Instruction& call, uint64_t address) {
    return !examines_callees_ || !surely_returns(call, address);
  }

  bool surely_returns(const Instruction& call, uint64_t address) {
    return call.has_target && is_self_contained(target_of(call, address));
  }

  /// Whether the function returns, and calls only others of which this is true.
  bool is_self_contained(uint64_t entry, int depth = 0) {
    constexpr int max_depth = 4;
    if (const auto known = callees_.find(entry); known != callees_.end()) return known->second;
    callees_[entry] = false;
    if (depth == max_depth) return false;

    const int least_budget = std::max(budget_ - budget_for_callee, 0);
    bool returns = false;
    HashSet<uint64_t> seen;
    for (std::vector<uint64_t> pending = {entry}; !pending.empty();) {
      const uint64_t address = pending.back();
      pending.pop_back();
      if (!seen.insert(address).second) continue;
      const Instruction instruction = decode(address);
      const uint64_t target = target_of(instruction, address);
      if (budget_ <= least_budget || instruction.flow == Flow::tail_call) return false;
      if (instruction.flow == Flow::call && !(instruction.has_target && is_self_contained(target, depth + 1))) {
        return false;
      }
      returns = returns || instruction.flow == Flow::return_to_caller;
      if (instruction.flow == Flow::jump || instruction.flow == Flow::branch) pending.push_back(target);
      if (instruction.falls_through()) pending.push_back(address + instruction.length);
    }
    callees_[entry] = returns;
    return returns;
  }

  const Abi& abi_;
  const Site& site_;
  int budget_ = budget_for_site;
  std::deque<Way> ways_;
  std::deque<Way> ways_after_calls_;
  HashSet<uint64_t> visited_;
  /// Addresses from which no path of execution reaches the site.
  HashSet<uint64_t> dead_ends_;
  /// Return addresses of calls that may never return. No path is followed past them.
  HashSet<uint64_t> doubtful_returns_;
  bool examines_callees_ = false;
  /// Whether each is self-contained.
  HashMap<uint64_t, bool> callees_;
};

}  // namespace

Rule infer_rule(const Abi& abi, const Site& site) {
  return Inference(abi, site).run();
}

bool is_beside_frame_record(const Abi& abi, const Site& site, Rule rule) {
  constexpr int max_instructions = 32;
  const bool has_record = rule.kind == Rule::Kind::from_sp && rule.return_slot == rule.fp_slot + 1;
  int64_t record_above_sp = 8 * (rule.cfa_words + rule.fp_slot);
  uint64_t address = raw(site.address);
  for (int count = 0; count < max_instructions; ++count) {
    const Instruction instruction = abi.decode(site.file, LinkAddress{address});
    address += instruction.length;
    // Older versions of Clang describe no epilogues.
    if (instruction.flow == Flow::return_to_caller) return true;
    if (instruction.flow != Flow::next && instruction.flow != Flow::padding) return false;

    for (const Operation& operation : instruction.operations()) {
      if (operation.kind == Operation::Kind::store) continue;
      if (operation.kind != Operation::Kind::set || operation.base != Role::stack_pointer) return false;
      if (operation.subject != Role::stack_pointer) {
        return operation.subject == Role::frame_pointer && has_record && operation.offset == record_above_sp;
      }
      record_above_sp -= operation.offset;
    }
  }
  return false;
}

}  // namespace scorch::unwind
