// The debuginfod server listens on every interface, so this test runs itself again in a network that has only loopback.
#include <gtest/gtest.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "code/store/binary_store.h"
#include "support/binaries.h"
#include "support/programs.h"
#include "support/results.h"

namespace scorch::store {
namespace {

constexpr const char* private_network_mark = "SCORCH_TEST_IN_PRIVATE_NETWORK";

/// False if loopback was up already, as it is in any network but a new one.
bool raise_fresh_loopback() {
  const FileDescriptor control(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  ifreq request{};
  std::string_view("lo").copy(request.ifr_name, 2);
  if (ioctl(control.get(), SIOCGIFFLAGS, &request) != 0 || (request.ifr_flags & IFF_UP) != 0) return false;
  request.ifr_flags = IFF_UP;
  return ioctl(control.get(), SIOCSIFFLAGS, &request) == 0;
}

void fetch_from_own_server() {
  ASSERT_TRUE(raise_fresh_loopback());
  const test::ScratchFolder folder;
  const std::string program = test::build_workload(folder, "named.c");
  const Module module = test::module_by_build_id(program);
  test::output_of({"objcopy", "--only-keep-debug", program, folder.write("served/named.debug", "")});
  test::output_of({"strip", program, "-o", folder / "served/named"});
  std::filesystem::remove(program);

  unsetenv("DEBUGINFOD_URLS");
  const test::Running server({"debuginfod", "-F", "-c1", "-C2", "-p8002", "-d", ":memory:", folder / "served"});
  EXPECT_FALSE(BinaryStore().code_file(module));
  setenv("DEBUGINFOD_URLS", "http://127.0.0.1:8002", 1);
  setenv("no_proxy", "127.0.0.1", 1);

  // The server answers before it has seen its files, and the client remembers a miss.
  for (int attempt = 0; attempt < 300; ++attempt) {
    setenv("DEBUGINFOD_CACHE_PATH", (folder / fmt::format("cache{}", attempt)).c_str(), 1);
    BinaryStore store;
    const auto code = store.code_file(module);
    if (const elf::ElfFile* debug = store.debug_file(module); code && debug != nullptr) {
      EXPECT_TRUE((*code)->section(".text"));
      EXPECT_TRUE(debug->section(".debug_info"));
      EXPECT_EQ(debug->build_id(), module.build_id);
      return;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  FAIL() << "the server never had the files";
}

TEST(Debuginfod, GivesTheCodeAndTheDebugFile) {
  if (std::getenv(private_network_mark) != nullptr) return fetch_from_own_server();
  SKIP_WITHOUT_PROGRAM("debuginfod");
  SKIP_WITHOUT(user_namespaces());
  const test::Finished inner =
      test::run({"unshare", "--map-root-user", "--net", std::filesystem::read_symlink("/proc/self/exe"),
                 "--gtest_filter=Debuginfod.GivesTheCodeAndTheDebugFile"},
                {.environment = {std::string(private_network_mark) + "=1"}});
  EXPECT_EQ(inner.status, 0) << inner.out << inner.err;
  EXPECT_NE(inner.out.find("PASSED  ] 1 test"), std::string::npos);
}

}  // namespace
}  // namespace scorch::store
