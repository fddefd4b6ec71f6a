#include "sources/bpf/support.h"

#include <gmock/gmock.h>
#include <sys/utsname.h>

#include <sstream>

namespace scorch::bpf {
namespace {

std::string obstacle(uint32_t major, uint32_t minor, uint32_t patch, bool is_forced = false) {
  const Result<> support = check_support({linux_version(major, minor, patch), true}, is_forced);
  return support ? "" : support.error().message;
}

TEST(Support, AKernelThatCanHangIsRefusedEvenIfForced) {
  for (const bool is_forced : {false, true}) {
    EXPECT_THAT(obstacle(5, 19, 0, is_forced), testing::HasSubstr("hang"));
    EXPECT_THAT(obstacle(6, 1, 35, is_forced), testing::HasSubstr("hang"));
    EXPECT_THAT(obstacle(6, 2, 16, is_forced), testing::HasSubstr("hang"));
    EXPECT_THAT(obstacle(6, 3, 9, is_forced), testing::HasSubstr("hang"));
    EXPECT_NE(obstacle(0, 0, 0, is_forced), "");
  }
  EXPECT_EQ(obstacle(6, 1, 36), "");
  EXPECT_EQ(obstacle(6, 3, 10), "");
  EXPECT_EQ(obstacle(6, 4, 0), "");
}

TEST(Support, AnOldKernelIsTriedOnlyIfForced) {
  EXPECT_EQ(obstacle(5, 14, 0), "it takes Linux 6.1.36");
  EXPECT_EQ(obstacle(5, 14, 0, true), "");
}

TEST(Support, TheVersionIsThatOfTheRunningKernel) {
  utsname system{};
  ASSERT_EQ(uname(&system), 0);
  uint32_t major = 0;
  uint32_t minor = 0;
  char dot = 0;
  std::istringstream(system.release) >> major >> dot >> minor;
  EXPECT_EQ(Host::current().kernel_version >> 8, linux_version(major, minor, 0) >> 8);
}

}  // namespace
}  // namespace scorch::bpf
