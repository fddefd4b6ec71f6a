#include "code/store/file_keeper.h"

#include <gmock/gmock.h>
#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>

#include "code/store/file_pool.h"
#include "support/programs.h"
#include "support/results.h"

namespace scorch::store {
namespace {

using elf::FilePart;

class KeptProgram : public testing::Test {
 protected:
  const elf::ElfFile& open_in(FilePool& pool) const {
    const elf::ElfFile& file = *test::must(pool.open(program_)).elf;
    pool.keeper().protect(file, INT32_MAX);
    return file;
  }
  bool is_mapped() const { return test::must(read_file("/proc/self/maps")).find(program_) != std::string::npos; }
  static std::string symbol_names(const elf::ElfFile& file) {
    return std::string(as_text(file.section(".strtab")->bytes));
  }

  test::ScratchFolder folder_;
  std::string program_ = test::build_workload(folder_, "changing_code.c", {"-Wl,--build-id=none", "-DBALLAST=3000000"});
};

TEST_F(KeptProgram, ANewFileIsCopiedWithoutItsDataAndClosed) {
  FilePool pool({.precautions = 200'000});
  const elf::ElfFile& file = open_in(pool);
  EXPECT_FALSE(is_mapped());
  std::filesystem::resize_file(program_, 0);
  EXPECT_THAT(symbol_names(file), testing::HasSubstr("first_build"));
  EXPECT_TRUE(file.section(".debug_info"));
}

TEST_F(KeptProgram, AnotherIsCopiedOnceItIsDeleted) {
  FilePool pool({.precautions = 0});
  const elf::ElfFile& file = open_in(pool);
  EXPECT_TRUE(is_mapped());
  std::filesystem::remove(program_);
  pool.keeper().close_changed_files();
  EXPECT_FALSE(is_mapped());
  EXPECT_THAT(symbol_names(file), testing::HasSubstr("first_build"));
  EXPECT_FALSE(file.has_lost(FilePart::lines));
}

TEST_F(KeptProgram, ALargeOneStaysOpenOnlyWhereThatHarmsNobody) {
  // A memfd is a deleted file with no file system whose free space could be measured.
  const FileDescriptor memory(memfd_create("large", MFD_CLOEXEC));
  test::must(write_all(memory.get(), as_bytes(test::must(read_file(program_)))));
  FilePool pool({.recent_file = 0, .older_file = 0});
  const elf::ElfFile& file = *test::must(pool.open(fmt::format("/proc/self/fd/{}", memory.get()))).elf;
  pool.keeper().protect(file, getpid());
  pool.keeper().close_changed_files();
  EXPECT_FALSE(file.is_closed());

  pool.keeper().protect(file, INT32_MAX);
  pool.keeper().close_changed_files();
  EXPECT_TRUE(file.is_closed());
  EXPECT_THAT(symbol_names(file), testing::HasSubstr("first_build"));
  EXPECT_TRUE(file.has_lost(FilePart::lines));
}

TEST_F(KeptProgram, LinesAreGivenUpBeforeNames) {
  FilePool pool({.beyond_names = 0});
  const elf::ElfFile& file = open_in(pool);
  std::filesystem::resize_file(program_, 0);
  EXPECT_FALSE(pool.keeper().loss_of(file));
  EXPECT_THAT(symbol_names(file), testing::HasSubstr("first_build"));
  EXPECT_TRUE(file.has_lost(FilePart::lines));
  EXPECT_FALSE(file.section(".debug_info"));
}

TEST_F(KeptProgram, WithoutACopyAnOverwrittenFileIsLostThoughItsHeadersAreTheSame) {
  FilePool pool({.precautions = 0});
  const elf::ElfFile& file = open_in(pool);
  const test::ScratchFolder other;
  const test::Arguments flags = {"-Wl,--build-id=none", "-DBALLAST=3000000", "-DFUNCTION=other_build"};
  test::output_of({"cp", test::build_workload(other, "changing_code.c", flags), program_});
  EXPECT_THAT(pool.keeper().loss_of(file).value_or(Error{}).message, testing::HasSubstr("was overwritten"));
  EXPECT_FALSE(is_mapped());
}

}  // namespace
}  // namespace scorch::store
