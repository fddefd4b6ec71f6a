#include "base/result.h"

#include <system_error>

namespace scorch {

std::string system_message(int code) {
  return std::generic_category().message(code);
}

}  // namespace scorch
