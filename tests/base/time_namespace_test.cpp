#include "base/time_namespace.h"

#include <gtest/gtest.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>

#include "support/needs.h"

namespace scorch {
namespace {

/// Exits with 0 if a child in a namespace with shifted clocks finds the offsets, and the same time of boot as outside.
[[noreturn]] void check_in_a_time_namespace(Nanoseconds booted) {
  constexpr int64_t second = 1'000'000'000;
  if (unshare(CLONE_NEWTIME) != 0) _exit(2);
  std::ofstream("/proc/self/timens_offsets") << "monotonic -5 0\nboottime 100000 0\n";
  if (fork() == 0) {
    const ClockOffsets offsets = own_clock_offsets();
    const bool is_right = offsets.monotonic == -5 * second && offsets.boottime == 100'000 * second &&
                          std::abs(static_cast<int64_t>(boot_time() - booted)) < 60 * second;
    _exit(is_right ? 0 : 1);
  }
  int status = 0;
  wait(&status);
  _exit(WEXITSTATUS(status));
}

TEST(TimeNamespace, DoesNotMoveTheTimeOfBoot) {
  SKIP_WITHOUT(time_namespaces());
  EXPECT_EXIT(check_in_a_time_namespace(boot_time()), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace scorch
