// The files under web/, as the build bundles and embeds them.
#pragma once

#include <string_view>

namespace scorch::page::assets {

/// With a `{{NAME}}` for each part that is filled in.
extern const std::string_view page;
extern const std::string_view style;
extern const std::string_view script;
/// The 32 bytes that let the page's policy allow this script and no other.
extern const std::string_view script_sha256;

}  // namespace scorch::page::assets
