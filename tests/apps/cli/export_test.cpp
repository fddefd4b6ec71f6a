// Every format is read back by the tool that it is for.
#include <gmock/gmock.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <regex>

#include "base/text.h"
#include "support/profiles.h"
#include "support/programs.h"
#include "support/recording_builder.h"
#include "views/export/callgrind.h"
#include "views/export/gmon.h"
#include "views/export/pprof.h"

namespace scorch::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

class Exports : public testing::Test {
 protected:
  Finished attempt(const Arguments& arguments) const { return run(scorch(arguments), {.folder = folder_.path()}); }
  std::string succeed(const Arguments& arguments) const { return tool(scorch(arguments)); }
  std::string tool(const Arguments& command) const { return output_of(command, {.folder = folder_.path()}); }

  /// In the usual HOME, where Go keeps the pprof that it has compiled.
  std::string pprof(const std::string& view, const std::string& option = "-unit=ns") const {
    return output_of(
        {"go", "tool", "pprof", "-symbolize=none", "-nodefraction=0", view, option, folder_ / "out.pb.gz"});
  }

  /// Lines, inlining, recursion, a cut stack, two events and a name that imitates a line of Callgrind's format.
  static profile::Profile varied_profile() {
    return profile_of({"app/7/8;main@m.c:3;walk@w.c:5;walk@w.c:6>step@s.h:2 4", "app/7/7;main@m.c:3;walk@w.c:7 2",
                       "app/7/7;[truncated];walk@w.c:7 1", "app/7/7;main@m.c:4;libc.so!(1)\nfn=x 3",
                       "app/7/7;main@m.c:4 5,event=page-faults,period=50"});
  }

  /// The first group of the first match, without its commas.
  static double number_in(const std::string& text, const std::string& pattern) {
    std::smatch match;
    if (!std::regex_search(text, match, std::regex(pattern))) ADD_FAILURE() << pattern << " is not in\n" << text;
    std::string digits = match[1];
    std::erase(digits, ',');
    return parse_decimal(digits).value_or(-1);
  }

  void write_recording(std::string_view name, std::string_view comm, int samples) const {
    RecordingBuilder builder;
    builder.comm(7, std::string(comm)).mmap(7, 0x400000, 0x1000, "/absent/app");
    for (int index = 0; index < samples; ++index) {
      builder.sample(7, {0x400100, 0x400200});
    }
    builder.write(folder_ / name);
  }

  ScratchFolder folder_;
};

TEST_F(Exports, PprofShowsEventsLinesInlinesMappingsAndThreads) {
  SKIP_WITHOUT_PROGRAM("go");
  Output output;
  ASSERT_TRUE(exports::write_pprof(output, varied_profile()));
  folder_.write("out.pb.gz", output.text());
  const std::string raw = pprof("-raw");
  EXPECT_THAT(
      raw,
      HasSubstr("cpu-clock_samples/count cpu-clock/nanoseconds[dflt] page-faults_samples/count page-faults/count"));
  EXPECT_THAT(raw, ContainsRegex("4 +4000 +0 +0: [0-9 ]+\n +comm:.app.\n +pid:.7. tid:.8."));
  EXPECT_THAT(raw, ContainsRegex("0 +0 +5 +50: "));
  EXPECT_THAT(raw, ContainsRegex("step s.h:2[^\n]*\n +walk w.c:6"));
  EXPECT_THAT(raw, HasSubstr("(1)\\nfn=x"));
  EXPECT_THAT(raw, ContainsRegex("Mappings\n[0-9]+: [^\n]*app"));
}

TEST_F(Exports, CallgrindCountsRecursionAndCutStacksOnce) {
  SKIP_WITHOUT_PROGRAM("callgrind_annotate");
  const profile::Profile profile = varied_profile();
  Output output;
  exports::write_callgrind(output, profile, exports::default_callgrind_layout(profile));
  folder_.write("out", output.text());
  const Finished read = run(
      {"callgrind_annotate", "--auto=no", "--inclusive=yes", "--threshold=100", "--show=cpu_clock", folder_ / "out"});
  EXPECT_EQ(read.err, "");
  EXPECT_EQ(number_in(read.out, "([0-9,]+) .*w.c:walk"), 7000);
  EXPECT_EQ(number_in(read.out, "([0-9,]+) .*m.c:main"), 9000);
  EXPECT_EQ(number_in(read.out, R"(([0-9,]+) .*:\(1\)\\nfn=x)"), 3000);
}

