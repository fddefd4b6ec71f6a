#include "apps/cli/parse_arguments.h"

#include <gmock/gmock.h>

#include "support/results.h"

namespace scorch::cli {
namespace {

using testing::ElementsAre;

struct ParseArguments : testing::Test {
  ParseArguments() {
    Option graph = text("-g", "MODE", "", mode);
    graph.value_optional = true;
    command.options = {flag("-a,--all", "", all), count("-F,--freq", "HZ", "", rate, 1, 100),
                       choice("--format", {"text", "json"}, "", format), graph, text("SYMBOL", "SYMBOL", "", symbol)};
  }
  std::string error(std::vector<std::string> words) const {
    return test::error_of(parse_arguments(command, std::move(words)));
  }

  Command command;
  bool all = false;
  unsigned rate = 0;
  std::string format;
  std::string mode = "unset";
  std::string symbol;
};

TEST_F(ParseArguments, TakesJoinedLettersValuesAndOperandsInAnyOrder) {
  EXPECT_EQ(error({"main", "-aF99", "--format=json"}), "no error");
  EXPECT_TRUE(all);
  EXPECT_EQ(rate, 99U);
  EXPECT_EQ(format, "json");
  EXPECT_EQ(symbol, "main");
}

TEST_F(ParseArguments, AnOptionalValueMayBeTheNextWord) {
  EXPECT_EQ(error({"-g", "none"}), "no error");
  EXPECT_EQ(mode, "none");
  EXPECT_EQ(error({"-g", "-a"}), "no error");
  EXPECT_EQ(mode, "");
}

TEST_F(ParseArguments, LeavesAProgramItsOwnOptions) {
  command.operands = Command::Operands::program;
  EXPECT_THAT(test::must(parse_arguments(command, {"-F", "5", "ls", "-a", "--"})).operands,
              ElementsAre("ls", "-a", "--"));
  EXPECT_THAT(test::must(parse_arguments(command, {"--", "-odd"})).operands, ElementsAre("-odd"));
  EXPECT_FALSE(all);
}

TEST_F(ParseArguments, NamesWhatIsWrong) {
  EXPECT_EQ(error({"-x"}), "unknown option -x");
  EXPECT_EQ(error({"--nope"}), "unknown option --nope");
  EXPECT_EQ(error({"-F"}), "-F needs a value");
  EXPECT_EQ(error({"-F", "101"}), "--freq: 101 is too large: the most is 100");
  EXPECT_EQ(error({"--format", "xml"}), "--format: 'xml' is not one of text, json");
  EXPECT_EQ(error({"one", "two"}), "unexpected argument 'two'");
}

}  // namespace
}  // namespace scorch::cli
