#include <gtest/gtest.h>

#include "views/page/labels.h"
#include "views/page/packed_table.h"
#include "views/page/titles.h"

namespace scorch::page {
namespace {

std::string title_for(std::vector<std::string> words, std::string_view started) {
  profile::Profile profile;
  profile.metadata = {.source = "runs/perf.data", .command_line = std::move(words)};
  profile.processes.push_back({.pid = 7, .command_line = started, .began_with_exec = true});
  return title_of(profile);
}

TEST(PackedTable, EncodesTheVectorsOfRfc4648) {
  EXPECT_EQ(base64(""), "");
  EXPECT_EQ(base64("foob"), "Zm9vYg==");
  EXPECT_EQ(base64("fooba"), "Zm9vYmE=");
  EXPECT_EQ(base64("foobar"), "Zm9vYmFy");
}

TEST(Labels, TheOwnNameIsWhatFollowsTheScopes) {
  EXPECT_EQ(own_name("std::map<…>::operator[]"), "operator[]");
  EXPECT_EQ(own_name("std::operator<< <…>"), "operator<< <…>");
  EXPECT_EQ(own_name("(anonymous namespace)::work(std::string)"), "work(std::string)");
  EXPECT_EQ(own_name("app::run()::{lambda()#1}::operator()"), "run()::{lambda()#1}::operator()");
  EXPECT_EQ(own_name("<a::List as core::ops::Drop>::drop"), "drop");
  EXPECT_EQ(own_name("java.util.HashMap.get"), "HashMap.get");
  EXPECT_EQ(own_name("example.org/pkg/store.(*Table).Get"), "store.(*Table).Get");
  EXPECT_EQ(own_name("parse.isra.0"), "parse.isra.0");
}

TEST(Labels, ScopesGoFromTheOutermost) {
  EXPECT_EQ(without_outer_scopes("one::two::three", 15), "one::two::three");
  EXPECT_EQ(without_outer_scopes("one::two::three", 10), "two::three");
  EXPECT_EQ(without_outer_scopes("one::two::three", 9), "three");
  EXPECT_EQ(without_outer_scopes("one::two::three", 3), "three");
}

TEST(Titles, AreTheRecordedCommandWithItsQuotes) {
  EXPECT_EQ(title_for({"scorch", "record", "--", "sh", "-c", "a; b"}, "sh -c a; b"), "sh -c 'a; b'");
  EXPECT_EQ(title_for({"perf", "record", "-o", "app", "-F", "99", "./app", "x"}, "app"), "./app x");
  EXPECT_EQ(title_for({"scorch", "record", "git", "log", "--", "file"}, "git log -- file"), "git log -- file");
  EXPECT_EQ(title_for({"perf", "record", "bin/a-very-long-program-name"}, "a-very-long-pro"),
            "bin/a-very-long-program-name");
  EXPECT_EQ(title_for({"scorch", "record", "./job.py", "1"}, "python3 ./job.py 1"), "./job.py 1");
  EXPECT_EQ(title_for({"perf", "record", "-a"}, "cron"), "perf.data");
}

TEST(Titles, TellTwoRecordingsApart) {
  EXPECT_EQ(title_of_comparison("runs/old.data", "runs/new.data"), "old.data → new.data");
  EXPECT_EQ(title_of_comparison("/x/main/out/perf.data", "/x/twin/out/perf.data"),
            "main/out/perf.data → twin/out/perf.data");
  EXPECT_EQ(title_of_comparison("old/perf.data", "perf.data"), "old/perf.data → perf.data");
}

}  // namespace
}  // namespace scorch::page
