#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "apps/cli/command.h"
#include "base/text.h"
#include "support/programs.h"

namespace scorch::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::UnorderedElementsAre;

std::vector<std::string> lines_of(std::string_view text) {
  const std::vector<std::string_view> lines = split(trimmed(text), '\n');
  return {lines.begin(), lines.end()};
}

std::vector<std::string> option_names(const cli::Command& command) {
  std::vector<std::string> names;
  for (const cli::Option& option : command.options) {
    for (const std::string_view name : split(option.names, ',')) {
      if (name.starts_with('-')) names.emplace_back(name);
    }
  }
  return names;
}

TEST(Help, EveryCommandShowsExamples) {
  for (const cli::Command& command : cli::all_commands()) {
    const std::string help = output_of(scorch({command.name, "--help"}));
    ASSERT_THAT(help, HasSubstr("\nExamples:\n")) << command.name;
    EXPECT_THAT(help.substr(help.find("\nExamples:\n")), HasSubstr(command.name));
  }
}

TEST(ManPage, RendersEveryOptionAndExampleWithoutWarnings) {
  SKIP_WITHOUT_PROGRAM("groff");
  const Finished wide = run({"groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=400n", build_path("manual/scorch.1")});
  EXPECT_EQ(wide.status, 0);
  EXPECT_EQ(wide.err, "");
  for (const cli::Command& command : cli::all_commands()) {
    for (const std::string& name : option_names(command)) {
      EXPECT_THAT(wide.out, HasSubstr(name));
    }
    for (const cli::Example& example : command.examples) {
      EXPECT_THAT(wide.out, HasSubstr(example.command_line));
    }
  }
  EXPECT_EQ(run({"groff", "-man", "-ww", "-Tutf8", "-z", build_path("manual/scorch.1")}).err, "");
}

class Completion : public testing::Test {
 protected:
  void SetUp() override { folder_.write("first.data", ""); }

  std::vector<std::string> bash_offers(const std::string& arguments) const {
    const std::string script =
        R"(source "$1"; COMP_LINE=$2 COMP_POINT=${#2} COMP_WORDBREAKS=' :='; _scorch; printf '%s\n' "${COMPREPLY[@]}")";
    const Finished finished =
        run({"bash", "-c", script, "bash", build_path("manual/scorch.bash"), build_path("scorch") + " " + arguments},
            {.folder = folder_.path()});
    EXPECT_EQ(finished.err, "");
    return lines_of(finished.out);
  }

  /// Types each line and a tab into an interactive zsh, and returns what the lines became.
  std::vector<std::string> zsh_completes(const Arguments& lines) const {
    folder_.write("setup.zsh", R"(fpath=($MANUAL $fpath); path=($BINARIES $path); autoload compinit; compinit -u -D
      keep() { print -r -- $BUFFER >>completed; BUFFER= }; zle -N keep; bindkey -e; bindkey '^T' keep; print RE''ADY)");
    Arguments command{"zsh", "-f", "-c", R"(zmodload zsh/zpty; zpty shell zsh -f -i
      zpty -w shell source setup.zsh; zpty -r shell seen '*READY*'
      zpty -w shell "print AG''AIN"; zpty -r shell seen '*AGAIN*'
      for line in $@; do zpty -w -n shell $line$'\t\C-t'; done
      zpty -w shell "print DO''NE"; zpty -r shell seen '*DONE*'; zpty -d shell; cat completed)",
                      "zsh"};
    command.insert(command.end(), lines.begin(), lines.end());
    return lines_of(output_of(
        command, {.folder = folder_.path(),
                  .environment = {"MANUAL=" + build_path("manual"), "BINARIES=" + build_path(""), "TERM=xterm"}}));
  }

  ScratchFolder folder_;
};

TEST_F(Completion, BashOffersEveryCommandAndOption) {
  const std::vector<std::string> names = bash_offers("");
  for (const cli::Command& command : cli::all_commands()) {
    EXPECT_THAT(names, Contains(command.name));
    EXPECT_THAT(bash_offers(command.name + " -"), IsSupersetOf(option_names(command)));
  }
}

TEST_F(Completion, BashOffersValues) {
  EXPECT_THAT(bash_offers("stat --format "), UnorderedElementsAre("text", "json", "csv"));
  EXPECT_THAT(bash_offers("stat --format=j"), ElementsAre("json"));
  EXPECT_THAT(bash_offers("stat -o fi"), ElementsAre("first.data"));
  EXPECT_THAT(bash_offers("stat -r 3 -- printen"), Contains("printenv"));
  EXPECT_THAT(bash_offers("stat cat -o -- fi"), ElementsAre("first.data"));
}

TEST_F(Completion, ThePmcstatLinkHasItsOwnOptions) {
  const std::string script = R"(source "$1"; COMP_LINE=$2 COMP_POINT=${#2}; _scorch; echo "${COMPREPLY[@]}")";
  EXPECT_THAT(output_of({"bash", "-c", script, "bash", build_path("manual/scorch.bash"), "pmcstat -"}),
              HasSubstr("-P "));
  SKIP_WITHOUT_PROGRAM("zsh");
  EXPECT_THAT(zsh_completes({"pmcstat -O fi"}), ElementsAre("pmcstat -O first.data"));
}

TEST_F(Completion, BashOffersEvents) {
  SKIP_WITHOUT_SAMPLING();
  EXPECT_THAT(bash_offers("stat -e cs,task-"), ElementsAre("cs,task-clock"));
  EXPECT_THAT(bash_offers("stat -e cs:u,task-"), ElementsAre("u,task-clock"));
}

TEST_F(Completion, ZshCompletesCommandsOptionsAndValues) {
  SKIP_WITHOUT_PROGRAM("zsh");
  SKIP_WITHOUT_SAMPLING();
  EXPECT_THAT(zsh_completes({"scorch sta", "scorch stat --per-pr", "scorch stat --format j", "scorch stat -o fi",
                             "scorch stat -e cs,task-", "scorch stat -- sha224s", "scorch list --raw"}),
              ElementsAre("scorch stat ", "scorch stat --per-process ", "scorch stat --format json ",
                          "scorch stat -o first.data ", testing::StartsWith("scorch stat -e cs,task-clock"),
                          "scorch stat -- sha224sum ", "scorch list --raw-dump"));
}

TEST_F(Completion, ZshAcceptsEveryCommandsOptions) {
  SKIP_WITHOUT_PROGRAM("zsh");
  Arguments lines;
  for (const cli::Command& command : cli::all_commands()) {
    lines.push_back("scorch " + command.name + " --hel");
  }
  const std::vector<std::string> completed = zsh_completes(lines);
  ASSERT_EQ(completed.size(), lines.size());
  for (size_t index = 0; index < lines.size(); ++index) {
    EXPECT_EQ(trimmed(completed[index]), lines[index] + "p");
  }
}

}  // namespace
}  // namespace scorch::test
