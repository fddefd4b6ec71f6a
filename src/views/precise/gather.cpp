#include "views/precise/gather.h"

#include <bit>
#include <tuple>

#include "base/text.h"
#include "sources/ingest/ibs_events.h"
#include "sources/ingest/sample_stream.h"
#include "views/precise/data_names.h"
#include "views/script/hardware.h"

namespace scorch::precise {
namespace {

using ingest::ResolvedSample;
using records::MemoryAccess;
using records::MemoryLevel;
using records::MemoryOperation;

uint64_t cache_line_bytes_of(const perfdata::Features& features) {
  for (const auto& cache : script::hardware_of(features).caches) {
    if (std::has_single_bit(cache.line_size) && cache.line_size <= page_bytes) return cache.line_size;
  }
  return 64;
}

profile::Detail detail_of(const Keys& keys) {
  analysis::Keys plain;
  for (const Key& key : keys) {
    if (!key.describes_data()) plain.push_back(key.plain);
  }
  return analysis::detail_for(plain, false);
}

/// Nothing for a sample that says nothing of memory, such as a timer's under `record -d`.
std::optional<MemoryAccess> generic_access(const perf_event_attr& attr, const records::Sample& sample) {
  const MemoryAccess access = records::memory_access_of(attr, sample);
  const bool tells = access.operation != MemoryOperation::unknown || access.level != MemoryLevel::unknown;
  return tells || access.address ? std::optional(access) : std::nullopt;
}

std::optional<MemoryAccess> ibs_access(const records::IbsOp& op) {
  std::optional<MemoryAccess> access = records::memory_access_of(op);
  if (access && access->level == MemoryLevel::unknown && op.cache_miss) {
    access->level = MemoryLevel::l1;
    access->missed_level = true;
  }
  return access;
}

class Gatherer final : public ingest::SampleVisitor {
 public:
  Gatherer(ingest::Recording& recording, const Request& request)
      : recording_(recording),
        request_(request),
        detail_(detail_of(request.keys)),
        code_(recording),
        data_(recording) {}

  bool on_sample(const ResolvedSample& sample) override {
    // A pipe brings its features among its first records.
    if (!ibs_) {
      ibs_.emplace(recording_.header());
      result_.cache_line_bytes = cache_line_bytes_of(recording_.header().features);
    }
    const Place place{.event = sample.event,
                      .thread = thread_of(sample),
                      .cpu = detail_.cpus ? sample.sample.cpu : -1,
                      .site = site_of(sample.address),
                      .level = sample.sample.level};
    weights_[{place.event, place.site}] += {1, sample.period};

    // The other members of a group that is read as one come with their leader's record.
    const records::EventTable& events = recording_.header().events;
    if (events.owner_of(sample.record) != sample.event) return true;
    if (request_.mode == Mode::branches) {
      add_branches(sample, place);
    } else {
      add_memory(sample, events[sample.event].attr, place);
    }
    return true;
  }

  Gathered finish(profile::Health health) && {
    std::vector<profile::LocationId> locations;
    profile::Profile& profile = result_.profile = ingest::name_addresses(recording_, sites_, detail_, locations);
    for (const profile::LocationId location : locations) {
      result_.locations.add(location);
    }
    profile.threads = std::move(threads_);
    profile.strings.push_back(std::move(comms_));
    for (const records::Event& event : recording_.header().events.all()) {
      profile.events.add({.name = event.name, .counts_time = event.kind() != records::EventKind::occurrences});
    }
    for (const auto& [key, weight] : weights_) {
      profile.events[key.first].total += weight;
      profile.entries.push_back({.weight = weight, .leaf = result_.locations[key.second], .event = key.first});
    }
    health.name_problems = std::move(profile.health.name_problems);
    profile.health = std::move(health);
    add_warnings(profile.health.warnings);
    result_.data_names = std::move(data_).take();
    return std::move(result_);
  }

 private:
  template <class Detail>
  void count(Place place, Subject subject, uint64_t period, const Detail& detail) {
    place.subject = subject;
    Figures& figures = result_.figures[place];
    ++figures.samples;
    figures.period += period;
    figures.add(detail);
  }

  void add_branches(const ResolvedSample& sample, Place place) {
    const records::Sample& fields = sample.sample;
    for (size_t index = 0; index < records::branch_count(fields.branches); ++index) {
      const records::Branch branch = records::branch_at(fields.branches, index);
      // Registers that the hardware had not filled yet.
      if (raw(branch.from) == 0 && raw(branch.to) == 0) continue;
      place.site = site_of(code_.locate(sample.locator, branch.from, fields.time));
      place.target = site_of(code_.locate(sample.locator, branch.to, fields.time));
      count(place, Subject::branches, 1, branch);
    }
  }

