#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/json_writer.h"
#include "code/symbols/symbolizer.h"
#include "views/script/line_buffer.h"

namespace scorch::script {

/// The fields of tracepoint samples, by the formats in a recording. A format or a sample that is damaged gives fewer
/// fields and a warning. Used by one thread.
class Tracepoints {
 public:
  /// The kernel function at an address. A NUL must follow its name.
  using FunctionFinder = std::function<std::optional<symbols::Symbol>(RuntimeAddress)>;

  Tracepoints(Bytes tracing_data, FunctionFinder find_function);
  ~Tracepoints();

  /// By the event's print format, as perf does; as "name=value" where that format cannot be used. `id` is the
  /// attribute's `config`.
  void write_text(LineBuffer& line, uint64_t id, Bytes raw_data);
  /// An object with a member per field.
  void write_json(JsonWriter& json, uint64_t id, Bytes raw_data);

  std::vector<std::string> warnings() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace scorch::script
