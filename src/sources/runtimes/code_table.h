#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "base/numbering.h"
#include "perf/records/runtime_code.h"

namespace scorch::runtimes {

struct Function {
  records::Runtime runtime = records::Runtime::python;
  std::string name;
  std::string file;
  uint32_t first_line = 0;

  bool operator==(const Function&) const = default;
};

inline size_t hash_value(const Function& function) {
  return boost::hash_value(std::tie(function.name, function.file, function.first_line));
}

enum class FunctionId : uint32_t {};

struct Frame {
  FunctionId function{};
  /// 0 if it is not known.
  uint32_t line = 0;

  bool operator==(const Frame&) const = default;
};

inline size_t hash_value(const Frame& frame) {
  return size_t{raw(frame.function)} << 32 | frame.line;
}

/// Numbers the functions and lines of all processes, and sees that a file has the record of each number that it uses.
/// A number never changes its meaning, so a table that is full takes no more. Any thread may call it.
class CodeTable {
 public:
  struct Limits {
    size_t function_bytes = 64 << 20;
    size_t frames = records::most_runtime_codes / 2;
  };

  CodeTable() = default;
  explicit CodeTable(Limits limits) : limits_(limits) {}

  std::optional<FunctionId> id_of(const Function& function);
  /// The word that stands for the frame in a call chain.
  std::optional<uint64_t> address_of(Frame frame);
  bool has_addresses() const { return has_addresses_; }
  /// Whether it has refused anything.
  bool is_full() const { return is_full_; }

  /// Gives `sink` the records for those addresses in `chain` that have not had theirs.
  void announce(Words chain, records::RecordSink& sink);
  /// A file begins that must stand alone.
  void forget_announcements();

 private:
  Limits limits_;
  std::atomic<bool> has_addresses_ = false;
  std::atomic<bool> is_full_ = false;

  std::mutex mutex_;
  Numbering<Function> functions_;
  size_t function_bytes_ = 0;
  Numbering<Frame> frames_;
  /// By the number of a frame.
  std::vector<bool> is_announced_;
};

}  // namespace scorch::runtimes
