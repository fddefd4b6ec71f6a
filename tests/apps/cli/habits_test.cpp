// The command lines that users of perf and of kerneltop type.
#include <regex>

#include "apps/cli/parse_arguments.h"
#include "apps/cli/record_fixture.h"

namespace scorch::test {
namespace {

using nlohmann::json;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Habits : public RecordScenes {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_SAMPLING();
    build_workload(folder_, "shares.c");
  }
  std::string perf(const std::string& line) const { return output_of(words_of("perf " + line), here()); }
};

TEST(ForeignOptions, EachOfPerfsIsTakenOrExplained) {
  SKIP_WITHOUT(perf_6_1());
  const std::regex long_option("\n +(?:-\\w, )?(--[\\w-]+)");
  const std::vector<cli::Command> commands = cli::all_commands();
  for (const std::string name :
       {"record", "report", "script", "stat", "top", "annotate", "diff", "evlist", "buildid-list"}) {
    const Finished help = run({"perf", name, "-h"});
    const std::string text = help.out + help.err;
    size_t count = 0;
    for (auto match = std::sregex_iterator(text.begin(), text.end(), long_option); match != std::sregex_iterator();
         ++match, ++count) {
      const auto parsed =
          cli::parse_arguments(*std::ranges::find(commands, name, &cli::Command::name), {match->str(1)});
      EXPECT_THAT(error_of(parsed), Not(testing::AnyOf(HasSubstr("unknown option"), HasSubstr("could be")))) << name;
    }
    EXPECT_GE(count, 5U) << name;
  }
}

TEST(ForeignCommands, RefusalsNameTodaysWay) {
  const std::vector<std::pair<Arguments, std::string>> cases{{{"archive"}, "scorch pack"},
                                                             {{"sched", "record"}, "--wall"},
                                                             {{"reprot"}, "Did you mean 'report'?"},
                                                             {{"top", "-x", "vmlinux"}, "-k"},
                                                             {{"top", "-p", "-1"}, "-a"},
                                                             {{"top", "-g", "1"}, "--group"},
                                                             {{"top", "-s", "dso,sym"}, "press g"},
                                                             {{"report", "--srot", "dso"}, "Did you mean '--sort'?"}};
  for (const auto& [arguments, advice] : cases) {
    const Finished finished = run(scorch(arguments));
    EXPECT_EQ(finished.status, 2) << advice;
    EXPECT_THAT(finished.err, HasSubstr(advice));
  }
}

TEST_F(Habits, OptionsThatChangeNothingTakeTheirValues) {
  succeed("record -sNB --aio --affinity cpu --synth=no -z -F 1kHz -e cycles:u ./shares 100");
  EXPECT_GT(samples_in("half"), 10U);
}

TEST_F(Habits, UnderPerfsNameItCompressesOnlyWhenAsked) {
  std::filesystem::create_symlink(build_path("scorch"), folder_ / "perf");
  output_of(words_of("./perf record -F 997 --call-graph dwarf,64000 -g -o perf.data ./shares 100"), here());
  EXPECT_THAT(succeed("report --stats"), Not(HasSubstr("COMPRESSED")));
  EXPECT_THAT(output_of(words_of("./perf script --force"), here()), HasSubstr(" half+0x"));
  output_of(words_of("./perf record -z ./shares 100"), here());
  EXPECT_THAT(succeed("report --stats"), HasSubstr("COMPRESSED"));
}

TEST_F(Habits, IdsMayBeWordsOfTheirOwn) {
  const Running first({"./shares", "20000"}, here());
  const Running second({"./shares", "20000"}, here());
  succeed(fmt::format("record -p {} {} -- sleep 0.5", first.pid(), second.pid()));
  EXPECT_EQ(json::parse(succeed("report --sort pid --format json"))["events"][0]["rows"].size(), 2U);
}

TEST_F(Habits, ADelayLeavesOutTheStart) {
  folder_.write("run", "./shares 100; sleep 2; cp shares later; ./later 100");
  succeed("record -e cpu-clock -D 1.5s sh run");
  const std::string threads = succeed("report --sort comm -g none -q");
  EXPECT_THAT(threads, HasSubstr("later"));
  EXPECT_THAT(threads, Not(HasSubstr("shares\n")));

  folder_.write("run", "./shares 400; sleep 2");
  succeed("stat -e task-clock -D 2000 -o counts.JSON sh run");
  EXPECT_LT(json::parse(contents("counts.JSON"))["counters"][0]["raw"], 200'000'000);
  EXPECT_THAT(attempt("record -D 10s true").err, HasSubstr("before the delay"));
}

TEST_F(Habits, EvlistAndBuildidListAgreeWithPerf) {
  SKIP_WITHOUT(perf_6_1());
  perf("record -q -N --no-bpf-event -e {cpu-clock:u,page-faults/period=7/u} ./shares 100");
  for (const std::string line : {"evlist", "evlist -F", "evlist -g", "evlist -v", "buildid-list -i shares"}) {
    EXPECT_EQ(succeed(line), perf(line)) << line;
  }
  const std::string id(trimmed(perf("buildid-list -i shares")));
  EXPECT_THAT(succeed("buildid-list"), HasSubstr(id + " " + folder_ / "shares"));

  succeed("record --all-user -e cpu-clock/call-graph=fp/ -e page-faults/call-graph=no/ ./shares 100");
  EXPECT_THAT(succeed("buildid-list -H"), HasSubstr(id + " " + folder_ / "shares"));
  const std::string settings = perf("evlist -v");
  EXPECT_THAT(std::string(split(settings, '\n')[0]), ContainsRegex("CALLCHAIN.*exclude_kernel: 1"));
  EXPECT_THAT(std::string(split(settings, '\n')[1]), Not(HasSubstr("CALLCHAIN")));
}

TEST_F(Habits, ReportTakesPerfsLayouts) {
  succeed("record -e cpu-clock ./shares 300");
  const std::string samples = std::to_string(samples_in("half"));
  EXPECT_THAT(succeed("report -q -F sym,sample -t;"), testing::StartsWith("[.] half;" + samples + "\n"));
  EXPECT_THAT(succeed("report --no-children -g folded,0,caller,count"),
              ContainsRegex("\n[0-9]+ _start;.*;main;half\n"));
  EXPECT_THAT(succeed("report --hierarchy -n"), ContainsRegex(" " + samples + "  \\[.\\] half\n"));
  EXPECT_THAT(succeed("report -v -g none"), ContainsRegex("0x[0-9a-f]+  \\[.\\] half\n"));

  succeed("report --sort time --time-quantum 50MS -o times.json");
  const json event = json::parse(contents("times.json"))["events"][0];
  uint64_t sum = 0;
  uint64_t last = 0;
  for (const json& row : event["rows"]) {
    sum += row["samples"].get<uint64_t>();
    EXPECT_LT(std::exchange(last, row["time"].get<uint64_t>()), row["time"].get<uint64_t>());
    EXPECT_EQ(last % 50'000'000, 0U);
  }
  EXPECT_GE(event["rows"].size(), 5U);
  EXPECT_EQ(sum, event["samples"]);
}

TEST_F(Habits, AnInlinedFunctionHasARowAFilterAndAListing) {
  build_workload(folder_, "inlined_shares.cpp");
  succeed("record -e cpu-clock:u -F 2k ./inlined_shares");
  const json event = json::parse(succeed("report --sort function --children --format json"))["events"][0];
  const uint64_t samples = field_of(event, "scene::heavy", "total_samples");
  EXPECT_NEAR(static_cast<double>(samples) / event["samples"].get<double>(), 0.75, 0.15);
  EXPECT_EQ(samples_in("scene::heavy"), 0U);
  EXPECT_EQ(report_of("-S scene::heavy")["events"][0]["samples"], samples);
  EXPECT_EQ(std::ranges::count(succeed("script --format json -S scene::heavy"), '\n'), samples);
  const json listing = json::parse(succeed("annotate --format json heavy"));
  EXPECT_EQ(listing["samples"], samples);
  EXPECT_THAT(succeed("annotate --source-only heavy"), Not(HasSubstr("light")));
  EXPECT_THAT(succeed("report --sort function --no-demangle -g none"), HasSubstr("_ZN5scene5heavyE"));
}

}  // namespace
}  // namespace scorch::test
