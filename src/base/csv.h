#pragma once

#include <string>
#include <string_view>

namespace scorch {

/// Quotes any bytes as one printable CSV field. If a spreadsheet would run it as a formula, an apostrophe is put first.
std::string csv_field(std::string_view text);

}  // namespace scorch
