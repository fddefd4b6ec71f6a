#include "sources/capture/runtime_frames.h"

#include <algorithm>

#include "code/unwind/call_chain.h"
#include "perf/records/stack_end.h"
#include "sources/capture/mapped_files.h"
#include "sources/capture/ring_layout.h"

namespace scorch::capture {
namespace {

constexpr Nanoseconds pause_between_reminders = 10'000'000;

bool can_change_runtime(records::RecordType type) {
  using enum records::RecordType;
  return type == mmap2 || type == comm || type == fork || type == exit;
}

std::optional<records::Mmap> mapping_in(records::RecordView record) {
  return record.type() == records::RecordType::mmap2 ? parse_mmap(record) : std::nullopt;
}

}  // namespace

SampleSource& RuntimeFrames::watch(SampleSource& rings, const records::EventTable& opened) {
  const auto has_kernels_copy = [](const records::Event& event) { return event.attr.sample_stack_user != 0; };
  if (std::ranges::none_of(opened.all(), has_kernels_copy)) return rings;
  return *watches_.emplace_back(std::make_unique<RuntimeWatch>(rings, opened, reader_));
}

std::optional<runtimes::Instance> RuntimeFrames::instance_in(const records::Mmap& mmap, store::BinaryStore& binaries) {
  const std::optional<Module> module = code_file_of(mmap);
  return module ? finder_.find(*module, mmap, binaries) : std::nullopt;
}

void RuntimeFrames::look_ahead(Bytes round, store::BinaryStore& binaries) {
  std::vector<records::RecordView> changes;
  for (const records::RecordView record : records::RecordRange(round)) {
    if (can_change_runtime(record.type())) changes.push_back(record);
  }
  std::ranges::stable_sort(changes, {}, ring_record_time);

  // A program is mapped before its exec is over, when BPF cannot be told of it yet. So each later mapping counts too.
  HashSet<Pid> mapping_processes;
  for (const records::RecordView record : changes) {
    reader_.follow(record);
    const std::optional<records::Mmap> mapping = mapping_in(record);
    if (!mapping) continue;
    mapping_processes.insert(mapping->pid);
    if (std::optional<runtimes::Instance> instance = instance_in(*mapping, binaries)) {
      reader_.add_process(mapping->pid, std::move(*instance));
      // The drain reads all its lanes whichever of them wakes it.
      if (!watches_.empty()) watches_.front()->wake();
    }
  }
  for (const Pid pid : mapping_processes) {
    if (const std::optional<runtimes::Instance> instance = reader_.instance_of(pid)) describe_to_bpf(pid, *instance);
  }
}

void RuntimeFrames::describe_to_bpf(Pid tid, const runtimes::Instance& instance) const {
  for (const bpf::RuntimeMap* map : maps_) {
    map->describe(tid, instance.runtime->describe_for_bpf(instance.load_bias));
  }
}

void RuntimeFrames::follow(records::RecordView record, store::BinaryStore& binaries) {
  java_.follow(record);
  processes_.follow(record);
  const std::optional<records::Mmap> mapping = mapping_in(record);
  if (!mapping) return;
  if (runtimes::hotspot::JavaProcesses::is_vm_library(mapping->path)) {
    if (const std::optional<Module> module = code_file_of(*mapping)) java_.add(*module, *mapping, binaries);
  }
  if (std::optional<runtimes::Instance> instance = instance_in(*mapping, binaries)) {
    processes_.add(mapping->pid, std::move(*instance));
  }
}

void RuntimeFrames::find_evaluators(Words chain, UserPart user, const runtimes::Instance& instance) {
  evaluators_.clear();
  for (size_t index = user.start; index < user.end; ++index) {
    using enum unwind::FrameKind;
    const unwind::Frame frame{RuntimeAddress{chain[index]}, CpuLevel::user,
                              index == user.start ? interrupted : return_address};
    if (instance.runtime->is_evaluator(LinkAddress{raw(frame.instruction()) - instance.load_bias})) {
      evaluators_.push_back(index - user.start);
    }
  }
}

void RuntimeFrames::insert_into(records::Sample& sample, const Unwound& unwound) {
  const runtimes::Instance* instance = processes_.find(sample.pid);
  if (instance == nullptr) return;
  const Words chain = sample.callchain;
  UserPart user;
  while (user.start < chain.size() && (user.start == 0 || chain[user.start - 1] != PERF_CONTEXT_USER)) {
    ++user.start;
  }
  for (user.end = user.start; user.end < chain.size() && !unwind::is_marker(chain[user.end]);) {
    ++user.end;
  }
  find_evaluators(chain, user, *instance);
  const bool has_pointers = unwound.stack_pointers.size() == user.end - user.start;
  const runtimes::NativeStack native{.evaluators = evaluators_,
                                     .stack_pointers = has_pointers ? unwound.stack_pointers : std::span<uint64_t>(),
                                     .is_whole = records::marked_end(chain) == records::StackEnd::root};

  bool is_inserted = false;
  const bool was_sampled = unwound.sampled != nullptr && !unwound.sampled->frames.empty();
  if (was_sampled) {
    const Result<runtimes::Stack> stack =
        instance->runtime->decode({sample.tid, instance->load_bias}, *unwound.sampled);
    is_inserted = stack && try_to_insert(*stack, native, runtimes::Moment::at_sample, user, sample);
  }
  if (evaluators_.empty()) return;
  if (unwound.sampled == nullptr) {
    is_inserted =
        std::ranges::any_of(reader_.readings_near(sample.tid, sample.time), [&](const runtimes::Stack& stack) {
          return try_to_insert(stack, native, runtimes::Moment::near_sample, user, sample);
        });
  } else if (!was_sampled && sample.time >= next_reminder_at_) {
    // The map forgets a process that has long been idle.
    next_reminder_at_ = sample.time + pause_between_reminders;
    if (const auto current = reader_.instance_of(sample.pid)) describe_to_bpf(sample.tid, *current);
  }
  ++totals_.stacks;
  if (is_inserted) return;
  ++(unwound.sampled == nullptr ? totals_.unmatched : totals_.unread);
  totals_.name = instance->runtime->name();
}

bool RuntimeFrames::try_to_insert(const runtimes::Stack& stack, const runtimes::NativeStack& native,
                                  runtimes::Moment moment, UserPart user, records::Sample& sample) {
  const std::optional<std::vector<size_t>> places = place_calls(stack.calls, native, moment);
  if (!places) return false;
  const Words chain = sample.callchain;
  chain_.clear();
  size_t call = 0;
  size_t frame = 0;
  for (size_t index = 0; index < chain.size(); ++index) {
    const bool is_evaluator = call < places->size() && index == user.start + (*places)[call];
    const size_t frames_end = is_evaluator ? stack.calls[call++].frames_end : frame;
    // The first user frame must stay the sampled instruction. It then comes again as a caller, which readers move back.
    const bool is_repeated = index == user.start && frame < frames_end;
    if (is_repeated) chain_.push_back(chain[index]);
    for (; frame < frames_end; ++frame) {
      const std::optional<uint64_t> address = codes_.address_of(stack.frames[frame]);
      if (!address) return false;
      chain_.push_back(*address);
    }
    chain_.push_back(chain[index] + (is_repeated ? 1 : 0));
  }
  sample.callchain = Words(std::span<const uint64_t>(chain_));
  return true;
}

void RuntimeFrames::add_to(CaptureStats& stats) const {
  stats.runtimes = totals_;
  stats.runtimes.was_refused = reader_.was_refused();
  stats.runtimes.has_too_much_code = codes_.is_full();
  stats.runtimes.warnings.assign(finder_.warnings().begin(), finder_.warnings().end());
  std::ranges::copy(java_.warnings(), std::back_inserter(stats.runtimes.warnings));
}

}  // namespace scorch::capture
