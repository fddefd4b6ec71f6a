#pragma once

#include <span>
#include <string>

#include "sources/counting/counter_table.h"

namespace scorch::counting {

/// Where `stat` sends its counts. views/counters has one for each format.
class StatWriter {
 public:
  virtual ~StatWriter() = default;
  /// A process's or a time slice's count, as it arrives.
  virtual void write_task(const TaskCount& task, const CounterLine& line) = 0;
  /// Once at the end, or once for each interval.
  virtual void write_table(const CounterTable& table, std::span<const std::string> warnings) = 0;
};

}  // namespace scorch::counting
