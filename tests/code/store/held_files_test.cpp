// Files that only a running process leads to.
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <thread>

#include "code/store/binary_store.h"
#include "support/binaries.h"
#include "support/programs.h"
#include "support/results.h"

namespace scorch::store {
namespace {

struct SeenMapping {
  Module module;
  RuntimeAddress start{};
  RuntimeAddress end{};

  BuildId hold_in(BinaryStore& store) const { return store.hold_mapped_file(module, {start, end}).build_id; }
};

/// Waits until the process maps a file whose path holds `part`.
SeenMapping await_mapping(Pid pid, std::string_view part) {
  for (int attempt = 0; attempt < 6000; ++attempt) {
    std::ifstream maps(fmt::format("/proc/{}/maps", pid));
    for (std::string line; std::getline(maps, line);) {
      if (line.find(part) == std::string::npos) continue;
      Module module{.kind = ModuleKind::file, .path = line.substr(line.find('/')), .pid = pid};
      uint64_t start = 0;
      uint64_t end = 0;
      char separator = 0;
      std::string ignored;
      std::istringstream(line) >> std::hex >> start >> separator >> end >> ignored >> ignored >> module.inode.major >>
          separator >> module.inode.minor >> std::dec >> module.inode.number;
      return {module, RuntimeAddress{start}, RuntimeAddress{end}};
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  throw std::runtime_error(fmt::format("process {} never mapped {}", pid, part));
}

class HeldProgram : public testing::Test {
 protected:
  /// With the build id in place of the inode, as the recorder writes it.
  void expect_found(Module module) {
    module.build_id = build_id_;
    module.inode = {};
    EXPECT_EQ(test::must(store_.code_file(module))->build_id(), build_id_);
  }

  /// Runs a script, in the scratch folder, with mounts of its own.
  test::Arguments with_own_mounts(const std::string& script) const {
    return {"unshare", "--map-root-user", "--mount", "sh", "-ec", "cd \"$0\"; " + script, folder_.path()};
  }

  test::ScratchFolder folder_;
  std::string program_ = test::build_workload(folder_, "named.c");
  BuildId build_id_ = test::build_id_by_readelf(program_);
  BinaryStore store_;
};

TEST_F(HeldProgram, OutlivesItsFileAndItsProcess) {
  SeenMapping mapping;
  {
    const test::Running process({program_});
    await_mapping(process.pid(), program_);
    std::filesystem::remove(program_);
    test::build_workload(folder_, "named.c", {"-O1"});
    mapping = await_mapping(process.pid(), program_);
    ASSERT_TRUE(mapping.module.path.ends_with(" (deleted)"));
    EXPECT_FALSE(store_.code_file(mapping.module));
    // With a range that map_files does not list, as for a user who may not follow it.
    EXPECT_EQ(BinaryStore().hold_mapped_file(mapping.module, {}).build_id, build_id_);
    EXPECT_EQ(mapping.hold_in(store_), build_id_);
  }
  expect_found(mapping.module);
}

TEST_F(HeldProgram, IsFoundAfterItsProcessHasGoneUnlessItWasReplaced) {
  const SeenMapping mapping = await_mapping(test::Running({program_}).pid(), program_);
  EXPECT_EQ(mapping.hold_in(store_), build_id_);
  std::filesystem::rename(program_, folder_ / "kept");
  test::build_workload(folder_, "named.c", {"-O1"});
  BinaryStore later;
  EXPECT_TRUE(mapping.hold_in(later).empty());
}

TEST_F(HeldProgram, IsFoundInAContainerAlsoThroughANeighbour) {
  const std::string mount = "mkdir -p inside; mount -t tmpfs none inside; ";
  SKIP_WITHOUT(user_namespaces());
  const test::Running process(with_own_mounts(mount + "cp named inside/app; rm named; exec inside/app"));
  SeenMapping mapping = await_mapping(process.pid(), "inside/app");
  EXPECT_EQ(mapping.hold_in(store_), build_id_);
  expect_found(mapping.module);

  BinaryStore late;
  await_mapping(process.pid(), "libc.so").hold_in(late);
  mapping.module.pid = INT32_MAX;
  EXPECT_EQ(mapping.hold_in(late), build_id_);
}

TEST_F(HeldProgram, IsFoundInAChrootThoughAnotherFileHasItsPathOutside) {
  SKIP_WITHOUT(user_namespaces());
  const std::string jail = folder_ / "jail";
  std::filesystem::create_directories(jail + "/bin");
  std::filesystem::rename(test::build_workload(folder_, "named.c", {"-static"}), jail + "/bin/sh");
  build_id_ = test::build_id_by_readelf(jail + "/bin/sh");
  const test::Running process(with_own_mounts("exec chroot jail /bin/sh"));
  SeenMapping mapping = await_mapping(process.pid(), "jail/bin/sh");
  // The kernel's records give the path as the process sees it, and /proc as its reader does.
  mapping.module.path = "/bin/sh";
  EXPECT_FALSE(BinaryStore().code_file(mapping.module));
  EXPECT_EQ(store_.hold_mapped_file(mapping.module, {}).build_id, build_id_);
  expect_found(mapping.module);
}

TEST_F(HeldProgram, IsFoundOnOverlayfs) {
  const std::string mount =
      "mkdir -p top lower merged; mount -t tmpfs none top; cp named lower/app; "
      "mount -t overlay none -o lowerdir=top:lower merged; ";
  SKIP_WITHOUT(overlayfs());
  const test::Running process(with_own_mounts(mount + "exec merged/app"));
  EXPECT_EQ(await_mapping(process.pid(), "merged/app").hold_in(store_), build_id_);
}

TEST_F(HeldProgram, ManyMemoryFilesTakeNoDescriptors) {
  const auto open_descriptors = [] { return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}); };
  const std::string image = test::must(read_file(program_));
  const auto before = open_descriptors();
  std::vector<Module> modules;
  for (int index = 0; index < 20; ++index) {
    const std::string name = fmt::format("held-{}.so", index);
    const FileDescriptor file(memfd_create(name.c_str(), MFD_CLOEXEC));
    test::must(write_all(file.get(), as_bytes(image)));
    void* start = mmap(nullptr, image.size(), PROT_READ, MAP_PRIVATE, file.get(), 0);
    const SeenMapping mapping = await_mapping(getpid(), name);
    EXPECT_EQ(store_.hold_mapped_file(mapping.module, {}).build_id, build_id_);
    munmap(start, image.size());
    modules.push_back(mapping.module);
  }
  EXPECT_EQ(open_descriptors(), before);
  for (const Module& module : modules) {
    expect_found(module);
  }
}

}  // namespace
}  // namespace scorch::store
