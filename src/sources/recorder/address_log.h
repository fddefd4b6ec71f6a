#pragma once

#include <array>
#include <optional>
#include <vector>

#include "base/hash_map.h"
#include "code/process/locator.h"
#include "perf/records/event.h"
#include "perf/records/sample.h"
#include "sources/ingest/recording.h"

namespace scorch::recorder {

/// Notes the addresses in a recording while it is written, so that they can be named without reading it back.
///
/// It handles samples that hold only an instruction and a call chain, in time order. With anything else, such as
/// branches, waits or code that a jitdump file names, it gives up, and `ingest::collect_names` must find the addresses.
class AddressLog {
 public:
  explicit AddressLog(records::EventTable events);
  AddressLog(const AddressLog&) = delete;
  AddressLog& operator=(const AddressLog&) = delete;

  /// Each record that goes to the file.
  void add(records::RecordView record);
  /// Lets go of what only earlier samples could need.
  void forget_past() { machine_.forget_before(latest_sample_); }

  /// What `ingest::collect_names` would give for `recording`, which is the finished file. Nothing if it has given up.
  std::optional<ByteBuffer> names(ingest::Recording& recording);

 private:
  void add_sample(const records::Sample& sample);
  void note(CpuLevel level, RuntimeAddress address, const records::Sample& sample);
  void file_recent_addresses();

  records::EventTable events_;
  bool has_given_up_;
  process::Machine machine_;
  process::Locator locator_{machine_};
  Timestamp latest_sample_ = 0;
  /// That of the sample before, if its addresses still mean the same. Most of a chain repeats the one before it.
  std::vector<uint64_t> last_chain_;
  /// Keeps the commonest addresses from `recent_`. It is small, so that it is soon back in the cache.
  std::array<CodeAddress, 1021> lately_seen_{};
  /// Addresses gather here, since the cache misses of many insertions in a row overlap.
  std::vector<CodeAddress> recent_;
  HashSet<CodeAddress> addresses_;
};

}  // namespace scorch::recorder
