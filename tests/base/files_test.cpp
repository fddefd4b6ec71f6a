#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "base/mapped_file.h"
#include "base/output.h"
#include "support/paths.h"
#include "support/results.h"

namespace scorch {
namespace {

using test::must;

TEST(Files, AFifoOrADeviceIsNoRegularFile) {
  const test::ScratchFolder folder;
  ASSERT_EQ(mkfifo((folder / "fifo").c_str(), 0600), 0);
  EXPECT_EQ(test::error_of(open_regular_file(folder / "fifo")), folder / "fifo is not a regular file");
  EXPECT_FALSE(open_regular_file("/dev/zero"));
  EXPECT_EQ(must(read_all(must(open_regular_file(folder.write("plain", "text"))).get())), "text");
}

TEST(Files, AMappedFileThatShrinksReadsAsZeros) {
  const test::ScratchFolder folder;
  const std::string path = folder.write("file", std::string(1 << 20, 'x'));
  const MappedFile file = must(MappedFile::map(must(open_file(path, O_RDONLY)).get()));
  ASSERT_EQ(truncate(path.c_str(), 10), 0);
  EXPECT_EQ(file.bytes().front(), 'x');
  EXPECT_EQ(file.bytes().back(), 0);
}

TEST(Files, OutputReplacesAFileOnlyWhenItIsFinished) {
  const test::ScratchFolder folder;
  const std::string path = folder.write("out", "old");
  must(Output::create(path)).write(std::string(1 << 20, 'x'));
  EXPECT_EQ(must(read_file(path)), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);

  Output output = must(Output::create(path));
  output.print("{} {}", "new", 1);
  must(output.finish());
  EXPECT_EQ(must(read_file(path)), "new 1");
}

TEST(Files, OutputNeverReplacesARecording) {
  const test::ScratchFolder folder;
  const std::string path = folder.write("perf.data", "PERFILE2 and so on");
  std::filesystem::create_symlink(path, folder / "link");
  EXPECT_FALSE(Output::create(path));
  EXPECT_FALSE(Output::create(folder / "link"));
  EXPECT_EQ(must(read_file(path)), "PERFILE2 and so on");
}

TEST(Files, OutputReportsAFullDisk) {
  Output output = must(Output::create("/dev/full"));
  output.put('x');
  EXPECT_EQ(test::error_of(output.finish()), "cannot write /dev/full: No space left on device");
}

}  // namespace
}  // namespace scorch
