#include "perf/metrics/formula.h"

#include <gmock/gmock.h>

#include "perf/metrics/meanings.h"
#include "support/results.h"
#include "support/seeds.h"

namespace scorch::metrics {
namespace {

using testing::HasSubstr;

std::optional<double> value_of(std::string_view text, const std::vector<Amount>& amounts = {}, double least = 0) {
  test::keep_as_seed("fuzz_formula", text);
  return test::must(Formula::parse(text)).evaluate(amounts, least);
}

TEST(Formula, FollowsTheRulesOfArithmetic) {
  EXPECT_EQ(value_of("2 + 3 * 4"), 14);
  EXPECT_EQ(value_of("(2+3)*4"), 20);
  EXPECT_EQ(value_of("10 - 4 - 3"), 3);
  EXPECT_EQ(value_of("24 / 4 / 3"), 2);
  EXPECT_EQ(value_of("\t-2 * -1e3 + .5\n"), 2000.5);
  EXPECT_EQ(value_of("MAX(1, min(5, 2 + 1))"), 3);
  EXPECT_EQ(value_of("{cpu/event=1,umask=2/} / { a-b:u } + samples({a-b:u})", {{12, 1}, {4, 100}}), 103);
  EXPECT_EQ(value_of("1 / {a}", {{0, 50}}), std::nullopt);
  EXPECT_EQ(value_of("1e308 * 1e308"), std::nullopt);
}

TEST(Formula, OnlyADivisorNeedsSamples) {
  EXPECT_EQ(value_of("{misses} / {all}", {{0, 0}, {100, 20}}, 20), 0);
  EXPECT_EQ(value_of("{misses} / (4 * {all})", {{50, 1000}, {100, 19}}, 20), std::nullopt);
  EXPECT_EQ(value_of("{a} / ({a} + {b})", {{1, 10}, {3, 10}}, 20), 0.25);
  EXPECT_EQ(value_of("1 / ({a} + 1)", {{1, 10}}, 20), std::nullopt);
}

TEST(Formula, AnErrorHasItsPlace) {
  const auto error_in = [](const std::string& text) { return test::error_of(parse_own_metric(text)); };
  EXPECT_THAT(error_in("a={x} × 2"), HasSubstr("'×' stands where one of + - * / belongs, at column 5"));
  EXPECT_THAT(error_in("a={x} * 1,5"), HasSubstr("at column 8"));
  EXPECT_THAT(error_in("a=({x}"), HasSubstr("')' is missing at the end"));
  EXPECT_THAT(error_in("a={x}/{y"), HasSubstr("'}' is missing for the '{' at column 5"));
  EXPECT_THAT(error_in("a=mni({x},1)"), HasSubstr("Did you mean 'min'?"));
  EXPECT_THAT(error_in("a=cycles:u/2"), HasSubstr("An event goes in braces"));
  EXPECT_THAT(error_in("{cpu/event=1/}"), HasSubstr("is not NAME=FORMULA"));
  EXPECT_THAT(error_in("a=" + std::string(100'000, '(')), HasSubstr("too many brackets"));
}

TEST(Verdict, NamesTheLargestShareThatStandsOut) {
  const auto finding = [](const std::vector<ShownValue>& values) {
    return verdict_on(values).value_or(Verdict()).finding;
  };
  EXPECT_EQ(finding({{"retiring", 20}, {"backend_bound", 70}, {"memory_bound", 61}, {"core_bound", 9}}),
            "61% of its slots wait for memory");
  EXPECT_EQ(finding({{"retiring", 60}, {"bad_speculation", 30}, {"memory_bound", 8}}),
            "30% of its slots do work that is thrown away");
  EXPECT_EQ(finding({{"retiring", 65}, {"frontend_bound", 10}, {"backend_bound", 19}, {"ipc", 99}}), "");
}

}  // namespace
}  // namespace scorch::metrics
