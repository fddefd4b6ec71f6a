#include "sources/runtimes/code_table.h"

namespace scorch::runtimes {

std::optional<FunctionId> CodeTable::id_of(const Function& function) {
  const std::lock_guard lock(mutex_);
  if (const auto known = functions_.find(function)) return FunctionId{*known};
  if (function_bytes_ >= limits_.function_bytes) {
    is_full_ = true;
    return std::nullopt;
  }
  // A `Numbering` holds each value twice.
  function_bytes_ += 2 * (sizeof function + function.name.size() + function.file.size());
  return FunctionId{functions_(function)};
}

std::optional<uint64_t> CodeTable::address_of(Frame frame) {
  const std::lock_guard lock(mutex_);
  if (frames_.values().size() >= limits_.frames && !frames_.find(frame)) {
    is_full_ = true;
    return std::nullopt;
  }
  has_addresses_ = true;
  return raw(records::runtime_address(frames_(frame)));
}

void CodeTable::announce(Words chain, records::RecordSink& sink) {
  ByteBuffer announcements;
  std::unique_lock lock(mutex_);
  is_announced_.resize(frames_.values().size());
  for (size_t index = 0; index < chain.size(); ++index) {
    const std::optional<uint32_t> number = records::runtime_number(RuntimeAddress{chain[index]});
    if (!number || *number >= is_announced_.size() || is_announced_[*number]) continue;
    is_announced_[*number] = true;
    const Frame frame = frames_.values()[*number];
    const Function& function = functions_.values()[raw(frame.function)];
    records::append_runtime_code(
        {*number, function.runtime, function.name, function.file, function.first_line, frame.line}, announcements);
  }
  lock.unlock();
  for (const records::RecordView record : records::RecordRange(announcements)) {
    sink.add(record);
  }
}

void CodeTable::forget_announcements() {
  const std::lock_guard lock(mutex_);
  is_announced_.clear();
}

}  // namespace scorch::runtimes
