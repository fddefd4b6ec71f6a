#include "sources/runtimes/hotspot/sites.h"

#include "sources/runtimes/hotspot/frame_rules.h"
#include "sources/runtimes/hotspot/scopes.h"

namespace scorch::runtimes::hotspot {
namespace {

using unwind::Rule;

/// Such code picks the method that a call meant and jumps to it.
bool only_dispatches(const Blob& blob) {
  return is_adapter(blob) || blob.name == "vtable chunks" || blob.name == "InlineCacheBuffer" ||
         blob.name == "MethodHandles adapters";
}

}  // namespace

bool is_adapter(const Blob& blob) {
  return blob.name == "I2C/C2I adapters";
}

const CodeSite* Sites::find(Blob& blob, uint64_t pc, bool is_interrupted, Timestamp time) {
  const uint64_t key = 2 * pc + (is_interrupted ? 1 : 0);
  if (const auto known = blob.sites.find(key); known != blob.sites.end()) return &known->second;
  std::optional<CodeSite> site =
      blob.kind == Blob::Kind::stub ? in_stub(blob, pc, is_interrupted) : in_method(blob, pc, is_interrupted, time);
  return site ? &(blob.sites[key] = std::move(*site)) : nullptr;
}

std::optional<CodeSite> Sites::in_method(const Blob& blob, uint64_t pc, bool is_interrupted, Timestamp time) {
  const bool is_compiled = blob.kind == Blob::Kind::compiled_method;
  if (is_compiled && is_interrupted && pc >= blob.offset_field(layout_.nmethod.stub_offset)) {
    // The method's calls of interpreted methods pass through here.
    return CodeSite{{names_.frame_of("nmethod stubs")}, {rule_without_frame(), rule_by_size(blob.frame_words)}};
  }

  const std::optional<Scopes> recorded =
      is_compiled && !is_interrupted ? recorded_scopes(blob, layout_, pc) : std::nullopt;
  if (!is_interrupted && !recorded && !follows_call(blob.code(), pc - blob.code_begin)) return std::nullopt;
  CodeSite site = {.rules = recorded ? std::vector{rule_by_size(blob.frame_words)} : rules_in_method(blob, pc),
                   .is_recorded = recorded.has_value()};

  Scopes scopes = recorded.value_or(Scopes());
  // A frame that is being built or removed is that of the outermost method.
  const bool is_whole = !is_in_prologue(blob, pc) && site.rules[0].cfa_words >= blob.frame_words;
  if (!recorded && is_compiled && is_whole) scopes = surrounding_scopes(blob, layout_, pc);
  if (scopes.empty()) scopes = {{.method = blob.copy.word(layout_.nmethod.method)}};
  for (const Scope& scope : scopes) {
    Methods::Known* method = methods_.find(scope.method, time);
    if (method == nullptr) return std::nullopt;
    site.frames.push_back(methods_.frame_of(*method, scope.bytecode_index));
  }
  return site;
}

std::vector<Rule> Sites::rules_in_method(const Blob& blob, uint64_t pc) const {
  // The intrinsics that link method handles are native wrappers without a frame.
  if (blob.frame_words < 2 || pc <= blob.copy.word(layout_.nmethod.verified_entry)) return {rule_without_frame()};
  const size_t position = pc - blob.code_begin;
  // A wrapper pushes around its calls, but keeps a frame pointer.
  if (blob.kind == Blob::Kind::native_wrapper) {
    return {rule_in_stub(blob.code(), position).value_or(rule_by_frame_pointer), rule_by_size(blob.frame_words)};
  }
  // A method that replaces a running loop has a second prologue, whose end is not recorded.
  constexpr uint64_t longest_osr_prologue = 48;
  const bool may_grow =
      is_in_prologue(blob, pc) || pc - blob.copy.word(layout_.nmethod.osr_entry) < longest_osr_prologue;
  return {rule_in_method(blob.code(), position, blob.frame_words, may_grow)};
}

bool Sites::is_in_prologue(const Blob& blob, uint64_t pc) const {
  return static_cast<int64_t>(pc - blob.code_begin) < blob.copy.at<int32_t>(layout_.blob.frame_complete_offset);
}

CodeSite Sites::in_stub(const Blob& blob, uint64_t pc, bool is_interrupted) {
  CodeSite site = {.frames = {names_.frame_of(stub_name(blob, is_interrupted ? pc : pc - 1))}};
  if (only_dispatches(blob)) {
    // The frame pointer is some caller's here, and to follow it would leave out the frames in between.
    if (is_interrupted) site.rules = {rule_without_frame(), rule_without_frame(1), rule_without_frame(2)};
    return site;
  }
  if (const std::optional<Rule> rule = rule_in_stub(blob.code(), pc - blob.code_begin)) site.rules.push_back(*rule);
  if (blob.frame_words != 0) {
    // At a call the stated size is what the VM itself goes by.
    site.rules.insert(is_interrupted ? site.rules.end() : site.rules.begin(), rule_by_size(blob.frame_words));
  }
  if (site.rules.empty() && !is_interrupted) site.rules.push_back(rule_by_frame_pointer);
  if (is_interrupted && (site.rules.empty() || blob.frame_words != 0)) site.rules.push_back(rule_without_frame());
  return site;
}

/// The intrinsics share a few blobs, and the VM has a list of what is where in them.
std::string Sites::stub_name(const Blob& blob, uint64_t address) const {
  // The words of a `StubCodeDesc`, which the VMStructs do not describe.
  enum Field : uint8_t { next = 0, name = 16, begin = 24, end = 32, size = 40 };
  constexpr int most_descriptions = 1024;
  if (!blob.name.starts_with("StubRoutines")) return blob.name;

  uint64_t entry = memory_.word(layout_.statics.stub_descriptions);
  for (int count = 0; entry != 0 && count < most_descriptions; ++count) {
    const Structure stub = memory_.structure(entry, size);
    if (blob.has_code_at(stub.word(begin)) && address >= stub.word(begin) && address < stub.word(end)) {
      return "StubRoutines::" + memory_.c_string(stub.word(name));
    }
    entry = stub.word(next);
  }
  return "StubRoutines";
}

}  // namespace scorch::runtimes::hotspot
