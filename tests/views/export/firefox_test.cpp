// The rules are those of the profiler's src/types/profile.js for version 56.
#include "views/export/firefox.h"

#include <gmock/gmock.h>

#include <array>
#include <map>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "support/profiles.h"

namespace scorch::exports {
namespace {

/// "NAME:TYPE" for each required field, or for each column of a table. A type is number, string, boolean, array, or
/// the list that the value is an index into; with "?" it may be null.
constexpr std::string_view firefox_meta_rules =
    "interval:number startTime:number processType:number product:string stackwalk:number version:number "
    "preprocessedProfileVersion:number markerSchema:array categories:array";
constexpr std::string_view firefox_library_rules =
    "arch:string name:string path:string debugName:string debugPath:string breakpadId:string codeId:string?";
constexpr std::string_view firefox_thread_rules =
    "processType:string processStartupTime:number processShutdownTime:number? registerTime:number "
    "unregisterTime:number? pausedRanges:array name:string isMainThread:boolean pid:string tid:string";
constexpr std::array<std::pair<const char*, std::string_view>, 7> firefox_table_rules = {{
    {"samples", "stack:stackTable? time:number weight:number"},
    {"markers", "data:object? name:strings startTime:number? endTime:number? phase:number category:categories"},
    {"stackTable", "frame:frameTable prefix:stackTable?"},
    {"frameTable",
     "address:number inlineDepth:number category:categories? subcategory:number? func:funcTable "
     "nativeSymbol:nativeSymbols? innerWindowID:number? line:number? column:number?"},
    {"funcTable",
     "name:strings isJS:boolean relevantForJS:boolean resource:resourceTable fileName:strings? lineNumber:number? "
     "columnNumber:number?"},
    {"resourceTable", "lib:libs? name:strings host:strings? type:number"},
    {"nativeSymbols", "libIndex:libs address:number name:strings functionSize:number?"},
}};

using ListSizes = std::map<std::string, size_t, std::less<>>;

void expect_firefox_type(const nlohmann::json& value, std::string_view type, const ListSizes& sizes) {
  if (type.ends_with('?')) {
    if (value.is_null()) return;
    type.remove_suffix(1);
  }
  if (const auto list = sizes.find(type); list != sizes.end()) {
    EXPECT_LT(value.get<size_t>(), list->second);
  } else {
    EXPECT_EQ(value.type_name(), type);
  }
}

void expect_firefox_rules(const nlohmann::json& object, std::string_view rules, const ListSizes& sizes = {}) {
  for (const std::string_view rule : split(rules, ' ')) {
    SCOPED_TRACE(rule);
    const std::vector<std::string_view> parts = split(rule, ':');
    const nlohmann::json& field = object.at(std::string(parts[0]));
    if (!object.contains("length")) {
      expect_firefox_type(field, parts[1], sizes);
      continue;
    }
    EXPECT_EQ(field.size(), object["length"]);
    for (const nlohmann::json& cell : field) {
      expect_firefox_type(cell, parts[1], sizes);
    }
  }
}

nlohmann::json checked_firefox_profile(const std::vector<std::string_view>& lines) {
  Output output;
  write_firefox(output, test::profile_of(lines), {});
  nlohmann::json file = nlohmann::json::parse(output.text());
  expect_firefox_rules(file.at("meta"), firefox_meta_rules);
  EXPECT_EQ(file["meta"]["categories"][0]["color"], "grey");
  for (const nlohmann::json& library : file.at("libs")) {
    expect_firefox_rules(library, firefox_library_rules);
  }
  for (const nlohmann::json& thread : file.at("threads")) {
    ListSizes sizes = {{"strings", file["shared"]["stringArray"].size()},
                       {"libs", file["libs"].size()},
                       {"categories", file["meta"]["categories"].size()}};
    for (const auto& [table, rules] : firefox_table_rules) {
      sizes[table] = thread.at(table).at("length");
    }
    expect_firefox_rules(thread, firefox_thread_rules);
    for (const auto& [table, rules] : firefox_table_rules) {
      expect_firefox_rules(thread[table], rules, sizes);
    }
    EXPECT_EQ(thread["samples"].contains("threadCPUDelta"), file["meta"].contains("sampleUnits"));
    if (file["meta"].contains("sampleUnits")) expect_firefox_rules(thread["samples"], "threadCPUDelta:number?");
  }
  return file;
}

/// "THREAD TIME WEIGHT INNERMOST:LINE/DEPTH ... OUTERMOST:LINE/DEPTH" for each sample.
std::vector<std::string> firefox_samples(const nlohmann::json& file) {
  std::vector<std::string> lines;
  for (const nlohmann::json& thread : file["threads"]) {
    const nlohmann::json& samples = thread["samples"];
    const nlohmann::json& frames = thread["frameTable"];
    for (size_t index = 0; index < samples["stack"].size(); ++index) {
      std::string line = fmt::format("{} {} {}", thread["name"].get<std::string>(),
                                     samples["time"][index].get<double>(), samples["weight"][index].get<double>());
      for (nlohmann::json stack = samples["stack"][index]; !stack.is_null();) {
        const size_t row = stack;
        const size_t frame = thread["stackTable"]["frame"][row];
        const size_t name = thread["funcTable"]["name"][frames["func"][frame].get<size_t>()];
        line += fmt::format(" {}:{}/{}", file["shared"]["stringArray"][name].get<std::string>(),
                            frames["line"][frame].dump(), frames["inlineDepth"][frame].dump());
        stack = thread["stackTable"]["prefix"][row];
        EXPECT_TRUE(stack.is_null() || stack.get<size_t>() < row);
      }
      lines.push_back(line);
    }
  }
  return lines;
}

TEST(Firefox, EachThreadIsOneTimelineAcrossItsNames) {
  const nlohmann::json file =
      checked_firefox_profile({"app/7/7;main@m.c:3;walk@w.c:6>step@s.h:2 1,time=3000000",
                               "sh/7/7;kernel!exec 1,time=1000000", "\"<b>/7/8;[truncated];jit!hot 2,time=2500000"});
  EXPECT_EQ(file["threads"][0]["samples"]["weightType"], "samples");
  EXPECT_EQ(file["threads"][1]["processName"], "app");
  EXPECT_THAT(firefox_samples(file), testing::ElementsAre("app 1 1 exec:null/0", "app 3 1 step:2/1 walk:6/0 main:3/0",
                                                          "\"<b> 2.5 2 hot:null/0 [truncated]:null/0"));
}

TEST(Firefox, VaryingPeriodsAreTheWeights) {
  const nlohmann::json file = checked_firefox_profile({"app;f 1,period=500000", "app;g 1,period=8000000,time=1000000"});
  EXPECT_EQ(file["threads"][0]["samples"]["weightType"], "tracing-ms");
  EXPECT_THAT(firefox_samples(file), testing::ElementsAre("app 0 0.5 f:null/0", "app 1 8 g:null/0"));
}

TEST(Firefox, OnlyTimeOnACpuIsCpuUse) {
  EXPECT_EQ(checked_firefox_profile({"app;f 1"})["meta"]["sampleUnits"]["threadCPUDelta"], "ns");
  EXPECT_FALSE(checked_firefox_profile({"app;f 1,event=off-cpu"})["meta"].contains("sampleUnits"));
  EXPECT_FALSE(checked_firefox_profile({"app;f 1,event=page-faults"})["meta"].contains("sampleUnits"));
}

}  // namespace
}  // namespace scorch::exports
