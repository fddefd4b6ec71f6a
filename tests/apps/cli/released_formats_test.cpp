// Recordings that a release wrote must open, whole, in every later one. These files are never made again.
#include <gmock/gmock.h>

#include "support/programs.h"

namespace scorch {
namespace {

/// tests/workloads/fixture.c; perf counts 41 samples in each file. Nothing may come from this machine's binaries.
class ReleasedFormats : public testing::TestWithParam<int> {
 protected:
  static std::string view(test::Arguments arguments) {
    const test::ScratchFolder empty;
    const std::string file = test::source_path(fmt::format("tests/fixtures/version{}.data", GetParam()));
    arguments.insert(arguments.end(), {"-i", file, "--symfs", empty.path()});
    const test::Finished finished = test::run(test::scorch(arguments), {.folder = empty.path()});
    EXPECT_EQ(finished.err, "");
    return finished.out;
  }
};

TEST_P(ReleasedFormats, KeepsItsStacksAndInlinedFrames) {
  const std::string start = "fixture;_start;__libc_start_main@@GLIBC_2.34;__libc_start_call_main;main;";
  EXPECT_EQ(view({"export", "--format", "folded"}), start + "busy 10\n" + start + "inlined_caller;busy 31\n");
}

TEST_P(ReleasedFormats, KeepsItsSourceLines) {
  const std::string rows = view({"report", "--sort", "srcline", "--children", "-g", "none"});
  EXPECT_THAT(rows, testing::ContainsRegex("100.00% +100.00% +fixture.c:5\n"));
  EXPECT_THAT(rows, testing::ContainsRegex("75.61% +0.00% +fixture.c:9\n"));
  EXPECT_THAT(rows, testing::ContainsRegex("24.39% +0.00% +fixture.c:15\n"));
}

/// `wait_scenes lock` of tests/workloads, with BPF. The figures are sums of the periods that perf reads in the file.
TEST(ReleasedWaits, KeepTheirKindsAndWakers) {
  const test::ScratchFolder empty;
  const std::string file = test::source_path("tests/fixtures/waits.data");
  const auto rows = [&](test::Arguments arguments) {
    arguments.insert(arguments.begin(), {"report", "-i", file, "--symfs", empty.path(), "--format", "csv"});
    return test::output_of(test::scorch(arguments));
  };
  EXPECT_THAT(rows({"--event", "off-cpu", "--sort", "kind,caller,waker"}),
              testing::HasSubstr(",300147213,lock,victim,wait_scenes\n"));
  EXPECT_THAT(rows({"--wakers", "--sort", "caller,waiter"}), testing::HasSubstr(",300147213,holder,victim\n"));
  EXPECT_THAT(rows({"--event", "wall", "--sort", "cmdline"}), testing::HasSubstr(",./wait_scenes lock\n"));
}

INSTANTIATE_TEST_SUITE_P(Version, ReleasedFormats, testing::Values(1, 2), testing::PrintToStringParamName());

}  // namespace
}  // namespace scorch
