#pragma once

#include <optional>
#include <string>

#include "base/module.h"

namespace scorch::store {

enum class DownloadKind : uint8_t { executable, debug_info };

/// The path of a file in debuginfod's cache, fetched first if need be. Nothing unless DEBUGINFOD_URLS is set: only
/// then is the client library loaded, since it brings libcurl and slows the start. Any thread may call it.
std::optional<std::string> download_by_build_id(const BuildId& build_id, DownloadKind kind);

}  // namespace scorch::store
