// Another recording takes the path of one that is open, as happens when `record` runs again.
#include <gtest/gtest.h>

#include <filesystem>

#include "sources/ingest/loaded.h"

namespace scorch::ingest {
namespace {

using test::RecordingBuilder;

/// `count` samples at `a+10`, from `start` on, each with `depth` frames.
RecordingBuilder run_of(std::string_view comm, Timestamp start, size_t count, size_t depth = 1) {
  RecordingBuilder builder;
  builder.at(start).comm(7, comm).mmap(7, 0x1000, 0x1000, "/absent/a");
  for (size_t index = 0; index < count; ++index) {
    builder.sample(7, std::vector<uint64_t>(depth, 0x1010));
  }
  return builder;
}

class SecondPass : public testing::Test {
 protected:
  Recording open_and_replace() const {
    Recording recording = test::must(Recording::open({.path = path_}));
    std::filesystem::remove_all(path_);
    run_of("other", 9'000'000'000, 3).write(path_);
    return recording;
  }

  test::ScratchFolder folder_;
  std::string path_ = folder_ / "perf.data";
};

TEST_F(SecondPass, SharesOfTimeAreThoseOfTheOpenFile) {
  run_of("app", 1'000'000'000, 10).write(path_);
  Recording recording = open_and_replace();
  profile::Filter first_half;
  first_half.time_shares = {{0, 0.5}};
  EXPECT_EQ(stack_counts(test::must(load_profile(recording, {}, first_half))), (StackCounts{{"app;a+10", 5}}));
}

TEST_F(SecondPass, AFileWithoutRoundsThatIsTooLargeToHoldIsCountedFromTheOpenFile) {
  run_of("app", 1'000'000'000, 1500, 4000).write(path_);
  Recording recording = open_and_replace();
  EXPECT_EQ(stack_counts(test::must(load_profile(recording, {}, {}))), (StackCounts{{"app;a+10", 1500}}));
}

TEST_F(SecondPass, ADirectoryIsReadAgainWithAllItsParts) {
  std::filesystem::create_directory(path_);
  run_of("app", 1'000'000'000, 2).write(path_ + "/data");
  const RecordingBuilder part = run_of("app", 2'000'000'000, 5);
  for (const char* name : {"/data.0", "/data.1"}) {
    const FileDescriptor file = test::must(open_file(path_ + name, O_WRONLY | O_CREAT, 0600));
    test::must(write_all(file.get(), part.records()));
  }
  Recording first = open_and_replace();
  EXPECT_EQ(stack_counts(test::must(load_profile(first, {}, {}))), (StackCounts{{"app;a+10", 12}}));
  Recording second = test::must(first.reopen());
  EXPECT_EQ(stack_counts(test::must(load_profile(second, {}, {}))), (StackCounts{{"app;a+10", 12}}));
}

}  // namespace
}  // namespace scorch::ingest
