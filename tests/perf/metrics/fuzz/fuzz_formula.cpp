// The input is a formula, as a user types it or a recording holds it.
#include <cmath>
#include <cstdlib>

#include "base/bytes.h"
#include "perf/metrics/formula.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto formula = scorch::metrics::Formula::parse(scorch::as_text({data, size}));
  if (!formula) return 0;
  const std::vector<scorch::metrics::Amount> amounts(formula->events().size(), {3, 3});
  if (!std::isfinite(formula->evaluate(amounts).value_or(0))) std::abort();
  return 0;
}
