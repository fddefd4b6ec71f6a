#include "sources/ingest/stack_tree.h"

#include <algorithm>

namespace scorch::ingest {

using profile::LocationId;
using profile::StackId;
using unwind::is_marker;

[[gnu::always_inline]] inline LocationId StackTree::location_of(const Step& step, SampleResolver& resolver) {
  const uint32_t setting = uint32_t{epoch_} << 16 | uint32_t{raw(step.cursor.level)} << 8 | raw(step.cursor.kind);
  RecentFrame& recent = recent_frames_[step.word * 0x9e3779b97f4a7c15 >> (64 - recent_frame_bits)];
  if (recent.word != step.word || recent.setting != setting) {
    recent = {step.word, setting, intern(resolver.locate(step.cursor.frame(step.word)))};
  }
  return recent.location;
}

void StackTree::forget_last_chain() {
  last_chain_.clear();
  if (++epoch_ != 0) return;
  recent_frames_.clear();
  epoch_ = 1;
}

StackId StackTree::callers_of(const unwind::CallChain& chain, CpuLevel level, SampleResolver& resolver) {
  StackId callers = StackId::none;
  queue(chain, level, resolver, callers);
  finish_queue();
  return callers;
}

bool StackTree::queue(const unwind::CallChain& chain, CpuLevel level, SampleResolver& resolver, StackId& callers) {
  const Words words = chain.words;
  unwind::ChainCursor cursor{.level = level};
  size_t first = 0;
  while (first < words.size() && is_marker(words[first])) {
    cursor.pass(words[first++]);
  }
  // The chain repeats the sampled instruction, unless that level was left out of it.
  if (first < words.size() && cursor == unwind::ChainCursor{level, unwind::FrameKind::interrupted})
    cursor.pass(words[first++]);

  if (std::exchange(last_was_truncated_, chain.is_cut()) != chain.is_cut()) last_chain_.clear();
  const size_t depth = words.size() - first;
  const auto word_at = [&](size_t from_root) { return words[words.size() - 1 - from_root]; };
  size_t shared = 0;
  for (const size_t most = std::min(depth, last_chain_.size()); shared < most; ++shared) {
    if (last_chain_[shared].word != word_at(shared)) break;
  }

  // An equal word is the same frame only if it also has the same level and kind, which the words before it decide.
  last_chain_.resize(depth);
  size_t kept = depth;
  for (; kept > shared || (kept > 0 && last_chain_[kept - 1].cursor != cursor); --kept) {
    // Field by field: g++ would build a whole `Step` in memory, and stall on reading it back.
    const uint64_t word = word_at(kept - 1);
    Step& step = last_chain_[kept - 1];
    step.word = word;
    step.cursor.level = cursor.level;
    step.cursor.kind = cursor.kind;
    cursor.pass(word);
  }

  if (recent_frames_.empty()) recent_frames_.resize(size_t{1} << recent_frame_bits);
  const uint32_t shared_frames = kept > 0 ? last_chain_[kept - 1].frame_count : 0;
  uint32_t frame_count = shared_frames;
  if (last_frames_.size() <= depth) last_frames_.resize(depth + 1);
  if (kept == 0 && chain.is_cut()) last_frames_[frame_count++] = intern({.module = ModuleId::truncated});
  for (Step& step : std::span(last_chain_).subspan(kept)) {
    if (!is_marker(step.word)) last_frames_[frame_count++] = location_of(step, resolver);
    step.frame_count = frame_count;
  }
  if (!keeps_stacks_) return false;
  batch_.add(std::span(last_frames_).first(frame_count), shared_frames, callers);
  return frame_count > 0;
}

LocationId StackTree::intern(CodeAddress address) {
  address = without_unknown_offset(address);
  const auto [entry, is_new] = locations_.try_emplace(address, static_cast<LocationId>(addresses_.size()));
  if (is_new) addresses_.push_back(address);
  return entry->second;
}

StackId StackTree::child_of(StackId caller, CodeAddress address) {
  const LocationId location = intern(address);
  return keeps_stacks_ ? stacks_.add(location, caller) : StackId::none;
}

StackTree::Contents StackTree::take() && {
  StackTree spent = std::move(*this);
  return {std::move(spent.addresses_), std::move(spent.stacks_).take()};
}

}  // namespace scorch::ingest
