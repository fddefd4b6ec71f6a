#include "sources/ingest/runtime_folder.h"

#include <algorithm>

namespace scorch::ingest {
namespace {

bool is_runtime_frame(uint64_t word) {
  return records::runtime_number(RuntimeAddress{word}).has_value();
}

/// In Python's own binary, all but the built-in functions that the program called, and the collector.
bool serves_the_evaluator(std::string_view binary, std::string_view function) {
  if (!binary.starts_with("python") && !binary.starts_with("libpython")) {
    return function.empty() || function.starts_with("_Py") || function.starts_with("Py");
  }
  function = function.substr(0, function.find('.'));
  const bool is_built_in = function.starts_with("builtin_") || (function.ends_with("_impl") && function[0] != '_');
  return !is_built_in && !function.starts_with("gc_collect");
}

}  // namespace

unwind::CallChain RuntimeFolder::fold(const unwind::CallChain& chain, process::Locator& locator) {
  folded_.clear();
  user_.clear();
  bool is_in_user_part = false;
  for (size_t index = 0; index < chain.words.size(); ++index) {
    const uint64_t word = chain.words[index];
    (is_in_user_part ? user_ : folded_).push_back(word);
    is_in_user_part |= word == PERF_CONTEXT_USER;
  }
  if (std::ranges::none_of(user_, is_runtime_frame)) return chain;
  workspace_.shows_native_stacks ? keep_native_frames() : keep_runtime_frames(locator);
  return {Words(std::span<const uint64_t>(folded_)), chain.end};
}

void RuntimeFolder::keep_native_frames() {
  // An evaluator that was sampled itself comes twice, so that the chain starts with the sampled instruction.
  if (user_.size() > 1 && is_runtime_frame(user_[1])) {
    const auto evaluator = std::find_if_not(user_.begin() + 1, user_.end(), is_runtime_frame);
    if (evaluator != user_.end() && *evaluator == user_[0] + 1) user_.erase(evaluator);
  }
  std::ranges::remove_copy_if(user_, std::back_inserter(folded_), is_runtime_frame);
}

void RuntimeFolder::keep_runtime_frames(process::Locator& locator) {
  places_.assign(user_.size(), {});
  evaluators_.clear();
  size_t folding_end = 0;
  for (size_t index = 0; index < user_.size(); ++index) {
    if (is_runtime_frame(user_[index]) || unwind::is_marker(user_[index])) continue;
    const RuntimeAddress instruction{user_[index] - (index == 0 ? 0 : 1)};
    const ModuleId module = (places_[index] = locator.user_mapping(instruction).locate(instruction)).module;
    if (index == 0 || !is_runtime_frame(user_[index - 1]) || module == ModuleId::unknown) continue;
    if (std::ranges::count(evaluators_, module) == 0) evaluators_.push_back(module);
    folding_end = index + 1;
  }

  // Of the frames that lead to the outermost evaluator, the one through which the thread entered the runtime stays.
  const auto is_in_evaluator = [&](size_t index) {
    return index < places_.size() && std::ranges::count(evaluators_, places_[index].module) != 0;
  };
  const Modules& modules = workspace_.machine.modules();
  while (is_in_evaluator(folding_end) &&
         (is_in_evaluator(folding_end + 1) || modules[places_[folding_end].module].kind == ModuleKind::jit)) {
    ++folding_end;
  }

  const size_t first = folded_.size();
  for (size_t index = 0; index < user_.size(); ++index) {
    if (index < folding_end && is_in_evaluator(index) && is_machinery(places_[index])) continue;
    // The first frame is read as the instruction that ran, and not as a return address.
    const bool becomes_first = index != 0 && folded_.size() == first && !unwind::is_marker(user_[index]);
    folded_.push_back(user_[index] - (becomes_first ? 1 : 0));
  }
}

bool RuntimeFolder::is_machinery(CodeAddress address) {
  const Module& module = workspace_.machine.modules()[address.module];
  if (module.kind == ModuleKind::jit) return true;
  const auto [known, is_new] = known_machinery_.try_emplace(address);
  if (is_new) {
    const std::optional<symbols::Symbol> symbol = workspace_.symbolizer.names_for(module).symbol_at(address);
    known->second = serves_the_evaluator(module.name, symbol ? symbol->name : "");
  }
  return known->second;
}

}  // namespace scorch::ingest
