// The tables in which the Firefox Profiler's format describes one thread's code. A table is an object of columns.
#pragma once

#include <optional>
#include <string_view>
#include <utility>

#include "base/json_writer.h"
#include "base/numbering.h"
#include "model/profile/profile.h"

namespace scorch::exports {

/// What the tables of all threads refer into.
struct FirefoxShared {
  Numbering<std::string_view> strings;
  Numbering<ModuleId> libraries;
};

/// An empty `std::optional` is null.
template <class Rows, class Cell>
void write_column(JsonWriter& json, std::string_view name, const Rows& rows, const Cell& cell) {
  json.key(name).begin_array();
  for (const auto& row : rows) {
    const std::optional value = cell(row);
    if (value) {
      json.value(*value);
    } else {
      json.null();
    }
  }
  json.end_array();
}

void write_firefox_categories(JsonWriter& json);

class FirefoxTables {
 public:
  FirefoxTables(const profile::Profile& profile, FirefoxShared& shared) : profile_(profile), shared_(shared) {}

  /// Its row in the table of stacks, where a caller always comes before its callees.
  uint32_t stack_of(const profile::Entry& entry);
  /// As fields of the thread's object.
  void write(JsonWriter& json);

 private:
  static constexpr uint32_t no_prefix = UINT32_MAX;
  /// A location, and the depth of inlining in it.
  using FrameRow = std::pair<profile::LocationId, uint32_t>;
  /// The caller's row, and a frame's.
  using StackRow = std::pair<uint32_t, uint32_t>;

  uint32_t extend(uint32_t prefix, profile::LocationId location);
  void write_frames(JsonWriter& json);
  void write_functions(JsonWriter& json);
  void write_symbols(JsonWriter& json);

  const profile::Profile& profile_;
  FirefoxShared& shared_;
  HashMap<profile::StackId, uint32_t> rows_of_callers_;
  Numbering<StackRow> stacks_;
  Numbering<FrameRow> frames_;
  Numbering<profile::FunctionId> functions_;
  HashMap<profile::FunctionId, std::string_view> files_;
  Numbering<ModuleId> resources_;
  /// A function, and its start.
  Numbering<std::pair<profile::FunctionId, uint64_t>> symbols_;
};

}  // namespace scorch::exports
