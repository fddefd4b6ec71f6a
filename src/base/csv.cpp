#include "base/csv.h"

#include "base/text.h"

namespace scorch {

std::string csv_field(std::string_view text) {
  std::string field = printable(text);
  if (trimmed(field).find_first_of("=+-@") == 0) field.insert(0, 1, '\'');
  // In many locales a spreadsheet splits at semicolons.
  if (field.find_first_of(",;\"") == std::string::npos) return field;

  std::string quoted = "\"";
  for (const char character : field) {
    quoted.append(character == '"' ? 2 : 1, character);
  }
  return quoted + '"';
}

}  // namespace scorch
