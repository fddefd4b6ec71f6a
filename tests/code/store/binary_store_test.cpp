#include "code/store/binary_store.h"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include <filesystem>

#include "code/store/file_pool.h"
#include "code/store/running_system.h"
#include "support/binaries.h"
#include "support/programs.h"
#include "support/results.h"

namespace scorch::store {
namespace {

class StoredProgram : public testing::Test {
 protected:
  /// The path of the file that a new store finds, or why it finds none.
  static std::string code_path(const Module& module, const SearchOptions& options = {}) {
    BinaryStore store(options);
    const auto file = store.code_file(module);
    return file ? (*file)->path() : file.error().message;
  }

  std::string debug_path(const SearchOptions& options = {}) const {
    BinaryStore store(options);
    const elf::ElfFile* file = store.debug_file(module_);
    return file != nullptr ? file->path() : "none";
  }

  Module by_inode() const {
    return {.kind = ModuleKind::file, .path = program_, .inode = test::must(FilePool().open(program_)).facts.inode};
  }

  std::string move_to(const std::string& from, const std::string& relative) const {
    std::string to = folder_.write(relative, "");
    std::filesystem::rename(from, to);
    return to;
  }

  std::string id_path() const { return ".build-id/" + module_.build_id.hex().insert(2, "/"); }

  std::string split_off_debug_file() const {
    test::output_of({"objcopy", "--only-keep-debug", program_, program_ + ".debug"});
    test::output_of({"objcopy", "--strip-all", "--add-gnu-debuglink=" + program_ + ".debug", program_});
    return program_ + ".debug";
  }

