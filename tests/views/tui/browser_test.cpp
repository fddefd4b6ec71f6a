#include "views/tui/browser.h"

#include <gmock/gmock.h>

#include <random>

#include "base/text.h"
#include "screen_driver.h"
#include "support/profiles.h"

namespace scorch::tui {
namespace {

using test::selected_line;
using test::shown;
using test::type;
using testing::HasSubstr;
using testing::Not;

std::shared_ptr<const profile::Profile> shared_profile(const std::vector<std::string_view>& lines) {
  return std::make_shared<const profile::Profile>(test::profile_of(lines));
}

class BrowserTest : public testing::Test {
 protected:
  Browser::Setup setup() {
    return {.annotate =
                [this](const profile::Profile& profile, profile::FunctionId function, const analysis::Selection&) {
                  annotated = profile.functions[function].name;
                  return std::make_unique<HelpScreen>(std::vector<KeyHelp>{{"listing"}});
                },
            .how_to_get_stacks = "ask for them"};
  }

  std::string annotated;
  Browser browser{shared_profile({"app/1/1;main;parse@a.c:3 40", "app/1/1;main;parse@a.c:4 10",
                                  "app/1/1;main;parse;libc!copy 5", "pool/1/2;work;libc!copy 25",
                                  "pool/1/2;work;kernel!read 20", "app/1/1;main;draw 7,event=faults"}),
                  setup()};
};

TEST_F(BrowserTest, MovesAndPages) {
  EXPECT_EQ(selected_line(browser), "50.00% 50 0 app [.] parse");
  browser.press(Key::down);
  EXPECT_EQ(selected_line(browser), "30.00% 30 0 libc [.] copy");
  type(browser, U"jjk");
  EXPECT_THAT(selected_line(browser), HasSubstr("[k] read"));
  browser.press(Key::home);
  constexpr Size two_rows{80, 5};
  EXPECT_THAT(shown(browser, two_rows), Not(HasSubstr("read")));
  browser.press(Key::page_down);
  EXPECT_THAT(selected_line(browser, two_rows), HasSubstr("read"));
  browser.press(Key::end);
  browser.press(Key::page_up);
  EXPECT_THAT(selected_line(browser, two_rows), HasSubstr("copy"));
  browser.press(Key::up);
  EXPECT_THAT(selected_line(browser, two_rows), HasSubstr("parse"));
  EXPECT_EQ(browser.press(key('q')), Reaction::quit);
}

TEST_F(BrowserTest, SearchesAsTypedAndKeepsSharesOfTheWhole) {
  type(browser, U"/COq\x7f");
  EXPECT_THAT(shown(browser), Not(HasSubstr("parse")));
  browser.press(Key::enter);
  EXPECT_EQ(selected_line(browser), "30.00% 30 0 libc [.] copy");
  browser.press(Key::escape);
  EXPECT_THAT(shown(browser), HasSubstr("parse"));
  type(browser, U"/é字\x7f\n");
  EXPECT_EQ(browser.options().search, "é");
  EXPECT_THAT(shown(browser), HasSubstr("No row passes"));
  EXPECT_THAT(shown(browser), Not(HasSubstr("Enter")));
  type(browser, U"/[k]\n");
  EXPECT_EQ(selected_line(browser), "20.00% 20 0 [kernel.kallsyms] [k] read");
}

TEST_F(BrowserTest, GroupsAndChangesEvent) {
  type(browser, U"g");
  EXPECT_EQ(selected_line(browser), "50.00% 50 7 app");
  type(browser, U"g");
  EXPECT_EQ(selected_line(browser), "55.00% 55 7 1 app");
  type(browser, U"g");
  EXPECT_EQ(selected_line(browser), "40.00% 40 0 a.c:3 [.] parse");
  type(browser, U"g\t");
  EXPECT_EQ(selected_line(browser), "100.00% 0 7 app [.] draw");
  browser.press(Key::back_tab);
  EXPECT_EQ(selected_line(browser), "50.00% 50 0 app [.] parse");
}

TEST_F(BrowserTest, GroupsByTheAttributesThatItsEventHas) {
  Browser loads(shared_profile({"app;main;find 3,mem=dram", "app;main;sum 1,mem=l1"}), setup());
  type(loads, U"gggg");
  EXPECT_THAT(shown(loads), HasSubstr("Served By"));
  EXPECT_EQ(selected_line(loads), "75.00% 3 dram");
  type(loads, U"c");
  EXPECT_THAT(shown(loads), testing::AllOf(HasSubstr("find"), Not(HasSubstr("sum"))));
  type(loads, U"g");
  EXPECT_THAT(selected_line(loads), HasSubstr("[.] find"));
}

TEST_F(BrowserTest, GroupsByCommandLineWhereThereAreSome) {
  profile::Profile profile = test::profile_of({"cc/1/1;main 3", "cc/2/2;main 1"});
  for (profile::Thread& thread : profile.threads) {
    thread.command_line = thread.pid == 1 ? "cc a.c" : "cc b.c";
  }
  Browser build(std::make_shared<const profile::Profile>(std::move(profile)), setup());
  type(build, U"gggg");
  EXPECT_EQ(selected_line(build), "75.00% 3 cc a.c");
}

TEST_F(BrowserTest, ZoomsInAndComesBackToTheSameRow) {
  type(browser, U"jt");
  EXPECT_THAT(shown(browser), HasSubstr("In thread pool (2)"));
  EXPECT_EQ(selected_line(browser), "55.56% 25 0 libc [.] copy");
  type(browser, U"b");
  EXPECT_EQ(selected_line(browser), "100.00% 25 0 libc [.] copy");
  browser.press(Key::left);
  browser.press(Key::left);
  EXPECT_EQ(selected_line(browser), "30.00% 30 0 libc [.] copy");

  type(browser, U"gg\n");
  EXPECT_EQ(selected_line(browser), "90.91% 50 0 app [.] parse");
  browser.press(Key::escape);
  EXPECT_EQ(selected_line(browser), "55.00% 55 7 1 app");
}

TEST_F(BrowserTest, ShowsTotalsCallersAndCallees) {
  type(browser, U"jc");
  EXPECT_THAT(shown(browser), HasSubstr("30.00% 30 - copy\n25.00% 25 work\n5.00% 5 + parse\n"));
  type(browser, U"jj");
  browser.press(Key::right);
  EXPECT_THAT(shown(browser), HasSubstr("- parse\n5.00% 5 main\n"));
  type(browser, U"\n");
  EXPECT_EQ(annotated, "parse");
  EXPECT_THAT(shown(browser), HasSubstr("listing"));
  browser.press(Key::escape);
  browser.press(Key::left);
  EXPECT_EQ(selected_line(browser), "5.00% 5 + parse");
  browser.press(Key::left);
  browser.press(Key::left);

  type(browser, U"kT");
  EXPECT_EQ(selected_line(browser), "55.00% 0.00% 55 7 app [.] main");
  type(browser, U"C");
  EXPECT_THAT(shown(browser), HasSubstr("55.00% 55 - main\n55.00% 55 - parse\n5.00% 5 copy\n"));
}

TEST_F(BrowserTest, ANarrowFlameKeepsTheNameOfARustFunction) {
  profile::Profile profile = test::profile_of({"app/1/1;main;drop 1", "app/1/1;main 1,event=faults"});
  for (profile::Function& function : profile.functions) {
    if (function.name == "drop") function.name = "core::ptr::drop_in_place::<std::env::Args>";
  }
  browser.show(std::make_shared<const profile::Profile>(std::move(profile)));
  type(browser, U"v");
  EXPECT_EQ(browser.draw({24, 24})[4].text(), padded("|drop_in_place::<...>", 24));
}

TEST_F(BrowserTest, DrawsFlamesToScale) {
  const auto row = [&](size_t depth) { return browser.draw({100, 24})[depth + 1].text(); };
  type(browser, U"v");
  EXPECT_EQ(row(2), padded("|main", 55) + padded("|work", 45));
  EXPECT_EQ(row(3), padded("|parse", 55) + padded("|copy", 25) + padded("|read", 20));
  browser.press(Key::down);
  browser.press(Key::right);
  type(browser, U"j+");
  EXPECT_EQ(row(3), padded("|copy", 56) + padded("|read", 44));
  EXPECT_THAT(shown(browser), HasSubstr("45.00% 45 samples work"));

  browser.show(shared_profile({"app/1/1;main 1", "pool/1/2;work;nap 3", "app/1/1;main 1,event=faults"}));
  type(browser, U"-\n");
  EXPECT_EQ(annotated, "work");
  browser.press(Key::escape);
  EXPECT_EQ(row(2), padded("|work", 75) + padded("|main", 25));
  browser.press(Key::up);
  browser.press(Key::right);
  browser.press(Key::left);
  EXPECT_THAT(shown(browser), HasSubstr("3 samples pool"));
}

TEST_F(BrowserTest, AliasKeysDoWhatTheirMainKeysDo) {
  struct Alias {
    std::u32string_view before;
    Key main;
    Key other;
  };
  for (const Alias& alias : std::vector<Alias>{{U"", Key::enter, Key::right},
                                               {U"", Key::enter, key('a')},
                                               {U"t", Key::escape, Key::backspace},
                                               {U"/copy\n", Key::escape, Key::left},
                                               {U"c", Key::escape, key('c')},
                                               {U"v", Key::escape, key('v')},
                                               {U"vjj", Key::up, key('k')},
                                               {U"vj", Key::up, Key::home},
                                               {U"?", Key::down, Key::page_down}}) {
    const auto screen_after = [&](std::optional<Key> pressed) {
      constexpr Size low{80, 9};
      Browser fresh(shared_profile({"app/1/1;main;parse 4", "pool/1/2;work;libc!copy 2"}), setup());
      type(fresh, alias.before);
      fresh.draw(low);
      if (pressed) fresh.press(*pressed);
      return shown(fresh, low);
    };
    EXPECT_NE(screen_after(alias.main), screen_after(std::nullopt));
    EXPECT_EQ(screen_after(alias.other), screen_after(alias.main));
  }
}

TEST_F(BrowserTest, CursorFollowsItsRowIntoANewerProfile) {
  type(browser, U"j");
  browser.show(shared_profile({"app;new 5", "app;parse 4", "app;libc!copy 1", "app;new 1,event=faults"}));
  EXPECT_THAT(selected_line(browser), HasSubstr("copy"));
  type(browser, U"v");
  EXPECT_THAT(shown(browser), HasSubstr("A flame graph needs call stacks: ask for them"));
}

TEST_F(BrowserTest, ShowsHelpAndWarnings) {
  type(browser, U"g?");
  EXPECT_THAT(shown(browser), HasSubstr("thread or line binary\n"));
  browser.set_warnings(std::vector<analysis::Finding>{{.text = "One."}, {.text = "Two\x1b."}});
  type(browser, U"x");
  EXPECT_THAT(shown(browser), HasSubstr("2 warnings (!): One."));
  type(browser, U"!");
  EXPECT_THAT(shown(browser), HasSubstr("One.\nTwo\\x1b.\n"));
  type(browser, U"g");
  EXPECT_EQ(browser.options().grouping, Grouping::thread);
  EXPECT_THAT(shown(browser), HasSubstr("2 warnings"));
}

TEST_F(BrowserTest, AnyKeysAtAnySizeGivePrintableLinesThatFit) {
  const std::vector profiles{shared_profile({"a\x1b[2J/1/1;m\x07;字字字<a<b>>::f\xff 9", "b/2/2;m;k>i 1,event=faults"}),
                             shared_profile({"a/1/1;x 1", "c/3/3;[truncated];y;y;y 4,event=faults"})};
  const std::u32string letters = U"\n\t\x1b/gtbcCvT+-!?jj";
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  for (int step = 0; step < 3000; ++step) {
    const size_t choice = random() % (letters.size() + 9);
    if (choice == 0) browser.show(profiles[random() % 2]);
    browser.press(choice < 9 ? static_cast<Key>(raw(Key::up) + choice) : key(letters[choice - 9]));
    const Size size{1 + random() % 90, 1 + random() % 25};
    const Lines lines = browser.draw(size);
    ASSERT_LE(lines.size(), size.height);
    for (const Line& line : lines) {
      ASSERT_EQ(line.text(), printable(line.text()));
    }
  }
}

TEST(RankingTest, WeighsEightEventsInEightyColumns) {
  std::vector<std::string> text;
  for (int event = 1; event <= 8; ++event) {
    text.push_back(fmt::format("app;busy {},event=long-event-name-{}", event == 8 ? 9999 : 3, event));
    text.push_back(fmt::format("app;rare {},event=long-event-name-{}", event == 8 ? 3 : 2, event));
  }
  const profile::Profile profile = test::profile_of({text.begin(), text.end()});
  const Ranking ranking(profile, {.weighted = true});
  EXPECT_DOUBLE_EQ(ranking.rows()[0].score, 128.0 / 4);
  EXPECT_DOUBLE_EQ(ranking.rows()[1].score, 2187.0 / 10000);
  const Lines lines = ranking.lines(0, 1, 80);
  EXPECT_EQ(test::squeezed(lines.back()), "32 40.00% 2 2 2 2 2 2 2 3 app [.] rare");
  for (const Line& line : lines) {
    EXPECT_LE(line.text().size(), 80U);
  }
}

TEST(RankingTest, DropsTemplateArgumentsFromNamesThatDoNotFit) {
  EXPECT_EQ(fitted_name("map<int, less<int> >::find", 26), "map<int, less<int> >::find");
  EXPECT_EQ(fitted_name("map<int, less<int> >::find", 25), "map<...>::find");
  EXPECT_EQ(fitted_name("<Vec<LongName> as Drop>::drop", 25), "<Vec<...> as Drop>::drop");
  EXPECT_EQ(fitted_name("std::operator<< <char, traits>", 25), "std::operator<< <...>");
}

}  // namespace
}  // namespace scorch::tui
