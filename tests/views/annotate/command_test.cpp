#include <gmock/gmock.h>
#include <sys/stat.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <thread>

#include "support/binaries.h"
#include "support/programs.h"
#include "support/recording_builder.h"

namespace scorch::annotate {
namespace {

using nlohmann::json;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr std::string_view marked_source = R"(#include <stdio.h>
int counter;
static inline __attribute__((always_inline)) void inner(void) {
  __asm__ volatile("in_inner: nop");
}
void work(void) {
  inner();  // )"
                                           "\x1b[2J"
                                           R"(
  __asm__ volatile("in_work: nop");
  counter += puts("x");
}
int main(void) { work(); }
)";

/// Three samples in `inner` and one in `work` itself, put there by their labels.
class AnnotateCommandTest : public testing::Test {
 protected:
  void SetUp() override {
    test::output_of({"gcc", "-O1", "-fno-inline-functions", "-g", source_, "-o", program_});
    symbols_ = test::symbols_by_nm(program_);
  }

  RuntimeAddress sampled_address(const std::string& label) const {
    return RuntimeAddress{0x400000 + test::offset_by_readelf(program_, symbols_.at(label).address)};
  }

  void record(uint64_t more_fields = 0) const {
    using test::RecordingBuilder;
    records::Event event = RecordingBuilder::event("loads", RecordingBuilder::default_fields | more_fields);
    event.attr.type = PERF_TYPE_RAW;
    RecordingBuilder builder({event});
    builder.comm(7, "app").mmap({.pid = 7,
                                 .tid = 7,
                                 .start = RuntimeAddress{0x400000},
                                 .length = 0x100000,
                                 .build_id = test::build_id_by_readelf(program_),
                                 .protection = PROT_READ | PROT_EXEC,
                                 .flags = MAP_PRIVATE,
                                 .path = program_});
    const auto add = [&](RuntimeAddress ip, uint64_t latency, uint64_t level) {
      records::Sample sample{.level = CpuLevel::user, .ip = ip, .pid = 7, .tid = 7, .period = 1000};
      sample.weight = latency;
      sample.data_source = PERF_MEM_S(OP, LOAD) | PERF_MEM_S(LVL, HIT) | level << PERF_MEM_LVL_SHIFT;
      builder.sample(sample);
    };
    const RuntimeAddress inner = sampled_address("in_inner");
    add(inner, 10, PERF_MEM_LVL_L1);
    add(inner, 20, PERF_MEM_LVL_L1);
    add(inner, 300, PERF_MEM_LVL_LOC_RAM);
    add(sampled_address("in_work"), 5, PERF_MEM_LVL_L1);
    builder.write(folder_ / "perf.data");
  }

  test::Finished annotate(test::Arguments arguments = {}) const {
    arguments.insert(arguments.begin(), "annotate");
    return test::run(test::scorch(arguments), {.folder = folder_.path()});
  }

  json sampled_instructions(test::Arguments arguments = {}) const {
    arguments.insert(arguments.end(), {"--format", "json"});
    const json answer = json::parse(annotate(arguments).out);
    json sampled = json::array();
    for (const json& instruction : answer["instructions"]) {
      if (instruction["samples"] > 0) sampled.push_back(instruction);
    }
    return sampled;
  }

