// Tests hand their inputs to the fuzzers of their folder, so that the seeds follow the formats as they change.
#pragma once

#include <string_view>

namespace scorch::test {

/// Writes `bytes` to a file in $SCORCH_FUZZ_SEEDS/FUZZER. Does nothing without that variable, which ctest sets in
/// builds that have fuzzers.
void keep_as_seed(std::string_view fuzzer, std::string_view bytes);

}  // namespace scorch::test
