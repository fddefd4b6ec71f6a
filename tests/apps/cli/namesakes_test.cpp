// Different functions of one name, from real compilers to every view.
#include "support/namesakes.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>

#include "support/needs.h"

namespace scorch::test {
namespace {

class Namesakes : public testing::Test {
 protected:
  using Samples = std::map<std::string, uint64_t>;

  void SetUp() override { SKIP_WITHOUT_SAMPLING(); }

  /// By the name that text shows.
  static Samples samples_by_name(const nlohmann::json& rows, const char* field) {
    Samples samples;
    for (const nlohmann::json& row : rows) {
      if (row["symbol"] == "work" || row["symbol"] == "step")
        samples[row.value("distinct_symbol", "")] += row[field].get<uint64_t>();
    }
    return samples;
  }

  static Samples reported(const std::string& file, const Arguments& more = {}) {
    Arguments words = {"report", "-i", file, "--format", "json"};
    words.insert(words.end(), more.begin(), more.end());
    return samples_by_name(nlohmann::json::parse(output_of(scorch(words)))["events"][0]["rows"], "samples");
  }

  const Samples by_construction = {
      {"work(int)", 40}, {"work(double)", 20}, {"step [namesakes.cpp]", 10}, {"step [namesakes_other.cpp]", 30}};
  ScratchFolder folder_;
};

TEST_F(Namesakes, StayApartWithEitherCompilerAndWithoutTheBinary) {
  for (const char* compiler : {"g++", "clang++"}) {
    SKIP_WITHOUT_PROGRAM(compiler);
    const std::string file = record_namesakes(folder_, "app", compiler);
    std::filesystem::remove(folder_ / "app");
    EXPECT_EQ(reported(file), by_construction) << compiler;
  }
}

TEST_F(Namesakes, StayApartInPerfsFiles) {
  SKIP_WITHOUT_PROGRAM("perf");
  record_namesakes(folder_, "app");
  output_of({"perf", "record", "-N", "-e", "page-faults:u", "-c", "1", "-o", folder_ / "perfs.data", folder_ / "app"});
  EXPECT_EQ(reported(folder_ / "perfs.data"), by_construction);
}

TEST_F(Namesakes, StayApartInEveryViewAndCanBePicked) {
  const std::string file = record_namesakes(folder_, "app");
  const auto view = [&](Arguments words) {
    words.insert(words.end(), {"-i", file});
    return output_of(scorch(words));
  };
  EXPECT_THAT(view({"export", "--format", "folded", "--no-inline"}),
              testing::HasSubstr(";main;work(int);work(double) 20\n"));
  for (const Arguments& words : {Arguments{"report"},
                                 {"report", "--format", "csv"},
                                 {"export", "--format", "callgrind"},
                                 {"export", "--format", "firefox"},
                                 {"export", "--format", "html"}}) {
    EXPECT_THAT(view(words),
                testing::AllOf(testing::HasSubstr("work(double)"), testing::HasSubstr("step [namesakes.cpp]")));
  }
  EXPECT_EQ(reported(file, {"-S", "work"}).size(), 2U);
  EXPECT_EQ(reported(file, {"-S", "work(int)"}), (Samples{{"work(int)", 40}}));
  const nlohmann::json annotated = nlohmann::json::parse(view({"annotate", "--format", "json", "work(double)"}));
  EXPECT_EQ(annotated["symbol"], "work");
  EXPECT_EQ(annotated["samples"], 20);
}

TEST_F(Namesakes, MatchAcrossBuilds) {
  const std::string before = record_namesakes(folder_, "first");
  const std::string after = record_namesakes(folder_, "second", "g++", {"-DSECOND_BUILD"});
  const nlohmann::json rows =
      nlohmann::json::parse(output_of(scorch({"diff", "--format", "json", before, after})))["rows"];
  Samples doubled = by_construction;
  doubled["work(int)"] *= 2;
  EXPECT_EQ(samples_by_name(rows, "before"), by_construction);
  EXPECT_EQ(samples_by_name(rows, "after"), doubled);
}

TEST_F(Namesakes, OneThatChangedItsParametersIsNoRegression) {
  const std::string before = record_namesakes(folder_, "first");
  const std::string after = record_namesakes(folder_, "second", "g++", {"-DREAL=float"});
  const auto copy_of = [](const std::string& file) {
    std::filesystem::copy_file(file, file + "2");
    return file + "2";
  };
  const nlohmann::json rows =
      nlohmann::json::parse(output_of(scorch({"diff", "--format", "json", "--before", before, "--before",
                                              copy_of(before), "--after", after, "--after", copy_of(after)})))["rows"];
  Samples summed = by_construction;
  summed[""] = summed.extract("work(double)").mapped();
  EXPECT_EQ(samples_by_name(rows, "before"), summed);
  EXPECT_EQ(samples_by_name(rows, "after"), summed);
}

TEST_F(Namesakes, ALongerNamePicksOneInScriptToo) {
  const std::string file = record_namesakes(folder_, "app");
  for (const auto& [name, samples] : by_construction) {
    const std::string lines = output_of(scorch({"script", "-i", file, "-F", "tid", "-S", name}));
    EXPECT_EQ(std::ranges::count(lines, '\n'), samples) << name;
  }
}

TEST_F(Namesakes, ALongerNamePicksAFunctionThatHasNone) {
  const std::string file = record_namesakes(folder_, "app", "g++", {"-DSECOND_BUILD"});
  // work(double) runs first, so a profile from this time on has only one overload.
  const std::string first = output_of(scorch({"script", "-i", file, "-F", "time", "-S", "work(int)", "--ns"}));
  const std::string from(trimmed(first.substr(0, first.find(':'))));
  EXPECT_EQ(reported(file, {"--time", from + ",", "-S", "work(int)"}), (Samples{{"", 80}}));
}

TEST_F(Namesakes, RustsClosuresStayApartAndStillCompareWhenTheirHashesChange) {
  SKIP_WITHOUT_PROGRAM("rustc");
  const auto recorded = [&](const std::string& name, const char* flag) {
    output_of({"rustc", "-O", flag, "-o", folder_ / name, source_path("tests/workloads/closures.rs")});
    output_of(
        scorch({"record", "-e", "cpu-clock:u", "-F", "10000", "-o", folder_ / (name + ".data"), "--", folder_ / name}));
    return folder_ / (name + ".data");
  };
  const auto closure_rows = [](const nlohmann::json& rows) {
    return std::ranges::count_if(rows, [](const nlohmann::json& row) {
      return row["symbol"].get<std::string>().starts_with("closures::main::{");
    });
  };
  const std::string first = recorded("first", "--cfg=as_it_is");
  EXPECT_EQ(closure_rows(nlohmann::json::parse(
                output_of(scorch({"report", "-i", first, "--format", "json"})))["events"][0]["rows"]),
            2);

  for (const char* change : {"-Cmetadata=other", "--cfg=one_more"}) {
    const nlohmann::json rows = nlohmann::json::parse(
        output_of(scorch({"diff", "--format", "json", first, recorded("second", change)})))["rows"];
    EXPECT_EQ(closure_rows(rows), 1) << change;
  }
}

}  // namespace
}  // namespace scorch::test
