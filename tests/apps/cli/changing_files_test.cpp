// Binaries that are overwritten, deleted, moved in memory or kept in an archive while they are recorded.
#include <unistd.h>

#include <filesystem>

#include "record_fixture.h"

namespace scorch::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class ChangingFiles : public RecordScenes {
 protected:
  void SetUp() override { SKIP_WITHOUT_SAMPLING(); }

  void build(const std::string& name, const Arguments& flags = {}) const {
    std::filesystem::rename(build_workload(folder_, "changing_code.c", flags), folder_ / name);
  }
  void build_library(const std::string& name, const std::string& function) const {
    build(name, {"-shared", "-fPIC", "-nostdlib", "-DLIBRARY", "-DFUNCTION=" + function, "-Wl,-e,library_entry"});
  }
  /// The two builds have the same size and the same headers.
  void build_both(const std::string& build_id) const {
    build("app", {"-Wl,--build-id=" + build_id});
    build("next", {"-Wl,--build-id=" + build_id, "-DFUNCTION=other_build"});
  }

  void record(const std::string& script) const { output_of(scorch({"record", "--", "sh", "-ec", script}), here()); }
  void record_with_perf(const std::string& script) const {
    output_of({"perf", "record", "-N", "-e", "cpu-clock:u", "-F", "500", "--call-graph", "dwarf", "sh", "-ec", script},
              here());
  }
  std::string stacks() const { return succeed("export --format folded"); }
  std::string report_text() const {
    const Finished report = attempt("report");
    return report.out + report.err;
  }
};

TEST_F(ChangingFiles, BothBuildsOfAnOverwrittenProgramKeepTheirNames) {
  for (const char* build_id : {"none", "sha1"}) {
    SCOPED_TRACE(build_id);
    build_both(build_id);
    record("./app spin; sleep 0.5; cp next app; ./app spin; sleep 0.5; echo >app");
    EXPECT_THAT(stacks(), ContainsRegex("_start;.*;main;first_build "));
    EXPECT_THAT(stacks(), ContainsRegex("_start;.*;main;other_build "));
  }
}

TEST_F(ChangingFiles, AStreamGivesNoNamesOfALaterBuild) {
  build_both("none");
  const Arguments command = scorch({"record", "-o", "-", "--", "sh", "-c", "./app spin; sleep 0.5; cp -p next app"});
  folder_.write("perf.data", output_of(command, here()));
  EXPECT_THAT(report_text(), Not(HasSubstr("other_build")));
  EXPECT_THAT(report_text(), HasSubstr("it has changed since it ran"));
}

TEST_F(ChangingFiles, PerfsFileGivesNoNamesOfALaterBuild) {
  SKIP_WITHOUT_PROGRAM("perf");
  for (const char* build_id : {"none", "sha1"}) {
    SCOPED_TRACE(build_id);
    build_both(build_id);
    record_with_perf("cp next copy; ./app spin; sleep 2; cp next app; ./copy spin");
    EXPECT_THAT(stacks(), Not(ContainsRegex("(^|\n)app[^\n]*other_build")));
    EXPECT_THAT(stacks(), ContainsRegex("copy[^\n]*main;other_build"));
    EXPECT_THAT(report_text(), ContainsRegex("has changed since it ran|was replaced during the recording"));
  }
}

TEST_F(ChangingFiles, DeletedProgramsFreeTheirSpaceAndKeepTheirNames) {
  SKIP_WITHOUT(user_namespaces());
  build("app", {"-DBALLAST=3000000"});
  const std::string job = "for n in 1 2 3 4 5 6 7 8; do cp app small/$n; small/$n spin; sleep 0.1; rm small/$n; done";
  const std::string script = "mkdir small; mount -t tmpfs -o size=16m none small; $0 record -- sh -ec \"$1\"";
  output_of({"unshare", "--map-root-user", "--mount", "sh", "-ec", script, scorch({}).front(), job}, here());
  EXPECT_THAT(stacks(), HasSubstr("main;first_build "));
}

TEST_F(ChangingFiles, AReportSaysWhenItHadNoMemoryForLines) {
  SKIP_WITHOUT(no_sanitizer());
  build("app");
  const std::string script =
      "objcopy --dump-section .debug_line=lines app; truncate -s 200M lines; "
      "objcopy --update-section .debug_line=lines app; objcopy --compress-debug-sections=zlib app; rm lines; "
      "$0 record -o - ./app spin >perf.data; ulimit -v 190000; $0 report -j1 --sort symbol,srcline 2>&1";
  const std::string report = output_of({"sh", "-ec", script, scorch({}).front()}, here());
  EXPECT_THAT(report, HasSubstr("first_build"));
  EXPECT_THAT(report, HasSubstr("app: source lines and inlined functions were dropped for lack of memory"));
}

TEST_F(ChangingFiles, MovedCodeIsNamedAndUnwound) {
  build("app");
  for (const std::string memory : {"anonymous", "memfd"}) {
    SCOPED_TRACE(memory);
    record("./app " + memory);
    EXPECT_THAT(stacks(), ContainsRegex("_start;.*;main;first_build "));
    if (is_available(needs::program("perf"))) {
      record_with_perf("./app " + memory);
      EXPECT_THAT(stacks(), ContainsRegex("_start;.*;main;first_build "));
    }

    const Running moved({"./app", memory, memory}, here());
    wait_for_file(memory);
    succeed(fmt::format("record -p {} --duration 0.3", moved.pid()));
    EXPECT_THAT(stacks(), ContainsRegex("_start;.*;main;first_build "));
  }
}

TEST_F(ChangingFiles, GeneratedCodeDoesNotGetTheNamesOfAnUnloadedLibrary) {
  build("app");
  build_library("gone.so", "unloaded");
  record("./app generated ./gone.so");
  EXPECT_THAT(succeed("report --sort dso"), HasSubstr("[JIT]"));
  EXPECT_THAT(stacks(), Not(ContainsRegex("unloaded|library_entry")));
}

TEST_F(ChangingFiles, LibrariesInAZipFileHaveNamesLinesAndCallers) {
  SKIP_WITHOUT_PROGRAM("zip");
  build("app");
  // zip cannot align, so a file of the right size goes before each library. A header is 30 bytes and the name.
  const auto page_size = static_cast<size_t>(getpagesize());
  std::string command = "./app archive app.apk";
  size_t position = 0;
  for (const std::string name : {"one", "two"}) {
    build_library(name, "in_" + name);
    position += 30 + 4 + 30 + name.size();
    const size_t padding = page_size - position % page_size;
    folder_.write(name + "_", std::string(padding, 'x'));
    command += fmt::format(" {}", position + padding);
    position += padding + std::filesystem::file_size(folder_ / name);
  }
  output_of({"zip", "-0", "-X", "app.apk", "one_", "one", "two_", "two"}, here());

  const auto expect_named = [&] {
    EXPECT_THAT(stacks(), HasSubstr("main;call_member;library_entry;in_one "));
    EXPECT_THAT(stacks(), HasSubstr("main;call_member;library_entry;in_two "));
    EXPECT_THAT(succeed("report --sort dso,srcline"), ContainsRegex("app.apk +[^\n]*changing_code.c:2[0-9]"));
  };
  if (is_available(needs::program("perf"))) {
    record_with_perf(command);
    expect_named();
  }
  record(command + "; sleep 0.3; rm app.apk");
  expect_named();
}

}  // namespace
}  // namespace scorch::test
