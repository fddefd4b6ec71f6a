#include "code/store/debuginfod.h"

#include <elfutils/debuginfod.h>

#include <cstdlib>
#include <memory>

#include "base/file.h"
#include "base/shared_library.h"
#include "base/text.h"

namespace scorch::store {
namespace {

struct DebuginfodLibrary {
  decltype(&debuginfod_begin) begin = nullptr;
  decltype(&debuginfod_end) end = nullptr;
  decltype(&debuginfod_find_executable) find_executable = nullptr;
  decltype(&debuginfod_find_debuginfo) find_debug_info = nullptr;
};

std::optional<DebuginfodLibrary> load_debuginfod() {
  const SharedLibrary shared("libdebuginfod.so.1");
  DebuginfodLibrary library;
  const bool whole = shared.bind(library.begin, "debuginfod_begin") && shared.bind(library.end, "debuginfod_end") &&
                     shared.bind(library.find_executable, "debuginfod_find_executable") &&
                     shared.bind(library.find_debug_info, "debuginfod_find_debuginfo");
  return whole ? std::optional(library) : std::nullopt;
}

}  // namespace

std::optional<std::string> download_by_build_id(const BuildId& build_id, DownloadKind kind) {
  const char* urls = std::getenv("DEBUGINFOD_URLS");
  if (urls == nullptr || trimmed(urls).empty() || build_id.empty()) return std::nullopt;
  static const std::optional<DebuginfodLibrary> library = load_debuginfod();
  if (!library) return std::nullopt;

  // A client serves one thread.
  const std::unique_ptr<debuginfod_client, decltype(library->end)> client(library->begin(), library->end);
  if (!client) return std::nullopt;
  const auto find = kind == DownloadKind::executable ? library->find_executable : library->find_debug_info;
  char* path = nullptr;
  const FileDescriptor file(
      find(client.get(), build_id.bytes().data(), static_cast<int>(build_id.bytes().size()), &path));
  const std::unique_ptr<char, void (*)(void*)> owned_path(path, std::free);
  if (!file || path == nullptr) return std::nullopt;
  return path;
}

}  // namespace scorch::store
