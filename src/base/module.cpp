#include "base/module.h"

#include <algorithm>

#include "base/text.h"

namespace scorch {

BuildId::BuildId(Bytes bytes) : size_(static_cast<uint8_t>(std::min(bytes.size(), max_size))) {
  std::copy_n(bytes.begin(), size_, bytes_.begin());
}

std::string BuildId::hex() const {
  return to_hex(bytes());
}

}  // namespace scorch
