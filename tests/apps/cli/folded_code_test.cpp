#include <gmock/gmock.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "support/programs.h"

namespace scorch::cli {
namespace {

class FoldedBy : public testing::TestWithParam<const char*> {
 protected:
  /// The program is deleted before the report, so the warnings come from the recording alone.
  std::vector<std::string> doubts_with(const std::string& folding, std::string_view source = "folded.c") {
    const std::string program = test::build_workload(
        folder_, source, {"-ffunction-sections", "-fno-ipa-icf", fmt::format("-fuse-ld={}", GetParam()), folding});
    const test::RunOptions here{.folder = folder_.path()};
    test::output_of(test::scorch({"record", "-e", "cpu-clock:u", "-F", "2000", "--", program}), here);
    std::filesystem::remove(program);
    const auto report = nlohmann::json::parse(test::output_of(test::scorch({"report", "--format", "json"}), here));
    std::vector<std::string> doubts;
    for (const auto& warning : report["warnings"]) {
      if (warning.dump().find("may belong to") != std::string::npos) doubts.push_back(warning.dump());
    }
    return doubts;
  }

  test::ScratchFolder folder_;
};

TEST_P(FoldedBy, OnlyHotFoldedFunctionsAreInDoubt) {
  SKIP_WITHOUT_SAMPLING();
  SKIP_WITHOUT(folded_symbols(GetParam()));
  EXPECT_THAT(doubts_with("-Wl,--icf=all"),
              testing::ElementsAre(testing::HasSubstr("under count_apples, but may belong to count_pears:")));
  EXPECT_THAT(doubts_with("-Wl,--icf=none"), testing::IsEmpty());
}

TEST_P(FoldedBy, AnOverloadIsNamedWithItsParameters) {
  SKIP_WITHOUT_SAMPLING();
  SKIP_WITHOUT(folded_symbols(GetParam()));
  EXPECT_THAT(doubts_with("-Wl,--icf=all", "folded_overloads.cpp"),
              testing::ElementsAre(testing::ContainsRegex("under count, but may belong to count\\((Apples|Pears)")));
}

INSTANTIATE_TEST_SUITE_P(Linkers, FoldedBy, testing::Values("lld", "gold", "mold"),
                         [](const auto& linker) { return linker.param; });

}  // namespace
}  // namespace scorch::cli
