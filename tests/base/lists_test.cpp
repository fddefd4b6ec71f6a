#include "base/lists.h"

#include <gmock/gmock.h>

namespace scorch {
namespace {

using testing::ElementsAre;

TEST(Lists, DropSpacesAndEmptyItems) {
  EXPECT_THAT(split_list(" a, b c ,,d,"), ElementsAre("a", "b c", "d"));
  EXPECT_THAT(split_list(" , "), ElementsAre());
}

TEST(Lists, KeepTheCommasOfNames) {
  EXPECT_THAT(split_list("map<int, pair<a, b> >::at, f(int, char),main.F[a,b]"),
              ElementsAre("map<int, pair<a, b> >::at", "f(int, char)", "main.F[a,b]"));
  EXPECT_THAT(split_list("A::operator<, A::operator>,operator<< <a, b>, B::operator,, operator,x"),
              ElementsAre("A::operator<", "A::operator>", "operator<< <a, b>", "B::operator,", "operator", "x"));
  EXPECT_THAT(split_list("call<fn() -> u8, u8>, A::operator->,b"),
              ElementsAre("call<fn() -> u8, u8>", "A::operator->", "b"));
}

TEST(Lists, ABracketThatNeverClosesHidesNoComma) {
  EXPECT_THAT(split_list("pool (worker, b), c"), ElementsAre("pool (worker, b)", "c"));
  EXPECT_THAT(split_list("(cut-off-nam, b<1,2>"), ElementsAre("(cut-off-nam", "b<1,2>"));
}

}  // namespace
}  // namespace scorch
