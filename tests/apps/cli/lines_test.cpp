#include <gmock/gmock.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "support/programs.h"
#include "support/results.h"

namespace scorch::cli {
namespace {

class LinesCommandTest : public testing::Test {
 protected:
  /// The program is deleted afterwards, so every answer comes from the recording.
  void SetUp() override {
    SKIP_WITHOUT_SAMPLING();
    const std::string program =
        test::build_workload(folder_, "lines.c", {test::source_path("tests/workloads/lines_other.c")});
    output({"record", "-e", "cpu-clock:u", "-F", "4000", "--", program, "15000"});
    std::filesystem::remove(program);
  }

  std::string output(const test::Arguments& arguments) const {
    return test::output_of(test::scorch(arguments), {.folder = folder_.path()});
  }

  double share(const std::string& key, const std::string& value, const std::string& field) const {
    const auto event =
        nlohmann::json::parse(output({"report", "--sort", key, "--children", "--format", "json"}))["events"][0];
    for (const auto& row : event["rows"]) {
      if (row[key] == value) return row[field].get<double>() / event["samples"].get<double>();
    }
    return 0;
  }

  static std::string line_marked(std::string_view mark) {
    const std::string source = test::must(read_file(test::source_path("tests/workloads/lines.c")));
    return fmt::format("lines.c:{}", split(std::string_view(source).substr(0, source.find(mark)), '\n').size());
  }

  test::ScratchFolder folder_;
};

TEST_F(LinesCommandTest, ALineCostsWhatWasInlinedAtIt) {
  EXPECT_NEAR(share("srcline", line_marked("// heavy"), "total_samples"), 0.75, 0.1);
  EXPECT_NEAR(share("srcline", line_marked("// light"), "total_samples"), 0.25, 0.1);
  EXPECT_LT(share("srcline", line_marked("// heavy"), "samples"), 0.05);

  EXPECT_GT(share("srcfile", "lines.h", "samples"), 0.9);
  EXPECT_LT(share("srcfile", "lines.c", "samples"), 0.1);
  EXPECT_GT(share("srcfile", "lines.c", "total_samples"), 0.9);
}

TEST_F(LinesCommandTest, StacksShowInlinedFunctionsUnlessToldNotTo) {
  EXPECT_THAT(output({"export", "--format", "folded"}), testing::HasSubstr(";main;churn;mix_twice;mix "));
  EXPECT_THAT(output({"export", "--format", "folded", "--no-inline"}),
              testing::AllOf(testing::HasSubstr(";main;churn "), testing::Not(testing::HasSubstr("mix"))));
  EXPECT_GT(share("symbol", "churn", "samples"), 0.9);
}

}  // namespace
}  // namespace scorch::cli