  test::ScratchFolder folder_;
  std::string program_ = test::build_workload(folder_, "named.c");
  Module module_ = test::module_by_build_id(program_);
  SearchOptions with_symfs_{.symfs = folder_ / "root", .same_machine = false};
};

TEST_F(StoredProgram, ARebuiltFileIsRefused) {
  const Module inode_only = by_inode();
  EXPECT_EQ(code_path(module_), program_);
  EXPECT_EQ(code_path(inode_only), program_);
  move_to(program_, "kept");
  test::build_workload(folder_, "named.c", {"-O1"});
  EXPECT_THAT(code_path(module_), testing::HasSubstr("not the build that was recorded"));
  EXPECT_THAT(code_path(inode_only), testing::HasSubstr("not the file that was recorded"));
}

TEST_F(StoredProgram, WithoutABuildIdAFileWrittenLaterIsRefused) {
  EXPECT_THAT(code_path(by_inode(), {.recorded_at = 1}), testing::HasSubstr("not the file"));
  EXPECT_EQ(code_path(module_, {.recorded_at = 1}), program_);
}

TEST_F(StoredProgram, ADebugFileNamedAfterTheBinaryNeedsItsBuildId) {
  const std::string debug = folder_ / "right";
  test::output_of({"objcopy", "--only-keep-debug", program_, debug});
  test::output_of({"strip", program_});
  move_to(program_, "root/opt/app");
  module_.path = "/opt/app";
  const std::string wrong = test::build_workload(folder_, "named.c", {"-O1"});
  for (const char* place : {"root/usr/lib/debug/opt/app", "root/usr/lib/debug/opt/app.debug", "root/opt/app.debug"}) {
    const std::string path = move_to(wrong, place);
    EXPECT_EQ(debug_path(with_symfs_), "none");
    std::filesystem::rename(path, wrong);
    std::filesystem::rename(debug, path);
    EXPECT_EQ(debug_path(with_symfs_), path);
    std::filesystem::rename(path, debug);
  }
}

TEST(FileIdentity, AllowsForWhatFileSystemsDoToInodes) {
  FileFacts facts{.inode = {.major = 8, .minor = 1, .number = 50, .generation = 7}};
  EXPECT_TRUE(facts.has_inode({.major = 8, .minor = 1, .number = 50}));
  EXPECT_FALSE(facts.has_inode({.major = 8, .minor = 1, .number = 50, .generation = 6}));
  EXPECT_FALSE(facts.has_inode({.major = 8, .minor = 2, .number = 50}));
  EXPECT_TRUE(facts.has_inode({.major = 8, .minor = 17, .number = 50, .generation = 7}));

  facts = {.inode = {.minor = 44, .number = 50 | uint64_t{1} << 62}, .device_is_virtual = true};
  EXPECT_TRUE(facts.has_inode({.major = 8, .minor = 1, .number = 50, .generation = 7}));
  EXPECT_FALSE(facts.has_inode({.major = 8, .minor = 1, .number = 51}));
}

TEST_F(StoredProgram, AnotherMachineNeedsProof) {
  const SearchOptions foreign{.same_machine = false};
  EXPECT_EQ(code_path(module_, foreign), program_);
  EXPECT_THAT(code_path({.kind = ModuleKind::file, .path = program_}, foreign), testing::HasSubstr("another machine"));
  Module module = by_inode();
  EXPECT_EQ(code_path(module, foreign), program_);
  ++module.inode.minor;
  EXPECT_THAT(code_path(module, foreign), testing::HasSubstr("another machine"));
}

TEST_F(StoredProgram, SymfsStandsInForTheRoot) {
  const std::string copy = move_to(program_, "root/opt/app");
  module_.path = "/opt/app (deleted)";
  EXPECT_EQ(code_path(module_, with_symfs_), copy);
  module_.build_id = BuildId(as_bytes("other"));
  EXPECT_THAT(code_path(module_, with_symfs_), testing::HasSubstr("not the build"));
  module_.build_id = {};
  EXPECT_EQ(code_path(module_, with_symfs_), copy);
}

TEST_F(StoredProgram, IsFoundInTheCacheThatPerfKeeps) {
  SKIP_WITHOUT_PROGRAM("perf");
  test::output_of({"perf", "--buildid-dir", folder_ / "root/.debug", "buildid-cache", "--add", program_},
                  {.folder = folder_.path()});
  std::filesystem::remove(program_);
  EXPECT_EQ(code_path(module_, with_symfs_), folder_ / ("root/.debug/" + id_path() + "/elf"));
}

TEST_F(StoredProgram, ItsDebugFileIsFoundByLinkAndByBuildId) {
  EXPECT_EQ(debug_path(), program_);
  std::string debug = split_off_debug_file();
  EXPECT_EQ(debug_path(), debug);
  for (const std::string& place :
       {std::string(".debug/named.debug"), "root/usr/lib/debug" + program_ + ".debug",
        "root/usr/lib/debug/" + id_path() + ".debug", "root/.debug/" + id_path() + "/debug"}) {
    debug = move_to(debug, place);
    EXPECT_EQ(debug_path(with_symfs_), debug);
  }
  // It has the right build id, but no code.
  move_to(debug, "named");
  EXPECT_THAT(code_path(module_), testing::HasSubstr("holds no code"));
}

TEST_F(StoredProgram, ALinkedDebugFileOfAnotherBuildIsRefused) {
  for (const char* build_id : {"-Wl,--build-id", "-Wl,--build-id=none"}) {
    test::build_workload(folder_, "named.c", {build_id, "-O1"});
    const std::string other = move_to(split_off_debug_file(), "other");
    module_ = test::module_by_build_id(test::build_workload(folder_, "named.c", {build_id}));
    const std::string debug = split_off_debug_file();
    EXPECT_EQ(debug_path(), debug);
    move_to(other, "named.debug");
    EXPECT_EQ(debug_path(), "none");
  }
}

TEST_F(StoredProgram, PathsThatAreNoFilesAreRefused) {
  module_.path = folder_ / "fifo";
  ASSERT_EQ(mkfifo(module_.path.c_str(), 0600), 0);
  EXPECT_THAT(code_path(module_), testing::HasSubstr("not a regular file"));
}

TEST_F(StoredProgram, AFileOverwrittenWhileItIsHeldIsDropped) {
  BinaryStore store;
  ASSERT_TRUE(store.code_file(module_));
  folder_.write("named", test::must(read_file(test::build_workload(folder_, "shares.c"))));
  EXPECT_THAT(test::error_of(store.code_file(module_)), testing::HasSubstr("overwritten"));
}

TEST(StoredVdso, IsOursOnlyForThisKernel) {
  const auto ours = own_vdso();
  ASSERT_TRUE(ours);
  Module vdso{.kind = ModuleKind::vdso, .path = "[vdso]", .name = "[vdso]"};
  EXPECT_TRUE(BinaryStore().code_file(vdso));
  EXPECT_FALSE(BinaryStore({.same_kernel = false}).code_file(vdso));
  vdso.build_id = BuildId(as_bytes("other"));
  EXPECT_FALSE(BinaryStore().code_file(vdso));
  vdso.build_id = ours->build_id();
  EXPECT_EQ(BinaryStore({.same_machine = false}).code_file(vdso).has_value(), !vdso.build_id.empty());
}

TEST(RunningKernelId, IsTheOneThatPerfReads) {
  SKIP_WITHOUT_PROGRAM("perf");
  SKIP_WITHOUT(kernel_build_id());
  EXPECT_EQ(running_kernel_build_id().hex() + "\n", test::output_of({"perf", "buildid-list", "--kernel"}));
}

}  // namespace
}  // namespace scorch::store
