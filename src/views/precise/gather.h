// One pass over a recording that adds up its accesses, fetches, ops or branches.
#pragma once

#include <string>
#include <vector>

#include "base/hash_map.h"
#include "model/profile/profile.h"
#include "sources/ingest/recording.h"
#include "sources/ingest/sample_filter.h"
#include "views/precise/figures.h"
#include "views/precise/keys.h"

namespace scorch::precise {

enum class Subject : uint8_t { accesses, fetches, ops, branches };

/// An index into `Gathered::locations`.
enum class SiteId : uint32_t {};
enum class DataId : uint32_t {};

/// What holds a data address.
struct DataName {
  /// The variable, or else the kind of memory, such as "[heap]".
  std::string symbol;
  std::string module;
};

/// What the samples behind one `Figures` have in common. A field that no key asks for keeps its default.
struct Place {
  /// Of the page or the cache line; 0 where it is unknown.
  uint64_t data_address = 0;
  EventId event{};
  profile::ThreadId thread{};
  int32_t cpu = -1;
  SiteId site{};
  SiteId target{};
  DataId data{};
  Subject subject = Subject::accesses;
  CpuLevel level = CpuLevel::unknown;
  records::MemoryOperation operation = records::MemoryOperation::unknown;
  Source source = Source::unknown;
  records::TlbResult tlb = records::TlbResult::unknown;
  /// False where IBS flagged the instruction's address invalid, so that `site` is a later instruction.
  bool exact = true;

  bool operator==(const Place&) const = default;
};
size_t hash_value(const Place& place);

/// One thread's instruction and the address that it read or wrote.
struct Touch {
  uint64_t address = 0;
  /// -1 for the kernel's memory, which all processes share.
  Pid pid = -1;
  Pid tid = -1;
  SiteId site{};
  DataId data{};

  bool operator==(const Touch&) const = default;
};
size_t hash_value(const Touch& touch);

struct TouchCounts {
  uint64_t loads = 0;
  uint64_t stores = 0;
  uint64_t modified_hits = 0;
};

struct Gathered {
  /// The events, threads, health and names. Its entries are all samples, by instruction.
  profile::Profile profile;
  IdVector<SiteId, profile::LocationId> locations;
  IdVector<DataId, DataName> data_names;
  HashMap<Place, Figures> figures;
  HashMap<Touch, TouchCounts> touches;
  uint64_t cache_line_bytes = 64;
};

inline constexpr uint64_t page_bytes = 4096;

struct Request {
  Mode mode = Mode::memory;
  Keys keys;
  /// Whether to keep `touches`.
  bool shared_lines = true;
};

Result<Gathered> gather(ingest::Recording& recording, const ingest::SampleFilter& filter, const Request& request);

}  // namespace scorch::precise
