// The binary logs of FreeBSD's hwpmc: the layout of 2010 and that of version 9, in either word size and byte order.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/ids.h"
#include "base/result.h"

namespace scorch::pmclog {

/// Numbered as in the modern layout.
enum class Kind : uint8_t {
  close = 1,
  drop,
  initialize,
  sample,
  allocate,
  attach,
  detach,
  switch_value,
  exec,
  exit_value,
  fork,
  exit,
  user_data,
  map_in,
  map_out,
  call_chain,
  allocate_named,
  thread_create,
  thread_exit,
  process_create,
};

inline constexpr Pid kernel_pid = -1;

/// One record. Each kind fills the fields that it has.
struct Entry {
  Kind kind{};
  Timestamp time = 0;
  uint32_t counter = 0;
  Pid pid = 0;
  /// For a fork, the child.
  Pid tid = 0;
  int cpu = -1;
  bool in_user = false;
  uint32_t flags = 0;
  /// A count, a sampling period, a version or user data.
  uint64_t value = 0;
  /// Where a mapping starts. For an exec, the entry point, or with `program_base` the dynamic linker's base.
  uint64_t start = 0;
  uint64_t end = 0;
  std::optional<uint64_t> program_base;
  /// A path, or the name of an event, a thread or a CPU.
  std::string text;
  /// Innermost first.
  std::vector<uint64_t> addresses;
};

/// Whether these first bytes of a file are those of a log.
bool starts_log(Bytes start);

/// The contents of a file, a pipe or a socket, if that is a log. Otherwise nothing is consumed.
Result<std::optional<std::string>> read_if_log(int descriptor);

class Log {
 public:
  /// Checks every record. `bytes` must outlive the log.
  static Result<Log> parse(Bytes bytes);

  /// In order of time, which that of the file is only within one CPU's buffer.
  void for_each(const std::function<void(const Entry&)>& visit) const;

  bool is_64_bit() const { return is_64_bit_; }
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  struct Place {
    Timestamp time;
    size_t offset;
  };

  Result<> find_records();
  void find_word_size();
  ByteCursor record_at(size_t offset, Entry& entry) const;
  bool decode(size_t offset, Entry& entry) const;
  size_t prefix_size() const { return is_modern_ ? 16 : 12; }

  Bytes bytes_;
  bool is_swapped_ = false;
  bool is_modern_ = false;
  bool is_64_bit_ = true;
  uint64_t ticks_per_second_ = 0;
  std::vector<Place> places_;
  std::vector<std::string> warnings_;
};

}  // namespace scorch::pmclog
