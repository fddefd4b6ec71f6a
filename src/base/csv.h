#pragma once

#include <string>
#include <string_view>

namespace scorch {

/// Any bytes as one printable field. One that a spreadsheet would run as a formula gets a leading apostrophe.
std::string csv_field(std::string_view text);

}  // namespace scorch
