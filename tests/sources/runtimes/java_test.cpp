// Java's frames, compared with the stack that the VM itself reports.
#include <cmath>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <regex>

#include "apps/cli/stacks_fixture.h"
#include "support/waiting.h"

namespace scorch::test {
namespace {

enum class Jdk : uint8_t { on_path, release_21 };

class JavaStacks : public WholeStacks, public testing::WithParamInterface<Jdk> {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_SAMPLING();
    SKIP_WITHOUT(x86_64());
    SKIP_WITHOUT_PROGRAM("javac");
    const std::string home(trimmed(output_of({"sh", "-c", "dirname $(dirname $(readlink -f $(command -v javac)))"})));
    java_ = home + "/bin/java";
    if (GetParam() == Jdk::release_21) {
      SKIP_WITHOUT(jdk_21());
      java_ = fmt::format("{}/bin/java", std::getenv("SCORCH_JDK_21"));
    }
    output_of(
        {"javac", "-J-XX:TieredStopAtLevel=1", "-d", folder_.path(), source_path("tests/workloads/KnownStack.java")});
    library_ = build_workload(folder_, "known_stack_jni.c",
                              {"-shared", "-fPIC", "-I" + home + "/include", "-I" + home + "/include/linux"});
  }

  /// With -Xbatch a method is compiled before it runs on, so the program is warm once it has written its stack.
  Arguments program(const std::string& flag, const std::string& rounds) const {
    return {java_, "-Xbatch", flag, "-cp", folder_.path(), "KnownStack", library_, seen_file_, rounds};
  }

  void record_running(const std::string& flag, Arguments options = {"-e", "cpu-clock:u", "-F", "4000"}) {
    std::filesystem::remove(seen_file_);
    const Running vm(program(flag, "1000000000"));
    ASSERT_TRUE(wait_until([&] { return std::filesystem::exists(seen_file_); }));
    options.insert(options.begin(), {"record", "-o", recording_, "-p", std::to_string(vm.pid()), "--duration", "0.3"});
    output_of(scorch(options));
  }

  /// The samples under each line, with those of its callees.
  std::map<std::string, double> samples_by_line() const {
    const auto report = nlohmann::json::parse(
        output_of(scorch({"report", "-i", recording_, "--children", "--sort", "srcline", "--format", "json"})));
    std::map<std::string, double> samples;
    for (const auto& row : report["events"][0]["rows"]) {
      samples[row["srcline"]] += row["total_samples"].get<double>();
    }
    return samples;
  }

  void expect_the_stack_that_the_vm_saw() {
    read_stacks();
    std::map<std::string, double> lines = samples_by_line();
    const double hot = samples_through("KnownStack.hot");
    std::string pattern;
    std::ifstream seen(seen_file_);
    for (std::string name, line; seen >> name >> line;) {
      const bool is_native = line.ends_with(":0");
      if (!is_native) {
        EXPECT_GT(lines[line], hot / 2) << line;
      }
      if (is_native) pattern.insert(0, "Java_KnownStack_throughC;calls_back;" + some_frames);
      const bool has_twin = name == "KnownStack.threeQuarters";
      pattern.insert(0, has_twin ? "KnownStack.(threeQuarters|oneQuarter);"
                                 : std::regex_replace(name, std::regex("\\$"), ".") + ";");
    }
    ASSERT_THAT(pattern, testing::StartsWith("KnownStack.main;"));
    expect_stacks("KnownStack.hot", "^;[^[;][^;]*;" + some_frames + pattern);
    EXPECT_GT(whole_share(), 0.95);
    // A busy machine gives fewer samples, so the margin is five standard deviations of however many there are.
    const double work = samples_through("KnownStack.work");
    EXPECT_NEAR(samples_through("KnownStack.threeQuarters") / work, 0.75, 0.02 + 5 * std::sqrt(0.75 * 0.25 / work));
  }

  std::string java_;
  std::string library_;
  const std::string seen_file_ = folder_ / "seen";
};

TEST_P(JavaStacks, AreThoseOfTheVmInTheInterpreterAndInBothCompilers) {
  for (const std::string flag : {"-Xint", "-XX:TieredStopAtLevel=1", "-XX:-TieredCompilation"}) {
    SCOPED_TRACE(flag);
    record_running(flag);
    expect_the_stack_that_the_vm_saw();
  }
}

TEST_P(JavaStacks, AreThereForAVmThatScorchStarts) {
  record(program("-XX:+TieredCompilation", "3000"));
  EXPECT_GE(samples_through("KnownStack.fromC;KnownStack.inner;KnownStack.hot"), 10);
}

TEST_P(JavaStacks, AreThereForAThreadThatSleptAllAlong) {
  record_running("-XX:+TieredCompilation", {"--wall"});
  EXPECT_THAT(
      output_of(scorch({"export", "-i", recording_, "--format", "folded", "--event", "off-cpu"})),
      testing::ContainsRegex("java.lang.Thread.run;" + some_frames + "KnownStack.sleeper;java.lang.Thread.sleep;"));
}

INSTANTIATE_TEST_SUITE_P(Jdks, JavaStacks, testing::Values(Jdk::on_path, Jdk::release_21),
                         [](const auto& jdk) { return jdk.param == Jdk::on_path ? "OnPath" : "Release21"; });

}  // namespace
}  // namespace scorch::test
