// Reading a VM that runs on. Nothing read here is trusted, and whatever cannot be read is zero or empty.
#pragma once

#include <string>

#include "base/bytes.h"
#include "base/ids.h"
#include "base/result.h"

namespace scorch::runtimes::hotspot {

/// A copy of one of the VM's structures. A field that lies outside it is zero.
class Structure {
 public:
  Structure() = default;
  explicit Structure(ByteBuffer bytes) : bytes_(std::move(bytes)) {}

  bool empty() const { return bytes_.empty(); }
  Bytes bytes() const { return bytes_; }
  template <class T>
  T at(uint64_t offset) const {
    ByteCursor cursor(bytes_);
    cursor.seek(offset);
    return cursor.read<T>();
  }
  uint64_t word(uint64_t offset) const { return at<uint64_t>(offset); }

 private:
  ByteBuffer bytes_;
};

class VmMemory {
 public:
  explicit VmMemory(Pid pid) : pid_(pid) {}

  /// The caller bounds `size`.
  Structure structure(uint64_t address, size_t size) const;
  uint64_t word(uint64_t address) const { return structure(address, sizeof(uint64_t)).word(0); }
  /// For the VM's own short names. A longer text is cut.
  std::string c_string(uint64_t address) const;
  /// The error has the code EPERM if this user may not read the process, and ESRCH if it has ended.
  Result<> check_access(uint64_t mapped_address) const;

 private:
  Pid pid_;
};

/// The samples for which a copy of something may stand, given that the VM can replace the original. The times are on
/// the samples' clock.
struct Validity {
  /// The last samples of a VM are seen after its exit, when nothing can be checked any more.
  static constexpr Nanoseconds unchecked_life = 1'000'000'000;

  /// When it was found to have replaced something else, or zero.
  Timestamp since = 0;
  Timestamp checked_at = 0;

  bool covers(Timestamp time) const { return time >= since && time <= checked_at + unchecked_life; }
};

}  // namespace scorch::runtimes::hotspot
