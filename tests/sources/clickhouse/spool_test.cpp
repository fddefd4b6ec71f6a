#include "sources/clickhouse/spool.h"

#include <gmock/gmock.h>

#include "sources/clickhouse/server.h"
#include "support/paths.h"
#include "support/results.h"

namespace scorch::clickhouse {
namespace {

using test::error_of;
using test::must;
using testing::HasSubstr;

TEST(Spool, GivesUpSentFilesFirstAndLeavesOthersAlone) {
  const test::ScratchFolder folder;
  const std::string ten_bytes(10, 'x');
  const std::string oldest = folder.write("p.20250101000000001", ten_bytes);
  folder.write("p.20250101000000002.sent", ten_bytes);
  const std::string newest = folder.write("p.29990101000000003", ten_bytes);
  const std::string foreign = folder.write("p.old", ten_bytes);
  Spool spool = must(Spool::open(folder / "p"));
  EXPECT_THAT(error_of(Spool::open(folder / "p")), HasSubstr("another recorder"));

  EXPECT_THAT(spool.trim(20, newest), testing::IsEmpty());
  EXPECT_EQ(spool.files().size(), 2);
  EXPECT_THAT(spool.trim(1, newest), testing::ElementsAre(oldest));
  EXPECT_EQ(must(read_file(foreign)), ten_bytes);

  const Labels labels = {{"a", "b=\n"}};
  const std::string next = must(spool.next_path(labels));
  EXPECT_GT(next, newest);
  EXPECT_EQ(must(Spool::labels_of(next)), labels);
}

TEST(FleetArguments, RefusesCredentialsInAddresses) {
  EXPECT_THAT(error_of(Server::at("http://me:secret@127.0.0.1")),
              testing::AllOf(HasSubstr("no credentials"), testing::Not(HasSubstr("secret"))));
}

}  // namespace
}  // namespace scorch::clickhouse
