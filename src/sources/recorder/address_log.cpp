#include "sources/recorder/address_log.h"

#include <algorithm>

#include "code/symbols/symbolizer.h"
#include "code/unwind/call_chain.h"
#include "sources/ingest/distinct_addresses.h"
#include "sources/ingest/workspace.h"

namespace scorch::recorder {
namespace {

bool has_only_chains(const records::Event& event) {
  constexpr uint64_t plain_fields = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                                    PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW;
  return (event.attr.sample_type & ~plain_fields) == 0 && !records::has_waits(event.kind()) &&
         !unwind::defers_chains(event.attr);
}

/// How many words at the root's end the two chains have in common.
size_t shared_root_words(Words chain, std::span<const uint64_t> other) {
  size_t count = 0;
  while (count < std::min(chain.size(), other.size()) &&
         chain[chain.size() - 1 - count] == other[other.size() - 1 - count]) {
    ++count;
  }
  return count;
}

}  // namespace

AddressLog::AddressLog(records::EventTable events)
    : events_(std::move(events)), has_given_up_(!std::ranges::all_of(events_.all(), has_only_chains)) {}

void AddressLog::add(records::RecordView record) {
  if (has_given_up_) return;
  if (record.type() == records::RecordType::sample) {
    const std::optional<EventId> event = events_.owner_of(record);
    records::Sample sample;
    has_given_up_ = !event || !parse_sample(events_[*event].attr, record, sample) || sample.time < latest_sample_;
    if (!has_given_up_) add_sample(sample);
    return;
  }
  // scorch's own records name no code in files.
  if (!process::Machine::tracks(record.type()) || record.type() == records::RecordType::finished_init) return;
  // A reader would apply a late record to samples that have been looked up without it.
  const Timestamp time = events_.time_of(record).value_or(0);
  has_given_up_ = latest_sample_ != 0 && time <= latest_sample_;
  machine_.apply(record, time);
}

void AddressLog::add_sample(const records::Sample& sample) {
  constexpr size_t addresses_per_batch = 16384;
  latest_sample_ = sample.time;
  const bool means_the_same = locator_.select(sample.pid, sample.tid, sample.time);
  const Words chain = sample.callchain;
  // Only a sample in the kernel can have frames from before an exec.
  const bool may_share = means_the_same && sample.level == CpuLevel::user;
  const size_t shared = may_share ? shared_root_words(chain, last_chain_) : 0;
  // The first shared word may be a return address in one chain and the sampled instruction in the other.
  const size_t new_words = std::min(chain.size(), chain.size() - shared + 1);

  note(sample.level, sample.ip, sample);
  unwind::ChainCursor cursor{.level = sample.level};
  for (size_t index = 0; index < new_words; ++index) {
    if (!unwind::is_marker(chain[index])) note(cursor.level, cursor.frame(chain[index]).instruction(), sample);
    cursor.pass(chain[index]);
  }

  last_chain_.resize(chain.size());
  std::ranges::copy(chain.bytes(), reinterpret_cast<uint8_t*>(last_chain_.data()));
  if (recent_.size() >= addresses_per_batch) file_recent_addresses();
}

void AddressLog::note(CpuLevel level, RuntimeAddress address, const records::Sample& sample) {
  if (level != CpuLevel::user && level != CpuLevel::kernel) return;
  CodeAddress code =
      (level == CpuLevel::user ? locator_.user_mapping(address) : locator_.kernel_mapping(address)).locate(address);
  const process::AddressSpace* before_exec = locator_.thread().space_before_exec;
  const bool may_be_in_exec = level == CpuLevel::user && sample.level == CpuLevel::kernel && before_exec != nullptr;
  if (code.module == ModuleId::unknown && may_be_in_exec)
    code = before_exec->find(address, sample.time).locate(address);
  if (code.module == ModuleId::unknown) return;
  CodeAddress& slot = lately_seen_[code.offset % lately_seen_.size()];
  if (std::exchange(slot, code) != code) recent_.push_back(code);
}

void AddressLog::file_recent_addresses() {
  addresses_.insert(recent_.begin(), recent_.end());
  recent_.clear();
}

std::optional<ByteBuffer> AddressLog::names(ingest::Recording& recording) {
  // In such code an address also needs the time of each sample, to tell which function was there.
  const auto has_jitdump = [](const Module& module) { return !module.jitdump_path.empty(); };
  if (has_given_up_ || std::ranges::any_of(machine_.modules(), has_jitdump)) return std::nullopt;

  size_t known_build_ids = 0;
  ingest::learn_build_ids(machine_, recording.header(), known_build_ids);
  file_recent_addresses();
  const std::vector<CodeAddress> all(addresses_.begin(), addresses_.end());
  const std::span<const CodeAddress> list = all;
  const ingest::DistinctAddresses distinct =
      ingest::distinct_addresses(machine_.modules(), {&list, 1}, recording.pool());
  return symbols::pack_names(recording.symbolizer(), distinct.modules, distinct.addresses, recording.pool());
}

}  // namespace scorch::recorder
