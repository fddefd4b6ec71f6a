#include "sources/clickhouse/labels.h"

namespace scorch::clickhouse {

Result<Label> parse_label(std::string_view text) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string_view::npos) return fail("'{}' is not KEY=VALUE", text);
  return Label(text.substr(0, equals), text.substr(equals + 1));
}

}  // namespace scorch::clickhouse
