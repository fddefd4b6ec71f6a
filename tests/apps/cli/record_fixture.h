#pragma once

#include <gmock/gmock.h>

#include <chrono>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <thread>

#include "base/text.h"
#include "support/programs.h"
#include "support/results.h"
#include "support/waiting.h"

namespace scorch::test {

/// Runs scorch in an empty folder that holds the program `record_scenes`.
class RecordScenes : public testing::Test {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_SAMPLING();
    build_workload(folder_, "record_scenes.c", {"-pthread"});
  }

  static Arguments words_of(std::string_view line) {
    const std::vector<std::string_view> words = split(line, ' ');
    return {words.begin(), words.end()};
  }
  RunOptions here() const { return {.folder = folder_.path()}; }
  Finished attempt(std::string_view line) const { return run(scorch(words_of(line)), here()); }
  std::string succeed(std::string_view line) const { return output_of(scorch(words_of(line)), here()); }
  std::string contents(std::string_view name) const { return read_file(folder_ / name).value_or("absent"); }

  nlohmann::json report_of(const std::string& flags = "-i perf.data") const {
    return nlohmann::json::parse(succeed("report --format json --sort symbol --children " + flags));
  }

  static uint64_t field_of(const nlohmann::json& event, std::string_view symbol, const char* field = "samples") {
    for (const nlohmann::json& row : event["rows"]) {
      if (row["symbol"] == symbol) return row[field];
    }
    return 0;
  }
  uint64_t samples_in(std::string_view symbol) const { return field_of(report_of()["events"][0], symbol); }

  /// The folded line of the stack that ends in `touch_pages`.
  std::string touching_stack(const std::string& file = "perf.data") const {
    const std::string folded = succeed("export --format folded -i " + file);
    for (const std::string_view line : split(folded, '\n')) {
      if (line.find(";touch_pages ") != std::string_view::npos) return std::string(line);
    }
    return "";
  }

  void wait_for_file(std::string_view name) const {
    wait_until([&] { return std::filesystem::exists(folder_ / name); });
  }
  /// Until the file that is being recorded shows such samples to a reader.
  void wait_for_samples() const {
    wait_until([&] { return attempt("export --format folded").out.find("touch_pages") != std::string::npos; });
  }

  ScratchFolder folder_;
};

}  // namespace scorch::test
