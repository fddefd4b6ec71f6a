// Records as the kernel and perf lay them out, in this machine's byte order.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/bytes.h"
#include "base/module.h"

namespace scorch::records {

enum class RecordType : uint32_t {
  mmap = 1,
  lost,
  comm,
  exit,
  throttle,
  unthrottle,
  fork,
  read,
  sample,
  mmap2,
  aux,
  itrace_start,
  lost_samples,
  context_switch,
  context_switch_cpu_wide,
  namespaces,
  ksymbol,
  bpf_event,
  cgroup,
  text_poke,
  aux_output_hw_id,
  callchain_deferred,

  // From here on perf writes them, not the kernel. They have no sample_id trailer.
  header_attr = 64,
  header_event_type,
  header_tracing_data,
  header_build_id,
  finished_round,
  id_index,
  auxtrace_info,
  auxtrace,
  auxtrace_error,
  thread_map,
  cpu_map,
  stat_config,
  stat,
  stat_round,
  event_update,
  time_conv,
  header_feature,
  compressed,
  finished_init,
  compressed2,
  bpf_metadata,
  schedstat_cpu,
  schedstat_domain,
};

/// As perf spells it, such as "MMAP2". Empty for a type that scorch does not know.
std::string_view record_type_name(RecordType type);

inline bool is_known(RecordType type) {
  return (type >= RecordType::mmap && type <= RecordType::callchain_deferred) ||
         (type >= RecordType::header_attr && type <= RecordType::schedstat_domain);
}

inline bool is_switch(RecordType type) {
  return type == RecordType::context_switch || type == RecordType::context_switch_cpu_wide;
}

/// One whole record, which someone else owns. Its size has been checked, its body has not.
class RecordView {
 public:
  static constexpr size_t header_size = 8;
  static constexpr size_t max_size = 65535;

  explicit RecordView(const uint8_t* start) : start_(start) {}

  RecordType type() const { return load_unaligned<RecordType>(start_); }
  uint16_t misc() const { return load_unaligned<uint16_t>(start_ + 4); }
  uint16_t size() const { return load_unaligned<uint16_t>(start_ + 6); }
  Bytes bytes() const { return {start_, size()}; }
  /// Empty also for a record that has turned to zeros because its file shrank.
  Bytes body() const { return size() > header_size ? bytes().subspan(header_size) : Bytes(); }

  bool from_kernel() const { return type() < RecordType::header_attr; }
  CpuLevel level() const {
    const auto level = static_cast<CpuLevel>(misc() & 7);
    return level <= CpuLevel::guest_user ? level : CpuLevel::unknown;
  }

 private:
  const uint8_t* start_;
};

/// Whole records back to back, for `for (RecordView record : RecordRange(bytes))`. Their sizes have been checked.
class RecordRange {
 public:
  struct Iterator {
    const uint8_t* at;
    RecordView operator*() const { return RecordView(at); }
    void operator++() { at += RecordView(at).size(); }
    /// The sizes are checked again, since a mapped file can change under its reader.
    bool operator!=(const Iterator& end) const {
      const ptrdiff_t left = end.at - at;
      return left >= ptrdiff_t{RecordView::header_size} && RecordView(at).size() >= RecordView::header_size &&
             RecordView(at).size() <= left;
    }
  };

  explicit RecordRange(Bytes bytes) : bytes_(bytes) {}
  Iterator begin() const { return {bytes_.data()}; }
  Iterator end() const { return {bytes_.data() + bytes_.size()}; }

 private:
  Bytes bytes_;
};

/// Where records go: a file, a socket or a live view.
class RecordSink {
 public:
  virtual ~RecordSink() = default;
  /// `record` is valid during the call only.
  virtual void add(RecordView record) = 0;
};

}  // namespace scorch::records
