#include "code/store/jit_files.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <thread>

#include "support/programs.h"
#include "support/results.h"

namespace scorch::store {
namespace {

using testing::HasSubstr;

class JitFilesTest : public testing::Test {
 protected:
  static constexpr uid_t other_user = 65534;

  static Nanoseconds seconds_from_now(int seconds) {
    const auto time = std::chrono::system_clock::now() + std::chrono::seconds(seconds);
    return static_cast<Nanoseconds>(std::chrono::nanoseconds(time.time_since_epoch()).count());
  }

  static std::string text_of(Result<JitFile> file) {
    return file ? test::must(read_all(file->descriptor.get())) : file.error().message;
  }

  static void wait_for(const std::string& path) {
    for (int tries = 0; tries < 6000 && !std::filesystem::exists(path); ++tries) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }

  void start(const test::Arguments& command = {"sleep", "600"}) {
    module_.pid = process_.emplace(command).pid();
    map_path_ = fmt::format("/tmp/perf-{}.map", module_.pid);
    std::filesystem::remove(map_path_);
  }

  void write_map() const { std::ofstream(map_path_) << "the map"; }
  void TearDown() override { unlink(map_path_.c_str()); }

  std::optional<test::Running> process_;
  Module module_{.kind = ModuleKind::jit};
  std::string map_path_;
};

TEST_F(JitFilesTest, FindsTheMapWhileTheProcessRunsAndAfterwards) {
  start();
  EXPECT_EQ(JitFiles().open_perf_map(module_).error().system_code, ENOENT);
  write_map();
  EXPECT_EQ(text_of(JitFiles().open_perf_map(module_)), "the map");
  process_.reset();
  EXPECT_EQ(text_of(JitFiles().open_perf_map(module_)), "the map");
}

TEST_F(JitFilesTest, RefusesAFifoAndALink) {
  start();
  ASSERT_EQ(mkfifo(map_path_.c_str(), 0600), 0);
  EXPECT_THAT(text_of(JitFiles().open_perf_map(module_)), HasSubstr("not a regular file"));

  const test::ScratchFolder folder;
  std::filesystem::remove(map_path_);
  std::filesystem::create_symlink(folder.write("target", "the map"), map_path_);
  EXPECT_THAT(text_of(JitFiles().open_perf_map(module_)), HasSubstr("not a regular file"));
}

TEST_F(JitFilesTest, ARecordingFromElsewhereUsesOnlySymfs) {
  start();
  write_map();
  const test::ScratchFolder symfs;
  EXPECT_THAT(text_of(JitFiles(symfs.path(), false).open_perf_map(module_)), HasSubstr("another machine"));
  symfs.write(map_path_.substr(1), "the copy");
  EXPECT_EQ(text_of(JitFiles(symfs.path(), false).open_perf_map(module_)), "the copy");
}

TEST_F(JitFilesTest, RefusesTheMapOfAnEarlierProcess) {
  start();
  write_map();
  std::filesystem::last_write_time(map_path_, std::filesystem::last_write_time(map_path_) - std::chrono::minutes(5));
  JitFiles files;
  EXPECT_THAT(text_of(files.open_perf_map(module_)), HasSubstr("older than the process"));
  files.hold(module_);
  process_.reset();
  EXPECT_THAT(text_of(files.open_perf_map(module_)), HasSubstr("older than the process"));
  EXPECT_THAT(text_of(JitFiles().open_perf_map(module_, seconds_from_now(-10))), HasSubstr("older than the process"));
}

TEST_F(JitFilesTest, RefusesTheMapOfALaterProcess) {
  start();
  write_map();
  EXPECT_THAT(text_of(JitFiles("", true, seconds_from_now(-600)).open_perf_map(module_)), HasSubstr("later process"));
}

TEST_F(JitFilesTest, BelievesOnlyRootAndTheProcesssUser) {
  SKIP_WITHOUT(root());
  const test::ScratchFolder folder;
  std::filesystem::permissions(folder.path(), std::filesystem::perms::all);
  start({"setpriv", fmt::format("--reuid={}", other_user), "sh", "-c", ": >$0; exec sleep 600", folder / "ready"});
  wait_for(folder / "ready");
  JitFiles files;
  files.hold(module_);
  write_map();
  EXPECT_EQ(text_of(files.open_perf_map(module_)), "the map");

  ASSERT_EQ(chown(map_path_.c_str(), other_user - 1, 0), 0);
  EXPECT_THAT(text_of(files.open_perf_map(module_)), HasSubstr("but the process to user 65534"));
  ASSERT_EQ(chown(map_path_.c_str(), other_user, 0), 0);
  process_.reset();
  EXPECT_EQ(text_of(files.open_perf_map(module_)), "the map");
  files.forget(module_.pid);
  EXPECT_THAT(text_of(files.open_perf_map(module_)), HasSubstr("nothing shows that the process did"));
}

TEST_F(JitFilesTest, KeepsTheFilesOfAContainerThatHasGone) {
  SKIP_WITHOUT(pid_namespaces());
  test::Arguments command = {"unshare", "--mount", "--pid", "--fork", "--kill-child", "sh", "-c", ""};

  // The folder stays reachable as the working folder, and the /proc outside tells the pid outside.
  const test::ScratchFolder folder;
  command.back() =
      "mount -t tmpfs none /tmp && printf 'the dump' >/tmp/jit-1.dump && read pid rest </proc/self/stat && "
      "printf $pid >pid && : >ready && until [ -e held ]; do sleep 0.01; done && printf 'the map' >/tmp/perf-$$.map";
  test::Running running(command, {.folder = folder.path()});
  wait_for(folder / "ready");
  module_.pid = std::stoi(test::must(read_file(folder / "pid")));
  module_.jitdump_path = "/tmp/jit-1.dump";

  JitFiles files;
  files.hold(module_);
  folder.write("held", "");
  ASSERT_EQ(running.wait().status, 0);
  EXPECT_EQ(text_of(files.open_perf_map(module_)), "the map");
  EXPECT_EQ(text_of(files.open_jitdump(module_)), "the dump");
}

}  // namespace
}  // namespace scorch::store
