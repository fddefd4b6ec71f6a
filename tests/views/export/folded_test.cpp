#include "views/export/folded.h"

#include <gtest/gtest.h>

#include "support/profiles.h"

namespace scorch::exports {
namespace {

std::string folded_text(const profile::Profile& profile, FoldedCount counted = FoldedCount::samples) {
  Output output;
  write_folded(output, profile, {}, counted);
  return output.text();
}

TEST(Folded, HasOneLinePerDistinctStackOfNames) {
  const auto profile = test::profile_of({"b/1/1;main;z 1", "b/1/2;main+4;z 2", "b;main>z 4", "b;main;lib.so!z 8",
                                         "b;main 1", "a;[truncated];f 5", "a;f 9,event=cycles"});
  EXPECT_EQ(folded_text(profile), "a;[truncated];f 5\nb;main 1\nb;main;z 15\n");
  EXPECT_EQ(folded_text(profile, FoldedCount::period), "a;[truncated];f 5000\nb;main 1000\nb;main;z 15000\n");
}

TEST(Folded, KeepsNamesText) {
  auto profile = test::profile_of({"t;f 1"});
  profile.threads[{}].comm = "a b;c\n";
  profile.functions[{}].name = "\x1b[2J;\xff";
  EXPECT_EQ(folded_text(profile), "a b:c\\n;\\x1b[2J:\\xff 1\n");
}

TEST(Folded, IsEmptyWithoutSamples) {
  EXPECT_EQ(folded_text(test::profile_of({})), "");
}

}  // namespace
}  // namespace scorch::exports
