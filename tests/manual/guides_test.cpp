// Runs the commands that the README and the tutorial show.
#include <gmock/gmock.h>

#include <filesystem>
#include <map>

#include "base/text.h"
#include "support/programs.h"
#include "support/results.h"

namespace scorch::test {
namespace {

class Guides : public testing::Test {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_SAMPLING();
    std::filesystem::create_directory_symlink(source_path("examples"), folder_ / "examples");
  }

  /// The page's lines that begin with `start`.
  static std::vector<std::string> lines_in(std::string_view page, std::string_view start) {
    const std::string text = must(read_file(source_path(page)));
    std::vector<std::string> lines;
    for (const std::string_view line : split(text, '\n')) {
      if (line.starts_with(start)) lines.emplace_back(line);
    }
    return lines;
  }

  std::string type(const std::string& line) const {
    return output_of({"bash", "-o", "pipefail", "-c", "PATH=$0:$PATH; " + line, build_path("")},
                     {.folder = folder_.path(), .environment = {"XDG_CACHE_HOME=" + folder_.path()}});
  }

  ScratchFolder folder_;
};

TEST_F(Guides, TheReadmesCommandsRun) {
  type("g++ -O2 -g examples/visitors.cpp -o app");
  const std::vector<std::string> commands = lines_in("README.md", "scorch ");
  EXPECT_GE(commands.size(), 8U);
  for (const std::string& command : commands) {
    EXPECT_NO_THROW(type(command)) << command;
  }
}

TEST_F(Guides, TheTutorialFindsAndFixesTheSlowSpot) {
  std::map<std::string, std::string> outputs;
  for (const std::string& line : lines_in("docs/tutorial.md", "$ ")) {
    outputs.try_emplace(line.substr(2), type(line.substr(2)));
  }
  const std::string& report = outputs.at("scorch report --stdio");
  EXPECT_THAT(std::string(split(report, '\n').at(4)),
              testing::ContainsRegex("is_new +visitors.cpp:26 +count_visitors"));
  EXPECT_THAT(report, testing::HasSubstr("of that in std::find<...>\n"));
  EXPECT_THAT(type("scorch report -i perf.data.old -S 'std::find<...>'"),
              testing::Not(testing::HasSubstr("No sample")));
  EXPECT_THAT(outputs.at("scorch annotate --stdio --source-only is_new"), testing::HasSubstr("std::find(seen.begin()"));
  EXPECT_THAT(outputs.at("scorch diff"), testing::ContainsRegex("-9[0-9]\\.[0-9]+%"));
}

}  // namespace
}  // namespace scorch::test
