#include "code/elf/zip_archive.h"

#include <gtest/gtest.h>

#include "support/programs.h"
#include "support/results.h"
#include "support/seeds.h"

namespace scorch::elf {
namespace {

TEST(ZipArchive, FindsOnlyUncompressedMembersAlsoInZip64) {
  SKIP_WITHOUT_PROGRAM("zip");
  const test::ScratchFolder folder;
  const std::string program = test::must(read_file(test::build_workload(folder, "named.c")));
  folder.write("text", program.substr(1));
  for (const std::string form : {"-fz-", "-fz"}) {
    const std::string name = "archive" + form + ".zip";
    test::output_of({"zip", form, "-n", "named", name, "text", "named"}, {.folder = folder.path()});
    const std::string archive = test::must(read_file(folder / name));
    test::keep_as_seed("fuzz_zip", archive);

    const size_t start = archive.find(program);
    ASSERT_NE(start, std::string::npos);
    for (const size_t offset : {start, start + program.size() - 1}) {
      EXPECT_TRUE(as_text(stored_member_at(as_bytes(archive), FileOffset{offset}).value_or(Bytes())) == program);
    }
    for (const size_t offset : {size_t{200}, start - 1, start + program.size()}) {
      EXPECT_FALSE(stored_member_at(as_bytes(archive), FileOffset{offset}));
    }
  }
}

}  // namespace
}  // namespace scorch::elf
