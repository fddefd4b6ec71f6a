#include "model/analysis/keys.h"

#include <gmock/gmock.h>

#include "model/analysis/key_filter.h"
#include "support/profiles.h"
#include "support/results.h"

namespace scorch::analysis {
namespace {

using profile::Subject;

std::string names_of(std::string_view list, KeyContext context) {
  std::string names;
  for (const Key& key : test::must(parse_keys(list, context))) {
    names += key.name() + (key.is_label() ? "(label) " : " ");
  }
  return names;
}

TEST(KeyRegistry, EveryKeyIsFoundByItsNameAndByItsAlias) {
  for (const KeyDefinition& definition : key_registry()) {
    for (const std::string_view word : {definition.name, definition.alias}) {
      if (word.empty()) continue;
      const Subject subject = definition.scope == KeyScope::branches ? Subject::branches : Subject::memory;
      EXPECT_EQ(test::must(parse_keys(word, {.subject = subject})).back().name(), definition.name);
    }
  }
}

TEST(KeyRegistry, AWordMeansWhatItsSourceHas) {
  EXPECT_EQ(names_of("page,mem", {.subject = Subject::memory}), "pid page mem ");
  EXPECT_EQ(names_of("comm,sym,dso_to", {.subject = Subject::branches}), "comm symbol_from symbol_to dso_to ");
  // Labels with these names may have been pushed before the keys existed.
  EXPECT_EQ(names_of("page,stack,pid", {.from_server = true}), "page(label) stack(label) pid ");
  EXPECT_THAT(test::error_of(parse_keys("mem")), testing::HasSubstr("'mem' is not a sort key"));
}

TEST(KeyConditions, OfOneKeyAreAlternativesAndAllKeysMustHold) {
  profile::Profile profile = test::profile_of({"app;main;parse@parse.c:3 1,zone=eu", "app;main;lex@lex.c:9 2,zone=eu",
                                               "app;main;emit@emit.c:1 4,zone=eu", "app;main;lex@lex.c:9 8,zone=us"});
  const std::vector<std::string> terms = {"srcfile=parse.c", "zone = eu", "srcfile=lex.c"};
  keep_matching(profile, test::must(parse_key_conditions(terms, {.from_server = true})));
  EXPECT_EQ(profile.events[EventId{}].total.samples, 3U);
  EXPECT_EQ(profile.events[EventId{}].filtered_out.samples, 12U);
}

TEST(KeyConditions, SayWhatIsWrongWithATerm) {
  const auto error = [](std::string term, KeyContext context) {
    return test::error_of(parse_key_conditions({&term, 1}, context));
  };
  EXPECT_THAT(error("dram", {}), testing::HasSubstr("is not KEY=VALUE"));
  EXPECT_THAT(error("symbol=f", {.subject = Subject::branches}), testing::HasSubstr("symbol_from or symbol_to"));
}

}  // namespace
}  // namespace scorch::analysis
