#include "sources/runtimes/placement.h"

#include <gmock/gmock.h>

namespace scorch::runtimes {
namespace {

using Numbers = std::vector<size_t>;

/// Five native frames of 100 bytes from address 1000 on, of which the second and the fourth are the evaluator's.
std::optional<Numbers> places_of(const std::vector<uint64_t>& addresses, Moment moment, bool is_whole = true) {
  const Numbers evaluators = {1, 3};
  const std::vector<uint64_t> stack_pointers = {1000, 1100, 1200, 1300, 1400};
  std::vector<EvaluatorCall> calls(addresses.size());
  std::ranges::transform(addresses, calls.begin(), [](uint64_t at) { return EvaluatorCall{.stack_address = at}; });
  return place_calls(calls, {evaluators, stack_pointers, is_whole}, moment);
}

TEST(Placement, GoesByStackAddresses) {
  EXPECT_EQ(places_of({1150, 1350}, Moment::near_sample), Numbers({1, 3}));
  EXPECT_EQ(places_of({1350}, Moment::at_sample), Numbers({3}));
  // The evaluator may have parts that the file does not tell of.
  EXPECT_EQ(places_of({1050, 1350}, Moment::at_sample), Numbers({0, 3}));
}

TEST(Placement, RefusesAReadingOfAnotherMomentThatDiffersInAnyCall) {
  EXPECT_EQ(places_of({1350}, Moment::near_sample), std::nullopt);
  EXPECT_EQ(places_of({1050, 1350}, Moment::near_sample), std::nullopt);
  EXPECT_EQ(places_of({900, 1150, 1350}, Moment::near_sample), std::nullopt);
  EXPECT_EQ(places_of({0}, Moment::near_sample), std::nullopt);
  EXPECT_EQ(places_of({0, 0, 0}, Moment::near_sample), std::nullopt);
}

TEST(Placement, CountsFromTheRootWithoutAddresses) {
  EXPECT_EQ(places_of({0, 0}, Moment::near_sample), Numbers({1, 3}));
  EXPECT_EQ(places_of({0}, Moment::at_sample), Numbers({3}));
}

TEST(Placement, LeavesOutTheCallsBeyondACutStack) {
  EXPECT_EQ(places_of({1150, 1350, 9000}, Moment::near_sample, false), Numbers({1, 3}));
  EXPECT_EQ(places_of({0, 0, 0}, Moment::near_sample, false), Numbers({1, 3}));
  EXPECT_EQ(places_of({1150, 1350, 9000}, Moment::at_sample), std::nullopt);
}

}  // namespace
}  // namespace scorch::runtimes
