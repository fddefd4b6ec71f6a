#include <algorithm>

#include "perf/records/memory_access.h"
#include "sources/ingest/data_names.h"
#include "sources/ingest/deriver.h"
#include "sources/ingest/ibs_events.h"

namespace scorch::ingest {
namespace {

namespace attribute = profile::attribute;
using profile::AttributeSetId;
using profile::EventKind;
using records::MemoryAccess;
using records::MemoryLevel;

/// Nothing for a sample that says nothing of memory, such as a timer's under `record -d`.
std::optional<MemoryAccess> generic_access(const perf_event_attr& attr, const records::Sample& sample) {
  const MemoryAccess access = records::memory_access_of(attr, sample);
  const bool tells = access.operation != records::MemoryOperation::unknown || access.level != MemoryLevel::unknown;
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

/// In as many classes as a table has room for.
std::string_view served_by(const MemoryAccess& access) {
  if (access.missed_level) return "unknown";
  if (access.remote) return "remote";
  switch (access.level) {
    case MemoryLevel::unknown:
      return "unknown";
    case MemoryLevel::l1:
      return "l1";
    case MemoryLevel::fill_buffer:
      return "fill_buffer";
    case MemoryLevel::l2:
      return "l2";
    case MemoryLevel::l3:
      return "l3";
    case MemoryLevel::other_cache:
      return "other_cache";
    case MemoryLevel::dram:
      return "dram";
    default:
      return "other";
  }
}

class MemoryDeriver final : public Deriver {
 public:
  explicit MemoryDeriver(const DeriverSetup& setup) : setup_(setup), ibs_(setup.header), data_(setup.workspace) {}

  void derive(const ParsedSample& sample, const DerivedSample& itself, std::vector<DerivedSample>& derived) override {
    const IbsSample decoded = ibs_.decode(*sample.attr, sample.fields);
    setup_.tally.undecoded_ibs = ibs_.undecoded();

    DerivedSample base = itself;
    std::optional<MemoryAccess> access;
    if (const auto* fetch = std::get_if<records::IbsFetch>(&decoded)) {
      derived.push_back(of_fetch(*fetch, base));
    } else if (const auto* op = std::get_if<records::IbsOp>(&decoded)) {
      if (!op->rip) {
        ++setup_.tally.ibs_ops_with_skid;
        set(base, attribute::skid, "skid");
      }
      derived.push_back(of_op(*op, base));
      access = ibs_access(*op);
    } else if (ibs_.kind_of(*sample.attr) == IbsKind::none) {
      access = generic_access(*sample.attr, sample.fields);
    }
    if (access) derived.push_back(of_access(*access, base));
  }

 private:
  void set(DerivedSample& sample, std::string_view name, const profile::AttributeValue& value) const {
    sample.attributes = setup_.attributes.with(sample.attributes, name, value);
  }

  DerivedSample of_fetch(const records::IbsFetch& fetch, DerivedSample sample) const {
    sample.kind = EventKind::fetches;
    if (fetch.cache_miss) set(sample, attribute::l1_cache, *fetch.cache_miss ? "miss" : "hit");
    if (fetch.l1_tlb_miss) set(sample, attribute::l1_tlb, "miss");
    if (fetch.l2_tlb_miss) set(sample, attribute::tlb, "miss");
    sample.measures = setup_.measured(profile::Measure::latency, fetch.latency);
    return sample;
  }

  DerivedSample of_op(const records::IbsOp& op, DerivedSample sample) const {
    sample.kind = EventKind::ops;
    const bool mispredicted = op.branch_mispredicted.value_or(false);
    if (op.branch) set(sample, attribute::prediction, mispredicted ? "mispredicted" : "predicted");
    sample.measures = setup_.measured(profile::Measure::latency, op.tag_to_retire);
    return sample;
  }

  bool keeps_address(const MemoryAccess& access) const {
    const bool is_load_or_store =
        access.operation == records::MemoryOperation::load || access.operation == records::MemoryOperation::store;
    return setup_.detail.data_addresses || (setup_.detail.load_and_store_addresses && is_load_or_store);
  }

  DerivedSample of_access(const MemoryAccess& access, DerivedSample sample) {
    sample.kind = EventKind::accesses;
    const std::string_view level = served_by(access);
    set(sample, attribute::operation, records::name_of(access.operation));
    set(sample, attribute::memory_level, level);
    if (level != "unknown" || access.missed_level) set(sample, attribute::l1_cache, level == "l1" ? "hit" : "miss");
    set(sample, attribute::tlb, records::name_of(access.tlb));
    if (access.snoop == records::SnoopResult::hit_modified) set(sample, attribute::snoop, "hitm");
    if (access.locked) set(sample, attribute::lock, "locked");

    const DataName& name = access.address ? data_.at(setup_.resolver.locator(), *access.address) : no_name_;
    set(sample, attribute::data_module, name.module);
    set(sample, attribute::data_symbol, name.symbol);
    if (access.address && keeps_address(access)) set(sample, attribute::data_address, raw(*access.address));

    if (access.latency_cycles) sample.measures = setup_.measured(profile::Measure::latency, *access.latency_cycles);
    return sample;
  }

  DeriverSetup setup_;
  IbsEvents ibs_;
  DataNames data_;
  DataName no_name_;
};

}  // namespace

std::unique_ptr<Deriver> memory_deriver(const DeriverSetup& setup) {
  return std::make_unique<MemoryDeriver>(setup);
}

bool tells_of_memory(const perfdata::Header& header) {
  const IbsEvents ibs(header);
  return std::ranges::any_of(header.events.all(), [&](const records::Event& event) {
    const bool has_source = (event.attr.sample_type & PERF_SAMPLE_DATA_SRC) != 0;
    return (has_source && event.attr.type != PERF_TYPE_SOFTWARE) || ibs.kind_of(event.attr) != IbsKind::none;
  });
}

}  // namespace scorch::ingest
