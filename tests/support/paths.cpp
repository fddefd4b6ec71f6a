#include "support/paths.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>

namespace scorch::test {

std::string source_path(std::string_view relative) {
  return SCORCH_SOURCE_FOLDER "/" + std::string(relative);
}

std::string build_path(std::string_view relative) {
  return SCORCH_BUILD_FOLDER "/" + std::string(relative);
}

std::optional<std::string> corpus_folder() {
  const char* chosen = std::getenv("SCORCH_CORPUS");
  const std::string folder = chosen != nullptr ? chosen : source_path("../shared/corpus");
  if (!std::filesystem::exists(folder + "/MANIFEST.tsv")) return std::nullopt;
  return folder;
}

ScratchFolder::ScratchFolder() : path_(std::filesystem::temp_directory_path() / "scorch-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string ScratchFolder::write(std::string_view name, std::string_view contents) const {
  std::string path = *this / name;
  std::filesystem::create_directories(std::filesystem::path(path).parent_path());
  std::ofstream(path, std::ios::binary) << contents;
  return path;
}

}  // namespace scorch::test
