#include <gmock/gmock.h>

#include "views/tui/annotation_screen.h"

namespace scorch::tui {
namespace {

using testing::HasSubstr;
using testing::Not;

/// 100 instructions from 0x100, "op0" to "op99", ten to a line of source. 52 jumps to 5.
annotate::Annotation made_up(const std::vector<std::pair<size_t, uint64_t>>& samples = {{50, 70}, {90, 28}, {20, 2}}) {
  annotate::Annotation made{.symbol = "work", .dso = "app", .event = "cycles", .has_code = true};
  const annotate::FileId file = made.files.add({.path = "/src/work.c"});
  for (uint32_t index = 0; index < 100; ++index) {
    if (index % 10 == 0) {
      made.files[file].lines.push_back(fmt::format("statement{};", index / 10 + 1));
      made.lines.add({.file = file, .number = index / 10 + 1});
    }
    made.instructions.push_back({.address = LinkAddress{0x100 + index},
                                 .text = fmt::format("op{};", index),
                                 .lines = {annotate::LineId{index / 10}}});
  }
  made.instructions[52].target_index = 5;
  for (const auto& [index, count] : samples) {
    const profile::Weight weight{count, count};
    made.instructions[index].weight += weight;
    made.lines[made.instructions[index].lines[0]].weight += weight;
    made.whole = made.weight += weight;
  }
  return made;
}

class AnnotationScreenTest : public testing::Test {
 protected:
  /// The selected row after the keys.
  std::string after(std::initializer_list<Key> keys) {
    for (const Key pressed : keys) {
      EXPECT_EQ(screen_.press(pressed), Reaction::handled);
    }
    for (const Line& line : screen_.draw({})) {
      if (line.fill == Fill::selected) return line.text();
    }
    return "";
  }

  std::string all_text() {
    std::string text;
    for (const Line& line : screen_.draw({80, 200})) {
      text += line.text() + "\n";
    }
    return text;
  }

  AnnotationScreen screen_{made_up()};
};

TEST_F(AnnotationScreenTest, OpensAtTheHottestAndWalksByHeat) {
  EXPECT_THAT(after({}), testing::ContainsRegex("70.00 +70 +132:  op50;"));
  EXPECT_THAT(after({Key::tab}), HasSubstr("op90;"));
  EXPECT_THAT(after({Key::tab}), HasSubstr("op20;"));
  EXPECT_THAT(after({Key::back_tab}), HasSubstr("op90;"));
  EXPECT_THAT(after({key('H')}), HasSubstr("op50;"));
}

TEST_F(AnnotationScreenTest, Moves) {
  EXPECT_THAT(after({Key::down, key('j'), key('k')}), HasSubstr("op51;"));
  EXPECT_THAT(after({Key::up, Key::up}), testing::ContainsRegex("70.00 +work.c:6  statement6;"));
  EXPECT_THAT(after({Key::home}), HasSubstr("16 cold instructions"));
  EXPECT_THAT(after({Key::page_down}), Not(HasSubstr("16 cold")));
  EXPECT_THAT(after({Key::page_up}), HasSubstr("16 cold"));
  EXPECT_THAT(after({Key::end}), HasSubstr("5 cold instructions"));
  EXPECT_THAT(after({key('>')}), Not(HasSubstr("cold")));
  EXPECT_THAT(after({key('<')}), HasSubstr("cold"));
}

TEST_F(AnnotationScreenTest, FollowsAJumpIntoAFoldAndComesBack) {
  EXPECT_THAT(after({Key::down, Key::down, Key::enter}), HasSubstr("op5;"));
  EXPECT_THAT(after({Key::left}), HasSubstr("op52;"));
  EXPECT_THAT(after({Key::right, Key::escape, Key::up, Key::enter}), HasSubstr("op51;"));
  EXPECT_THAT(all_text(), HasSubstr("not a direct jump"));
  EXPECT_EQ(screen_.press(Key::escape), Reaction::close);
  EXPECT_EQ(screen_.press(key('q')), Reaction::quit);
}

TEST_F(AnnotationScreenTest, FoldsByTheThresholdAndOpensFolds) {
  screen_.set_threshold(5);
  EXPECT_THAT(all_text(), testing::ContainsRegex("2.00 +2  ... 46 cold instructions"));
  EXPECT_THAT(after({key('c')}), HasSubstr("op50;"));
  EXPECT_THAT(all_text(), Not(HasSubstr("cold instr")));
  EXPECT_THAT(after({key('c'), Key::end, Key::enter}), HasSubstr("op95;"));
  screen_.set_threshold(100);
  EXPECT_THAT(all_text(), HasSubstr("op50;"));
}

TEST_F(AnnotationScreenTest, KeepsItsPlaceAcrossLayouts) {
  EXPECT_THAT(after({Key::tab, key('v')}), testing::ContainsRegex("28.00 +28 +10  statement10;"));
  EXPECT_THAT(all_text(), Not(HasSubstr("op90")));
  EXPECT_THAT(after({key('v')}), HasSubstr("op90;"));
  EXPECT_THAT(all_text(), Not(HasSubstr("statement")));
  EXPECT_THAT(after({key('v'), key('v'), key('H'), Key::enter}), HasSubstr("op50;"));
}

TEST_F(AnnotationScreenTest, SearchesFoldedCodeToo) {
  EXPECT_THAT(after({key('/'), key('O'), key('p'), key('q'), Key::backspace, key('7'), Key::enter}),
              HasSubstr("op70;"));
  EXPECT_THAT(after({key('n')}), HasSubstr("op71;"));
  EXPECT_THAT(after({key('/'), key('z'), Key::escape, key('/'), key('z'), Key::enter}), HasSubstr("op71;"));
  EXPECT_THAT(all_text(), HasSubstr("Nothing matches 'z'"));
}

TEST_F(AnnotationScreenTest, NewFiguresLeaveTheCursorUnlessTheFunctionIsAnother) {
  screen_.update(made_up({{50, 1}, {10, 3}}));
  EXPECT_THAT(after({}), testing::ContainsRegex("25.00.*op50;"));
  annotate::Annotation other = made_up({{10, 3}});
  other.symbol = "other";
  screen_.update(other);
  EXPECT_THAT(after({}), HasSubstr("op10;"));
}

TEST_F(AnnotationScreenTest, HasHelpAndLeavesTheKeysOfTop) {
  for (const char character : std::string_view("deEfFsSwzW ")) {
    EXPECT_EQ(screen_.press(key(static_cast<char32_t>(character))), Reaction::ignored) << character;
  }
  after({key('?')});
  EXPECT_THAT(all_text(), HasSubstr("Go to the hottest row"));
  EXPECT_THAT(after({key('x')}), HasSubstr("op50;"));
  EXPECT_EQ(AnnotationScreen(made_up(), {}, false).press(key('?')), Reaction::ignored);
}

TEST_F(AnnotationScreenTest, FitsAnySizeEvenWithNothingToShow) {
  for (const annotate::Annotation& annotation : {made_up(), annotate::Annotation()}) {
    screen_.update(annotation);
    for (const char character : std::string_view("j\n\tHvnc>v\n/o\n?x")) {
      screen_.press(key(static_cast<char32_t>(character)));
      for (const size_t side : {1U, 2U, 5U}) {
        EXPECT_EQ(screen_.draw({side, side}).size(), side);
      }
    }
  }
}

}  // namespace
}  // namespace scorch::tui