  void add_memory(const ResolvedSample& sample, const perf_event_attr& attr, Place place) {
    const ingest::IbsSample decoded = ibs_->decode(attr, sample.sample);
    std::optional<MemoryAccess> access;
    if (const auto* fetch = std::get_if<records::IbsFetch>(&decoded)) {
      count(place, Subject::fetches, sample.period, *fetch);
    } else if (const auto* op = std::get_if<records::IbsOp>(&decoded)) {
      place.exact = op->rip.has_value();
      inexact_ += place.exact ? 0 : 1;
      count(place, Subject::ops, sample.period, *op);
      access = ibs_access(*op);
    } else if (ibs_->kind_of(attr) == ingest::IbsKind::none) {
      access = generic_access(attr, sample.sample);
    }
    if (access) add_access(sample, *access, place);
  }

  void add_access(const ResolvedSample& sample, const MemoryAccess& access, Place place) {
    const auto wants = [&](Aspect aspect) { return has_aspect(request_.keys, aspect); };
    if (wants(Aspect::operation)) place.operation = access.operation;
    if (wants(Aspect::level)) place.source = source_of(access);
    if (wants(Aspect::tlb)) place.tlb = access.tlb;
    if (access.address) {
      const DataId data = data_.at(sample.locator, *access.address);
      const uint64_t address = raw(*access.address);
      if (wants(Aspect::variable) || wants(Aspect::data_module)) place.data = data;
      if (wants(Aspect::page)) place.data_address = address & ~(page_bytes - 1);
      if (wants(Aspect::cache_line)) place.data_address = address & ~(result_.cache_line_bytes - 1);
      const Pid pid = static_cast<int64_t>(address) < 0 ? -1 : sample.sample.pid;
      if (request_.shared_lines) add_touch({address, pid, sample.sample.tid, place.site, data}, access);
    }
    count(place, Subject::accesses, sample.period, access);
  }

  void add_touch(const Touch& touch, const MemoryAccess& access) {
    if (access.operation != MemoryOperation::load && access.operation != MemoryOperation::store) return;
    TouchCounts& counts = result_.touches[touch];
    // A locked load is the first half of an atomic update.
    ++(access.operation == MemoryOperation::store || access.locked ? counts.stores : counts.loads);
    counts.modified_hits += access.snoop == records::SnoopResult::hit_modified ? 1 : 0;
  }

  SiteId site_of(CodeAddress address) {
    if (address.module == ModuleId::unknown) address.offset = 0;
    const auto [entry, is_new] = site_ids_.try_emplace(address, static_cast<SiteId>(sites_.size()));
    if (is_new) sites_.push_back(address);
    return entry->second;
  }

  profile::ThreadId thread_of(const ResolvedSample& sample) {
    const Pid pid = detail_.threads ? sample.sample.pid : -1;
    const Pid tid = detail_.threads ? sample.sample.tid : -1;
    if (const auto known = thread_ids_.find({pid, tid, sample.comm}); known != thread_ids_.end()) return known->second;
    const std::string_view comm = comms_.keep(sample.comm);
    return thread_ids_[{pid, tid, comm}] = threads_.add({pid, tid, comm});
  }

  void add_warnings(std::vector<std::string>& warnings) const {
    if (!ibs_) return;
    for (std::string& warning : ibs_->warnings()) {
      warnings.push_back(std::move(warning));
    }
    if (inexact_ == 0) return;
    warnings.push_back(fmt::format(
        "the processor flagged the instruction address of {} IBS sample(s) as invalid, so they count where the "
        "interrupt came instead.",
        with_separators(inexact_)));
  }

  ingest::Recording& recording_;
  const Request& request_;
  profile::Detail detail_;
  std::optional<ingest::IbsEvents> ibs_;
  script::CodeNames code_;
  DataNames data_;

  std::vector<CodeAddress> sites_;
  HashMap<CodeAddress, SiteId> site_ids_;
  IdVector<profile::ThreadId, profile::Thread> threads_;
  HashMap<std::tuple<Pid, Pid, std::string_view>, profile::ThreadId> thread_ids_;
  StringArena comms_;
  HashMap<std::pair<EventId, SiteId>, profile::Weight> weights_;
  uint64_t inexact_ = 0;
  Gathered result_;
};

}  // namespace

size_t hash_value(const Place& place) {
  return boost::hash_value(std::tie(place.data_address, place.event, place.thread, place.cpu, place.site, place.target,
                                    place.data, place.subject, place.source));
}

size_t hash_value(const Touch& touch) {
  return boost::hash_value(std::tie(touch.address, touch.tid, touch.site));
}

Result<Gathered> gather(ingest::Recording& recording, const ingest::SampleFilter& filter, const Request& request) {
  Gatherer gatherer(recording, request);
  SCORCH_ASSIGN(profile::Health health, ingest::stream_samples(recording, filter, gatherer));
  return std::move(gatherer).finish(std::move(health));
}

}  // namespace scorch::precise