TEST_F(Exports, GmonHoldsCountsBeyondSixteenBits) {
  SKIP_WITHOUT_PROGRAM("gprof");
  const std::string program = build_workload(folder_, "shares.c");
  const std::string symbols = tool({"nm", "--radix=d", program});
  const auto frame = [&](const std::string& name) {
    return fmt::format("{}+{}", name, static_cast<uint64_t>(number_in(symbols, "([0-9]+) T " + name + "\n")) + 4);
  };
  const auto write = [&](uint64_t samples) {
    const profile::Profile profile =
        profile_of({fmt::format("app;{};{} {},period={}000000", frame("main"), frame("half"), samples, samples),
                    fmt::format("app;{};{} 1000,period=1000000000", frame("main"), frame("fifth"))});
    Output output;
    const Result<> written =
        exports::write_gmon(output, profile, {}, exports::hottest_binary(profile, {}).value_or(ModuleId{}));
    folder_.write("gmon.out", output.text());
    return written.has_value();
  };
  ASSERT_TRUE(write(200000));
  const std::string flat = tool({"gprof", "-b", "-p", program});
  EXPECT_THAT(flat, ContainsRegex(" 200.00 +200000 [^\n]* half"));
  EXPECT_THAT(flat, ContainsRegex(" 1.00 +1000 [^\n]* fifth"));
  EXPECT_FALSE(write(3'000'000'000));
}

TEST_F(Exports, GmonTakesTheBinarysWordSizeAndWarnsOfClones) {
  SKIP_WITHOUT_PROGRAM("gprof");
  SKIP_WITHOUT(x86_64());
  folder_.write("app.s", R"(.globl _start
      .type _start, @function; _start: .fill 64, 1, 0x90; .size _start, 64
      .type work.isra.0, @function; work.isra.0: .fill 64, 1, 0x90; .size work.isra.0, 64
      .type last, @function; last: .fill 64, 1, 0x90; .size last, 64
  )");
  tool({"as", "--32", "app.s", "-o", "app.o"});
  tool({"ld", "-m", "elf_i386", "-z", "separate-code", "-Ttext=0x401000", "app.o", "-o", "app"});
  RecordingBuilder builder;
  builder.comm(7, "app").mmap(7, 0x400000, 0x2000, "/app");
  builder.sample(7, {0x401010}).sample(7, {0x401050, 0x401020}).sample(7, {0x401050, 0x401020}).sample(7, {0x401050});
  builder.write(folder_ / "perf.data");
  EXPECT_THAT(attempt({"export", "--symfs", ".", "-o", "gmon.out"}).err, HasSubstr("misname 3 samples"));
  folder_.write("names", tool({"nm", "--defined-only", "app"}));
  EXPECT_THAT(tool({"gprof", "-b", "-p", "-S", "names", "app"}), ContainsRegex("75.00 [^\n]* 2 [^\n]*work.isra.0"));
}

TEST_F(Exports, EveryFormatAgreesWithTheReport) {
  SKIP_WITHOUT_SAMPLING();
  const std::string program = build_workload(folder_, "shares.c");
  succeed({"record", "-e", "cpu-clock:u", "-c", "1000000", "--", program, "200"});
  const nlohmann::json event =
      nlohmann::json::parse(succeed({"report", "--format", "json", "--sort", "symbol"}))["events"][0];
  const nlohmann::json& top = event["rows"][0];
  const std::string name = top["symbol"];

  for (const char* file : {"out.folded", "out.pb.gz", "callgrind.out", "gmon.out", "out.json", "out.svg", "out.html"}) {
    succeed({"export", "-j", "1", "-o", file});
    const std::string first = read_file(folder_ / file).value_or("absent");
    succeed({"export", "-j", "3", "-o", file});
    EXPECT_TRUE(first == read_file(folder_ / file).value_or("")) << file;
  }
  uint64_t samples = 0;
  const std::string folded = succeed({"export", "--format", "folded"});
  for (const std::string_view line : split(folded, '\n')) {
    samples += parse_integer<uint64_t>(line.substr(line.rfind(' ') + 1)).value_or(0);
  }
  EXPECT_EQ(samples, event["samples"]);
  EXPECT_EQ(number_in(read_file(folder_ / "out.svg").value_or(""), "<title>all [^<]* ([0-9,]+) samples"),
            event["samples"]);
  const nlohmann::json firefox = nlohmann::json::parse(succeed({"export", "--format", "firefox", "-S", name}));
  EXPECT_EQ(firefox["threads"][0]["samples"]["length"], top["samples"]);

  SKIP_WITHOUT_PROGRAM("gprof");
  EXPECT_NEAR(number_in(tool({"gprof", "-b", "-p", program}), "\n *[0-9.]+ +[0-9.]+ +([0-9.]+) .* " + name),
              top["period"].get<double>() / 1e9, 0.0051);
  SKIP_WITHOUT_PROGRAM("callgrind_annotate");
  const std::string annotated = tool({"callgrind_annotate", "--auto=no", "--show=cpu_clock_u", "callgrind.out"});
  EXPECT_EQ(number_in(annotated, "([0-9,]+) .*PROGRAM TOTALS"), event["period"]);
  EXPECT_EQ(number_in(annotated, "([0-9,]+) .*:" + name), top["period"]);
  const std::string inclusive =
      output_of({"callgrind_annotate", "--auto=no", "--inclusive=yes", folder_ / "callgrind.out"},
                {.folder = source_path("tests/workloads")});
  EXPECT_EQ(inclusive.find("shares.c:" + name), inclusive.rfind("shares.c:" + name)) << inclusive;
  SKIP_WITHOUT_PROGRAM("go");
  const std::string listed = pprof("-top", "-noinlines");
  EXPECT_EQ(number_in(listed, "of ([0-9]+)ms total") * 1e6, event["period"]);
  EXPECT_EQ(number_in(listed, "([0-9]+)ms .* " + name) * 1e6, top["period"]);
}

TEST_F(Exports, AFailureLeavesEveryFileAsItWas) {
  write_recording("perf.data", "app", 3);
  folder_.write("gmon.out", "earlier");
  EXPECT_EQ(attempt({"export", "--dso", "other", "-o", "gmon.out"}).status, 1);
  EXPECT_EQ(attempt({"export", "-o", "unclear.txt"}).status, 2);
  EXPECT_EQ(attempt({"export", "--weight", "samples", "-o", "flame.svg"}).status, 2);
  EXPECT_EQ(attempt({"export", "--format", "pprof", "-o", "./perf.data"}).status, 2);
  EXPECT_EQ(read_file(folder_ / "gmon.out").value_or(""), "earlier");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder_.path()), {}), 2);
}

