#include "views/page/site_table.h"

#include "base/short_name.h"
#include "base/text.h"
#include "model/analysis/code_owners.h"
#include "views/page/labels.h"

namespace scorch::page {

uint32_t SiteTable::add_function(const profile::Profile& profile, profile::FunctionId id, bool is_own) {
  const profile::Function& function = profile.functions[id];
  const std::string& binary = profile.modules[function.module].name;
  std::string_view name = function.name;
  if (renames_ && !function.named) {
    const auto renamed = renames_->find(binary);
    name = keep(analysis::unnamed_code_in(renamed == renames_->end() ? binary : renamed->second));
  }
  const size_t known = function_count();
  const uint32_t name_number = strings_(name);
  const uint32_t number = function_ids_({name_number, renames_ ? 0 : strings_(binary)});
  if (number < known) return number;
  const std::string_view label = keep(short_name(name));
  functions_.add_row({name_number, strings_(label), strings_(own_name(label)), strings_(binary), is_own ? 1U : 0U});
  return number;
}

std::vector<uint32_t> SiteTable::add(const profile::Profile& profile) {
  // String 0 stands for none.
  strings_("");
  numbers_ = {};
  numbers_.resize(profile.functions.size());
  const analysis::CodeOwners owners = analysis::find_owners(profile);
  // Locations are sorted by content, so numbering in their order gives the same numbers on every run.
  std::vector<uint32_t> sites;
  sites.reserve(profile.frames.size());
  for (const profile::Location& location : profile.locations) {
    for (uint32_t index = location.frame_count; index-- > 0;) {
      const profile::Frame& frame = profile.frames[location.first_frame + index];
      std::optional<uint32_t>& function = numbers_[frame.function];
      if (!function) function = add_function(profile, frame.function, owners[frame.function] == analysis::Owner::user);
      const FrameCategory kind = frame_category(profile, frame.function, index + 1 < location.frame_count);
      sites.push_back(sites_({*function, kind, strings_(base_name(frame.file)), frame.line}));
    }
  }
  return sites;
}

void SiteTable::write(JsonWriter& json, Pieces& pieces) && {
  json.key("strings").begin_array();
  for (const std::string_view text : strings_.values()) {
    json.value(printable(text));
  }
  json.end_array();
  std::move(functions_).write(json, pieces, "functions");
  PackedTable sites = {"func", "kind", "file", "line"};
  for (const auto& [function, kind, file, line] : sites_.values()) {
    sites.add_row({function, raw(kind), file, line});
  }
  std::move(sites).write(json, pieces, "sites");
}

}  // namespace scorch::page