  test::ScratchFolder folder_;
  const std::string source_ = folder_.write("src/app.c", marked_source);
  const std::string program_ = folder_ / "app";
  std::map<std::string, test::ListedSymbol> symbols_;
};

TEST_F(AnnotateCommandTest, ChargesInstructionsLinesAndInlinedCallsAndNamesTargets) {
  record();
  const json sampled = sampled_instructions({"work"});
  ASSERT_EQ(sampled.size(), 2);
  EXPECT_EQ(sampled[0]["address"], fmt::format("{:#x}", symbols_["in_inner"].address));
  EXPECT_EQ(sampled[0]["samples"], 3);
  EXPECT_EQ(sampled[0]["file"], source_);
  EXPECT_EQ(sampled[0]["line"], 4);
  EXPECT_EQ(sampled[1]["line"], 8);
  EXPECT_EQ(sampled_instructions({"--no-inline"})[0]["line"], 7);

  const std::string text = annotate({"--no-fold"}).out;
  EXPECT_THAT(text,
              ContainsRegex("75.00 +app.c:7  inner[^\n]*\n 75.00 +app.c:4 .inner.  __asm__[^\n]*\n +75.00 +3 .*nop"));
  EXPECT_THAT(text, testing::AllOf(HasSubstr("<puts@plt>"), HasSubstr("skid"), HasSubstr("\\x1b[2J"),
                                   Not(HasSubstr("warning"))));
  if (host_architecture == Architecture::x86_64) {
    EXPECT_THAT(text, HasSubstr("<counter>"));
  }
  EXPECT_THAT(annotate({"--source-only"}).out, ContainsRegex("25.00 +1 +8    __asm__"));
  EXPECT_THAT(annotate({"wor"}).err, HasSubstr("Did you mean 'work'?"));
  EXPECT_EQ(annotate({"main"}).status, 1);
  EXPECT_EQ(annotate({"--source-prefix", "x"}).status, 2);
}

TEST_F(AnnotateCommandTest, SaysWhyThereIsNoSourceOrNoAssembly) {
  record();
  test::output_of(test::scorch({"pack", "-o", "packed.data"}), {.folder = folder_.path()});
  std::filesystem::last_write_time(source_, std::filesystem::last_write_time(program_) + std::chrono::seconds(5));
  EXPECT_THAT(annotate().out, HasSubstr("app.c is newer than the code that ran"));

  std::filesystem::rename(folder_ / "src", folder_ / "moved");
  std::filesystem::create_directory(folder_ / "src");
  ASSERT_EQ(mkfifo(source_.c_str(), 0600), 0);
  EXPECT_THAT(annotate().out, ContainsRegex("no source: .*--source-prefix.*app.c:4 .inner.\n.*nop"));

  std::filesystem::remove(program_);
  const std::string text = annotate({"-i", "packed.data", "--source-prefix", folder_ / "src=" + folder_ / "moved"}).out;
  EXPECT_THAT(text, ContainsRegex("no assembly: .*--symfs.*75.00 +3 +7    inner"));
  EXPECT_EQ(sampled_instructions({"-i", "packed.data"})[0]["line"], 4);
}

TEST_F(AnnotateCommandTest, ShowsAStrippedFunctionWhole) {
  record();
  test::output_of({"strip", program_});
  const std::string start = fmt::format("{:#x}", symbols_["work"].address);
  const json answer = json::parse(annotate({"--format", "json", start}).out);
  EXPECT_EQ(answer["instructions"].front()["address"], start);
  EXPECT_EQ(answer["instructions"].back()["text"], "ret");
  EXPECT_EQ(answer["samples"], 4);
  EXPECT_THAT(answer["warnings"].dump(), HasSubstr("Build it with -g"));
}

TEST_F(AnnotateCommandTest, ShowsMissesAndLatency) {
  record(PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC);
  const json inner = sampled_instructions().at(0);
  EXPECT_EQ(inner.at("accesses"), 3);
  EXPECT_EQ(inner["misses"], 1);
  EXPECT_EQ(inner["mean_latency"], 110);
  EXPECT_THAT(annotate().out, ContainsRegex("Misses Latency\n.*75.00 +3 +3 +1 +110 "));
  EXPECT_THAT(annotate({"--source-only"}).out, ContainsRegex("75.00 +3 +3 +1 +110 +7 +inner"));
}

TEST_F(AnnotateCommandTest, OpensAScreenOnATerminal) {
  SKIP_WITHOUT_PROGRAM("tmux");
  record();
  const auto tmux = [&](test::Arguments arguments) {
    arguments.insert(arguments.begin(), {"tmux", "-S", folder_ / "tmux", "-f", "/dev/null"});
    return test::run(arguments, {.folder = folder_.path()}).out;
  };
  const auto comes_to_show = [&](std::string_view text) {
    for (int attempt = 0; attempt < 600; ++attempt) {
      if (tmux({"capture-pane", "-p"}).find(text) != std::string::npos) return true;
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
    return false;
  };
  tmux({"new-session", "-d", "-x", "80", "-y", "24", "sh", "-c",
        "timeout --foreground 100 \"$0\" annotate; echo ended $?; sleep 40", test::scorch({}).front()});
  EXPECT_TRUE(comes_to_show("app.c:4 [inner]"));
  tmux({"send-keys", "v"});
  EXPECT_TRUE(comes_to_show("inner, inlined from"));
  tmux({"send-keys", "q"});
  EXPECT_TRUE(comes_to_show("ended 0"));
  tmux({"kill-server"});
}

TEST_F(AnnotateCommandTest, ReadsGeneratedCodeFromAJitdump) {
  SKIP_WITHOUT_SAMPLING();
  SKIP_WITHOUT_PROGRAM("node");
  test::output_of(test::scorch({"record", "-e", "cpu-clock:u", "-F", "2000", "--", "node", "--perf-prof",
                                test::source_path("tests/workloads/hot_loop.js"), "250"}),
                  {.folder = folder_.path()});
  const json report = json::parse(
      test::output_of(test::scorch({"report", "--no-children", "--format", "json"}), {.folder = folder_.path()}));
  for (const json& row : report["events"][0]["rows"]) {
    if (row["symbol"].get<std::string>().find("hotLoop") == std::string::npos) continue;
    const std::string text = annotate({row["symbol"].get<std::string>()}).out;
    EXPECT_THAT(text, testing::AllOf(HasSubstr("hot_loop.js:"), ContainsRegex("[0-9a-f]:  [a-z]"),
                                     Not(HasSubstr("no assembly"))));
    return;
  }
  FAIL() << "no samples in hotLoop";
}

}  // namespace
}  // namespace scorch::annotate
