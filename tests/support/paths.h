// Where tests find things, and where they put them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace scorch::test {

/// A path in the checkout, such as "tests/fixtures/version1.data".
std::string source_path(std::string_view relative);
/// A path in the build folder, such as "scorch".
std::string build_path(std::string_view relative);
/// The folder of public recordings: $SCORCH_CORPUS or ../shared/corpus. Tests that need it skip without it.
std::optional<std::string> corpus_folder();

/// An empty folder that goes, with its contents, when this does.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::string& path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ + "/" + std::string(name); }
  /// Makes the folders on the way, and returns the file's path.
  std::string write(std::string_view name, std::string_view contents) const;

 private:
  std::string path_;
};

}  // namespace scorch::test
