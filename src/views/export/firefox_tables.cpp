#include "views/export/firefox_tables.h"

#include <array>
#include <vector>

namespace scorch::exports {
namespace {

enum class FirefoxCategory : uint8_t { other, user, kernel, jit };

FirefoxCategory firefox_category(const Module& module) {
  if (module.in_kernel()) return FirefoxCategory::kernel;
  if (module.kind == ModuleKind::jit) return FirefoxCategory::jit;
  return module.uses_file_offsets() ? FirefoxCategory::user : FirefoxCategory::other;
}

template <class Rows>
void write_null_column(JsonWriter& json, std::string_view name, const Rows& rows) {
  write_column(json, name, rows, [](const auto&) { return std::optional<int>(); });
}

}  // namespace

void write_firefox_categories(JsonWriter& json) {
  constexpr std::array categories = {std::pair("Other", "grey"), std::pair("User", "yellow"),
                                     std::pair("Kernel", "orange"), std::pair("JIT", "green")};
  json.key("categories").begin_array();
  for (const auto& [name, color] : categories) {
    json.begin_object().field("name", name).field("color", color);
    json.key("subcategories").begin_array().value("Other").end_array().end_object();
  }
  json.end_array();
}

uint32_t FirefoxTables::stack_of(const profile::Entry& entry) {
  std::vector<profile::StackId> unseen;
  uint32_t prefix = no_prefix;
  for (profile::StackId id = entry.callers; id != profile::StackId::none; id = profile_.stacks[id].caller) {
    if (const auto seen = rows_of_callers_.find(id); seen != rows_of_callers_.end()) {
      prefix = seen->second;
      break;
    }
    unseen.push_back(id);
  }
  for (; !unseen.empty(); unseen.pop_back()) {
    prefix = extend(prefix, profile_.stacks[unseen.back()].location);
    rows_of_callers_[unseen.back()] = prefix;
  }
  return extend(prefix, entry.leaf);
}

uint32_t FirefoxTables::extend(uint32_t prefix, profile::LocationId location) {
  for (uint32_t depth = 0; depth < profile_.locations[location].frame_count; ++depth) {
    prefix = stacks_({prefix, frames_({location, depth})});
  }
  return prefix;
}

void FirefoxTables::write(JsonWriter& json) {
  const std::vector<StackRow>& rows = stacks_.values();
  json.key("stackTable").begin_object().field("length", rows.size());
  write_column(json, "frame", rows, [](StackRow row) { return row.second; });
  write_column(json, "prefix", rows,
               [](StackRow row) { return row.first == no_prefix ? std::nullopt : std::optional(row.first); });
  json.end_object();
  // Each of these numbers the rows of those that follow.
  write_frames(json);
  write_functions(json);
  write_symbols(json);
}

void FirefoxTables::write_frames(JsonWriter& json) {
  const auto frame_of = [&](FrameRow row) { return profile_.frames_at(row.first).rbegin()[row.second]; };
  const auto module_of = [&](FrameRow row) -> const Module& {
    return profile_.modules[profile_.locations[row.first].address.module];
  };
  const std::vector<FrameRow>& rows = frames_.values();
  json.key("frameTable").begin_object().field("length", rows.size());
  write_column(json, "address", rows, [&](FrameRow row) {
    return module_of(row).uses_file_offsets() ? static_cast<int64_t>(profile_.locations[row.first].address.offset) : -1;
  });
  write_column(json, "inlineDepth", rows, [](FrameRow row) { return row.second; });
  write_column(json, "category", rows, [&](FrameRow row) { return raw(firefox_category(module_of(row))); });
  write_column(json, "subcategory", rows, [](FrameRow) { return 0; });
  write_column(json, "func", rows, [&](FrameRow row) {
    const profile::Frame frame = frame_of(row);
    if (!frame.file.empty()) files_.try_emplace(frame.function, frame.file);
    return functions_(frame.function);
  });
  write_column(json, "nativeSymbol", rows, [&](FrameRow row) -> std::optional<uint32_t> {
    const profile::Location& location = profile_.locations[row.first];
    if (!module_of(row).uses_file_offsets()) return std::nullopt;
    return symbols_({location.symbol, location.address.offset - location.symbol_offset});
  });
  write_column(json, "innerWindowID", rows, [](FrameRow) { return 0; });
  write_column(json, "line", rows, [&](FrameRow row) {
    const uint32_t line = frame_of(row).line;
    return line == 0 ? std::nullopt : std::optional(line);
  });
  write_null_column(json, "column", rows);
  json.end_object();
}

void FirefoxTables::write_functions(JsonWriter& json) {
  using profile::FunctionId;
  const std::vector<FunctionId>& rows = functions_.values();
  json.key("funcTable").begin_object().field("length", rows.size());
  write_column(json, "name", rows, [&](FunctionId id) { return shared_.strings(profile_.functions[id].name); });
  write_column(json, "isJS", rows, [](FunctionId) { return false; });
  write_column(json, "relevantForJS", rows, [](FunctionId) { return false; });
  write_column(json, "resource", rows, [&](FunctionId id) { return resources_(profile_.functions[id].module); });
  write_column(json, "fileName", rows, [&](FunctionId id) {
    return files_.contains(id) ? std::optional(shared_.strings(files_.at(id))) : std::nullopt;
  });
  write_null_column(json, "lineNumber", rows);
  write_null_column(json, "columnNumber", rows);
  json.end_object();

  constexpr int library_resource = 1;
  const std::vector<ModuleId>& modules = resources_.values();
  json.key("resourceTable").begin_object().field("length", modules.size());
  write_column(json, "lib", modules, [&](ModuleId id) { return shared_.libraries(id); });
  write_column(json, "name", modules, [&](ModuleId id) { return shared_.strings(profile_.modules[id].name); });
  write_column(json, "type", modules, [&](ModuleId) { return library_resource; });
  write_null_column(json, "host", modules);
  json.end_object();
}

void FirefoxTables::write_symbols(JsonWriter& json) {
  const auto& rows = symbols_.values();
  json.key("nativeSymbols").begin_object().field("length", rows.size());
  write_column(json, "libIndex", rows,
               [&](auto row) { return shared_.libraries(profile_.functions[row.first].module); });
  write_column(json, "address", rows, [](auto row) { return row.second; });
  write_column(json, "name", rows, [&](auto row) { return shared_.strings(profile_.functions[row.first].name); });
  write_null_column(json, "functionSize", rows);
  json.end_object();
}

}  // namespace scorch::exports
