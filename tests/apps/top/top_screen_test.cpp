#include "apps/top/top_screen.h"

#include <gmock/gmock.h>

#include "support/profiles.h"
#include "views/tui/screen_driver.h"

namespace scorch::top {
namespace {

using test::selected_line;
using test::shown;
using test::type;
using testing::HasSubstr;
using testing::Not;

class TopScreenTest : public testing::Test {
 protected:
  TopScreenTest() { screen.show({.profile = counts, .rates = {1000, 0.25}}); }

  void show_annotation(const std::string& symbol) {
    annotate::Annotation annotation{.symbol = symbol, .weight = {10, 10}, .whole = {10, 10}, .has_code = true};
    for (uint64_t index = 0; index < 60; ++index) {
      const uint64_t samples = (index == 0 ? 9U : 0U) + (index == 40 ? 1U : 0U);
      annotation.instructions.push_back(
          {.address = LinkAddress{index}, .text = fmt::format("op{}", index), .weight = {samples, samples}});
    }
    screen.show({.profile = counts, .symbol = symbol, .annotation = annotation});
  }

  std::shared_ptr<const profile::Profile> counts = std::make_shared<const profile::Profile>(
      test::profile_of({"app;scan 60,event=misses", "app;chase 30,event=misses", "app;rest 10,event=misses",
                        "app;scan 599,event=loads", "app;chase 39,event=loads", "app;rest 799,event=loads"}));
  TopScreen screen{{"process 7", "two events"}, {}, counts};
};

TEST_F(TopScreenTest, KeysShapeTheRows) {
  EXPECT_THAT(shown(screen), HasSubstr("process 7: 1,000 samples/s, kernel 25.0%, lost 0\ntwo events\n"));
  type(screen, U"w");
  EXPECT_EQ(selected_line(screen), "0.75 30.00% 30 39 app [.] chase");
  type(screen, U"wE2\n");
  EXPECT_THAT(selected_line(screen), HasSubstr("rest"));
  type(screen, U"Emisses\ne2\n");
  EXPECT_THAT(shown(screen), testing::AllOf(HasSubstr("chase"), Not(HasSubstr("rest"))));
  type(screen, U"e0\nf40\n");
  EXPECT_THAT(shown(screen), testing::AllOf(Not(HasSubstr("chase")), HasSubstr("rest")));
  EXPECT_EQ(screen.press(tui::key('q')), tui::Reaction::quit);
}

TEST_F(TopScreenTest, KeysShapeTheRequests) {
  EXPECT_FALSE(screen.take_request(false));
  type(screen, U"d0.25\nz W");
  const Request request = screen.take_request(false).value_or(Request());
  EXPECT_EQ(request.settings.delay_seconds, 0.25);
  EXPECT_TRUE(request.settings.zero && request.settings.paused && request.save && !request.refresh);
  EXPECT_FALSE(screen.take_request(false));
  EXPECT_THAT(shown(screen), HasSubstr("PAUSED"));

  type(screen, U"x");
  EXPECT_THAT(shown(screen),
              testing::AllOf(HasSubstr("refreshes 0.25\n"), HasSubstr("decay on\n"), HasSubstr("q Quit")));
  type(screen, U"z/wz\n");
  EXPECT_FALSE(screen.settings().zero) << "a key acts on the page of help, and not in a search";
}

TEST_F(TopScreenTest, RefusesBadAnswers) {
  type(screen, U"d0\n");
  EXPECT_THAT(shown(screen), HasSubstr("'0' is not a number from 0.01 to 3600"));
  type(screen, U"E3\n");
  EXPECT_THAT(shown(screen), HasSubstr("'3' is not among the events"));
  type(screen, U"d5\x1b");
  EXPECT_EQ(screen.settings().delay_seconds, 2);
}

TEST_F(TopScreenTest, AnnotatesWithoutWaiting) {
  type(screen, U"j\n");
  const Settings asked = screen.take_request(false).value_or(Request()).settings;
  EXPECT_EQ(asked.symbol + " in " + asked.dso, "chase in app");
  EXPECT_THAT(shown(screen), HasSubstr("reading chase"));
  show_annotation("scan");
  EXPECT_THAT(shown(screen), Not(HasSubstr("op0"))) << "an answer to an earlier request";
  show_annotation("chase");
  EXPECT_THAT(shown(screen), HasSubstr("op40"));
  type(screen, U"F50\n");
  EXPECT_THAT(shown(screen), testing::AllOf(HasSubstr("op0"), Not(HasSubstr("op40"))));
  type(screen, U"?");
  EXPECT_THAT(shown(screen), HasSubstr("colder than 50%"));
  type(screen, U"xS");
  EXPECT_THAT(selected_line(screen), HasSubstr("[.] chase"));

  type(screen, U"snone\n");
  screen.show({.profile = counts, .symbol = "none", .annotation = Result<annotate::Annotation>(fail("no such name"))});
  EXPECT_THAT(shown(screen), HasSubstr("no such name"));
  EXPECT_THAT(shown(screen, {30, 24}), HasSubstr("no such\nname\n"));
  screen.press(tui::Key::escape);
  EXPECT_EQ(screen.settings().symbol, "");
}

}  // namespace
}  // namespace scorch::top
