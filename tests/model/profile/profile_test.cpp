#include "model/profile/profile.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "support/profiles.h"

namespace scorch::profile {
namespace {

using test::profile_of;
using testing::ElementsAre;

/// Each entry with its ids, so that equal lines mean equal numbering too.
std::vector<std::string> entry_lines(const Profile& profile, bool with_ids = false) {
  std::vector<std::string> lines;
  for (const Entry& entry : profile.entries) {
    std::string line(profile.threads[entry.thread].comm);
    profile.walk_stack(entry, [&](LocationId id) {
      line += fmt::format(" {}", profile.functions[profile.locations[id].symbol].name);
      if (with_ids) line += fmt::format("#{}", raw(id));
    });
    if (with_ids) line += fmt::format(" thread {} stack {}", raw(entry.thread), raw(entry.callers));
    lines.push_back(fmt::format("{} {}", line, entry.weight.samples));
  }
  return lines;
}

TEST(Builder, InternsAndTotals) {
  const Profile profile =
      profile_of({"a;main;leaf 3", "a;main;leaf+8 2", "a;[truncated];libc.so!leaf 1", "a;0x40 4,event=cycles"});
  EXPECT_EQ(profile.threads.size(), 1U);
  EXPECT_EQ(profile.functions.size(), 5U);
  EXPECT_EQ(profile.locations.size(), 6U);
  EXPECT_EQ(profile.modules[ModuleId::truncated].kind, ModuleKind::truncated);
  EXPECT_EQ(profile.events[EventId{0}].total, (Weight{6, 6000}));
  EXPECT_EQ(profile.events[EventId{0}].truncated_samples, 1U);
  EXPECT_TRUE(profile.events[EventId{0}].has_stacks);
  EXPECT_FALSE(profile.events[EventId{1}].has_stacks);
  EXPECT_FALSE(profile.functions[profile.locations[profile.entries[3].leaf].symbol].named);
}

TEST(Builder, KeepsInlinedFramesInnermostFirst) {
  const Profile profile = profile_of({"a;outer@a.c:7>inner@b.h:2 1"});
  const std::span<const Frame> frames = profile.frames_at(profile.entries[0].leaf);
  ASSERT_EQ(frames.size(), 2U);
  EXPECT_EQ(profile.functions[frames[0].function].name, "inner");
  EXPECT_EQ(frames[0].file, "b.h");
  EXPECT_EQ(frames[1].line, 7U);
  EXPECT_EQ(profile.locations[profile.entries[0].leaf].symbol, frames[1].function);
}

TEST(Canonicalize, GivesOneFormForAnyOrder) {
  std::vector<std::string_view> lines = {"b;z.so!x;y;k 1", "a;main;y;k 2", "a;main;k;y 3,host=h", "a;main;y;k 4",
                                         "a;k 5"};
  Profile forward = profile_of(lines);
  Profile backward = profile_of({lines.rbegin(), lines.rend()});
  canonicalize(forward);
  canonicalize(backward);
  EXPECT_EQ(entry_lines(forward, true), entry_lines(backward, true));
  EXPECT_THAT(entry_lines(forward),
              testing::UnorderedElementsAre("b k y x 1", "a k y main 6", "a y k main 3", "a k 5"));
}

TEST(Canonicalize, MergesRepeatedStacksAndDropsUnusedOnes) {
  Profile profile = profile_of({"a;main;leaf 1"});
  Entry twin = profile.entries[0];
  twin.callers = profile.stacks.add(profile.stacks[twin.callers]);
  profile.entries.push_back(twin);
  profile.stacks.add({twin.leaf, twin.callers});

  canonicalize(profile);
  EXPECT_EQ(profile.stacks.size(), 1U);
  EXPECT_THAT(entry_lines(profile), ElementsAre("a leaf main 2"));
}

TEST(KeepInnermostFrames, CountsTheLeaf) {
  Profile profile = profile_of({"t;a;b;c;d 1", "t;a 2"});
  keep_innermost_frames(profile, 2);
  EXPECT_THAT(entry_lines(profile), ElementsAre("t d c 1", "t a 2"));
}

}  // namespace
}  // namespace scorch::profile
