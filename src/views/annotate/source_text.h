#pragma once

#include <optional>
#include <span>
#include <string>

#include "views/annotate/annotate.h"

namespace scorch::annotate {

/// How many lines before and after a function's own are worth showing.
inline constexpr uint32_t source_margin = 2;

struct SourceSearch {
  std::span<const SourcePrefix> prefixes;
  std::string symfs;
  /// In nanoseconds since 1970: source written later may not be what was compiled.
  std::optional<uint64_t> built_at;
};

/// Fills in `annotation.files`, and notes those that are missing or have changed.
void read_source_text(Annotation& annotation, const SourceSearch& search);

/// In nanoseconds since 1970.
std::optional<uint64_t> modification_time(const std::string& path);

}  // namespace scorch::annotate
