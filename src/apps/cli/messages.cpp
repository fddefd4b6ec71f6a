#include "apps/cli/messages.h"

#include <unistd.h>

#include "base/output.h"
#include "base/text.h"

namespace scorch::cli {

void say(std::string_view message) {
  Output(STDERR_FILENO).print("scorch: {}\n", printable(message));
}

void warn(std::string_view message) {
  Output(STDERR_FILENO).print("warning: {}\n", printable(message));
}

void warn_all(std::span<const std::string> messages) {
  for (const std::string& message : messages) {
    warn(message);
  }
}

}  // namespace scorch::cli
