// The input is read as a copy of kallsyms, and as a name from OCaml or D.
#include "code/symbols/demangle_languages.h"
#include "code/symbols/kallsyms.h"

namespace scorch {

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view text = as_text(Bytes(data, size));
  if (const auto kallsyms = symbols::Kallsyms::from_text(text)) kallsyms->functions();
  symbols::demangled_ocaml(text);
  symbols::demangled_d(text);
  return 0;
}

}  // namespace scorch
