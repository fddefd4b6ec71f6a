#include "perf/file/data_parts.h"

#include <algorithm>
#include <filesystem>
#include <tuple>

#include "base/text.h"

namespace scorch::perfdata {

Result<std::vector<DataPart>> open_data_parts(const std::string& folder) {
  constexpr std::string_view prefix = "data.";
  std::vector<DataPart> parts;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    const std::string path = entry->path();
    const std::string_view name = base_name(path);
    if (!name.starts_with(prefix)) continue;
    const auto number = parse_integer<uint64_t>(name.substr(prefix.size()));
    if (number) parts.push_back({*number, path, open_regular_file(path).and_then(InputFile::adopt)});
  }
  if (error) return fail_system(error.value(), "cannot list its files");
  std::ranges::sort(parts, {}, [](const DataPart& part) { return std::tie(part.number, part.path); });
  return parts;
}

}  // namespace scorch::perfdata