TEST_F(Exports, DiffFailsOnlyOnASignificantRiseAboveTheLimit) {
  write_recording("perf.data.old", "app\x1b", 1000);
  write_recording("perf.data", "app\x1b", 1500);
  write_recording("close", "app\x1b", 1050);
  EXPECT_EQ(attempt({"diff", "--fail-above", "49"}).status, 3);
  EXPECT_EQ(attempt({"diff", "--fail-above", "51"}).status, 0);
  EXPECT_EQ(attempt({"diff", "--fail-above", "0", "perf.data.old", "close"}).status, 0);
  EXPECT_EQ(attempt({"diff", "--fail-above", "0", "perf.data", "perf.data.old"}).status, 0);
  EXPECT_EQ(attempt({"diff", "perf.data"}).status, 2);
  EXPECT_EQ(attempt({"diff", "-o", "perf.data"}).status, 2);
  EXPECT_EQ(attempt({"diff", "-o", "diff.svg"}).status, 2);
  EXPECT_THAT(attempt({"diff", "--event", "cycles"}).err, HasSubstr("perf.data.old: "));
  folder_.write("cut", read_file(folder_ / "close").value_or("").substr(0, 20000));
  EXPECT_THAT(attempt({"diff", "close", "cut"}).err, HasSubstr("cut may lack samples"));
  EXPECT_THAT(succeed({"diff", "--sort", "comm"}), HasSubstr("+50.0%  app\\x1b\n"));
  EXPECT_THAT(succeed({"diff", "--format", "html"}), HasSubstr("</html>"));

  const nlohmann::json row = nlohmann::json::parse(succeed({"diff", "--format", "json"}))["rows"][0];
  EXPECT_EQ(row["symbol"], "[app]");
  EXPECT_EQ(row["after"], nlohmann::json::parse(succeed({"report", "--format", "json"}))["events"][0]["period"]);
  EXPECT_EQ(row["delta"], row["after"].get<int64_t>() / 3);
  EXPECT_EQ(row["significant"], true);
}

}  // namespace
}  // namespace scorch::test
