// The ways in which `stat` prints.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "base/output.h"
#include "sources/counting/counter_table.h"

namespace scorch::counting {

class StatWriter {
 public:
  virtual ~StatWriter() = default;
  /// A process's or a time slice's count, as it arrives.
  virtual void write_task(const TaskCount& task, const CounterLine& line) = 0;
  /// Once at the end, or once for each interval.
  virtual void write_table(const CounterTable& table, std::span<const std::string> warnings) = 0;
};

/// `subject` completes "Performance counter stats for".
std::unique_ptr<StatWriter> text_stat_writer(Output& output, std::string subject);
/// One document on a line for each table.
std::unique_ptr<StatWriter> json_stat_writer(Output& output);
/// With a header, and always the same columns.
std::unique_ptr<StatWriter> csv_stat_writer(Output& output);
/// The fields of `perf stat -x`.
std::unique_ptr<StatWriter> separated_stat_writer(Output& output, std::string separator);

}  // namespace scorch::counting
