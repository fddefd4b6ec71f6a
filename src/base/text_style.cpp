#include "base/text_style.h"

#include <array>

#include "base/ids.h"

namespace scorch {

void TextStyle::write(Output& output, Tone tone, std::string_view text) const {
  if (!color || tone == Tone::plain || text.empty()) return output.write(text);
  constexpr std::array<std::string_view, 6> codes = {"0", "2", "1", "32", "31", "33"};
  output.print("\x1b[{}m{}\x1b[0m", codes[raw(tone)], text);
}

Tone heat_of(double share) {
  if (share >= 0.05) return Tone::hot;
  return share >= 0.005 ? Tone::warm : Tone::plain;
}

}  // namespace scorch
