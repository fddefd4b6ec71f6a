#include "perf/kernel/program_path.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "base/text.h"

namespace scorch::kernel {

std::optional<std::string> program_path(const std::string& name) {
  if (name.find('/') != std::string::npos) return name;
  const char* folders = std::getenv("PATH");
  for (const std::string_view folder : split(folders != nullptr ? folders : "/bin:/usr/bin", ':')) {
    const std::filesystem::path path = std::filesystem::path(folder) / name;
    std::error_code absent;
    if (access(path.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(path, absent)) return path.string();
  }
  return std::nullopt;
}

}  // namespace scorch::kernel
