#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "support/programs.h"
#include "support/results.h"
#include "support/seeds.h"
#include "views/counters/perf_layout.h"

namespace scorch::counting {
namespace {

class RecordedCounts : public testing::Test {
 protected:
  test::Finished shell(const std::string& command) const {
    test::Finished finished = test::run({"sh", "-c", command, test::scorch({}).front()}, {.folder = folder_.path()});
    EXPECT_EQ(finished.status, 0) << command << ": " << finished.err;
    return finished;
  }

  /// The lines of a table of `event`, each up to the event's name, without blanks and separators.
  static std::vector<std::string> count_lines(std::string_view table, std::string_view event) {
    std::vector<std::string> lines;
    for (const std::string_view line : split(table, '\n')) {
      const size_t end = line.find(fmt::format(" {}", event));
      if (end == std::string_view::npos || line.find("Performance counter") != std::string_view::npos) continue;
      std::erase_if(lines.emplace_back(line.substr(0, end)),
                    [](char letter) { return letter == ' ' || letter == ','; });
    }
    return lines;
  }

  /// `perf stat report` 6.12 prints running totals, although it printed each interval's own counts while recording.
  static bool perf_reports_intervals() { return test::is_available(test::needs::perf_6_1()); }

  void expect_counts_of_perf(const std::string& options, bool through_pipe) const {
    const std::string record = fmt::format("perf stat record -e task-clock,page-faults {} -o ", options);
    shell(record + (through_pipe ? "- -- sleep 0.25 > counts.data" : "counts.data -- sleep 0.25"));
    test::keep_as_seed("fuzz_recorded_counts", test::must(read_file(folder_ / "counts.data")));
    const std::string input = through_pipe ? "cat counts.data | {} report -i -" : "{} report -i counts.data";
    const std::string theirs = shell(fmt::format(fmt::runtime(input), "LC_ALL=C perf stat")).err;
    const test::Finished ours = shell(fmt::format(fmt::runtime(input), "\"$0\""));
    EXPECT_EQ(ours.err, "");
    for (const char* event : {"task-clock", "page-faults", "seconds time elapsed"}) {
      EXPECT_EQ(count_lines(ours.out, event), count_lines(theirs, event)) << ours.out << theirs;
    }
    EXPECT_THAT(count_lines(ours.out, "page-faults"), testing::Not(testing::IsEmpty()));
  }

  test::ScratchFolder folder_;
};

TEST_F(RecordedCounts, AreThoseOfPerfStatReport) {
  SKIP_WITHOUT_SAMPLING();
  SKIP_WITHOUT_PROGRAM("perf");
  for (const bool through_pipe : {false, true}) {
    expect_counts_of_perf("", through_pipe);
    if (perf_reports_intervals()) expect_counts_of_perf("-I 100", through_pipe);
  }
}

TEST_F(RecordedCounts, AreKeptApartByCpu) {
  SKIP_WITHOUT_KERNEL_SAMPLING();
  SKIP_WITHOUT_PROGRAM("perf");
  expect_counts_of_perf("-a -A", false);
  if (perf_reports_intervals()) expect_counts_of_perf("-a -A -I 100", true);
  expect_counts_of_perf("-a", false);
}

TEST_F(RecordedCounts, ComeAsJsonAndOtherCommandsSayWhatTheFileIs) {
  SKIP_WITHOUT_SAMPLING();
  SKIP_WITHOUT_PROGRAM("perf");
  const std::string live = shell("LC_ALL=C perf stat record -e page-faults -- true").err;
  const auto report = nlohmann::json::parse(shell("\"$0\" report --format json").out);
  EXPECT_THAT(count_lines(live, "page-faults"), testing::ElementsAre(report["counters"][0]["value"].dump()));

  for (const char* command : {"script", "export --format folded", "annotate", "diff perf.data perf.data"}) {
    const std::string said = shell(fmt::format("\"$0\" {}; true", command)).err;
    EXPECT_THAT(said, testing::HasSubstr("perf stat record")) << command;
    EXPECT_THAT(said, testing::Not(testing::HasSubstr("for longer"))) << command;
  }
}

TEST(ShownCounts, KeepTwoDecimalsWhenTheyRoundUpToOne) {
  CounterLine clock{.value = 997'000};
  clock.attr.type = PERF_TYPE_SOFTWARE;
  EXPECT_EQ(counters::shown_value(clock, true), "1.00");
}

}  // namespace
}  // namespace scorch::counting
