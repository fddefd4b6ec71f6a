#include <gmock/gmock.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "support/programs.h"

namespace scorch::runtimes {
namespace {

using testing::HasSubstr;

class RecordNode : public testing::Test {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_SAMPLING();
    SKIP_WITHOUT_PROGRAM("node");
  }

  test::Finished record(const std::string& option, const std::string& script) const {
    const std::string program = test::source_path("tests/workloads/hot_loop.js");
    return test::run(test::scorch({"record", option, "--", "sh", "-c", script, program}),
                     {.folder = folder_.path(), .environment = {"NODE_OPTIONS=--no-warnings"}});
  }

  nlohmann::json hottest_row() const {
    const std::string report = test::output_of(test::scorch({"report", "--format", "json", "--sort", "pid,symbol"}),
                                               {.folder = folder_.path()});
    return nlohmann::json::parse(report)["events"][0]["rows"][0];
  }

  test::ScratchFolder folder_;
};

TEST_F(RecordNode, NamesFunctionsAndLeavesOnlyTheRecording) {
  const test::Finished finished = record("-g", R"(node "$0" 500; echo "$NODE_OPTIONS")");
  EXPECT_THAT(finished.out, testing::StartsWith("--no-warnings --perf-basic-prof"));
  EXPECT_THAT(finished.err, HasSubstr("NODE_OPTIONS"));
  const nlohmann::json row = hottest_row();
  EXPECT_THAT(row["symbol"].get<std::string>(), HasSubstr("hotLoop"));
  EXPECT_FALSE(std::filesystem::exists(fmt::format("/tmp/perf-{}.map", row["pid"].get<int>())));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder_.path()), {}), 1);
}

TEST_F(RecordNode, WithoutNamesGeneratedCodeIsOneRow) {
  EXPECT_EQ(record("--no-runtimes", R"(node "$0" 500; echo "$NODE_OPTIONS")").out, "--no-warnings\n");
  EXPECT_EQ(hottest_row()["symbol"], "[generated code]");
}

TEST_F(RecordNode, AMapThatTheUserAskedForStays) {
  record("-g", R"(node --perf-basic-prof-only-functions "$0" 300; true)");
  EXPECT_TRUE(std::filesystem::remove(fmt::format("/tmp/perf-{}.map", hottest_row()["pid"].get<int>())));
}

}  // namespace
}  // namespace scorch::runtimes
