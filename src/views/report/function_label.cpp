#include "views/report/function_label.h"

#include "base/short_name.h"
#include "base/text.h"

namespace scorch::report {

std::string function_label(const profile::Profile& profile, profile::FunctionId function, bool is_short,
                           const TextStyle& style) {
  const profile::Function& found = profile.functions[function];
  std::string name = printable(found.name);
  if (is_short) name = short_name(name, style.unicode ? "…" : "...");
  // An address alone does not say where it lies.
  if (!found.named && found.module != ModuleId::unknown && found.module != ModuleId::truncated) {
    name += " in " + printable(profile.modules[found.module].name);
  }
  return name;
}

}  // namespace scorch::report
