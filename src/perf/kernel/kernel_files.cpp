#include "perf/kernel/kernel_files.h"

#include <dirent.h>
#include <fnmatch.h>

#include <algorithm>

#include "base/file.h"
#include "base/text.h"

namespace scorch::kernel {

std::vector<std::string> folder_entries(const std::string& path) {
  std::vector<std::string> names;
  DIR* folder = opendir(path.c_str());
  if (folder == nullptr) return names;
  while (const dirent* entry = readdir(folder)) {
    if (entry->d_name[0] != '.') names.emplace_back(entry->d_name);
  }
  closedir(folder);
  std::ranges::sort(names);
  return names;
}

std::optional<std::string> read_attribute(const std::string& path) {
  const Result<std::string> text = read_file(path);
  if (!text) return std::nullopt;
  return std::string(trimmed(*text));
}

bool matches_wildcard(std::string_view pattern, const std::string& name) {
  return fnmatch(std::string(pattern).c_str(), name.c_str(), FNM_CASEFOLD) == 0;
}

bool has_wildcard(std::string_view pattern) {
  return pattern.find_first_of("*?[") != std::string_view::npos;
}

}  // namespace scorch::kernel
