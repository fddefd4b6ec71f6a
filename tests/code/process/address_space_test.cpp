#include "code/process/address_space.h"

#include <gtest/gtest.h>

#include <random>

namespace scorch::process {
namespace {

/// Every mapping ever made, searched from the newest back.
struct NaiveSpace {
  std::vector<std::pair<Timestamp, Mapping>> log;

  CodeAddress locate(RuntimeAddress address, Timestamp time) const {
    for (size_t index = log.size(); index-- > 0;) {
      if (log[index].first <= time && log[index].second.contains(address)) return log[index].second.locate(address);
    }
    return {raw(address), ModuleId::unknown};
  }
};

constexpr uint64_t model_addresses = 64;

void expect_same_answers(const AddressSpace& space, const NaiveSpace& model, Timestamp time) {
  const Period stable = space.stable_period(time);
  ASSERT_TRUE(stable.contains(time));
  for (uint64_t address = 0; address < model_addresses; ++address) {
    const Mapping found = space.find(RuntimeAddress{address}, time);
    ASSERT_TRUE(found.contains(RuntimeAddress{address}));
    // Callers cache what they get, so it must hold at its far ends too.
    for (const uint64_t edge : {address, found.start, found.end - 1}) {
      ASSERT_EQ(found.locate(RuntimeAddress{edge}), model.locate(RuntimeAddress{edge}, time));
      ASSERT_EQ(found.locate(RuntimeAddress{edge}), model.locate(RuntimeAddress{edge}, stable.until - 1));
    }
  }
}

TEST(AddressSpace, AgreesWithANaiveModelThroughMapsForksAndForgetting) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    AddressSpace space;
    NaiveSpace model;
    Timestamp now = 0;
    Timestamp horizon = 0;
    for (uint32_t step = 0; step < 40; ++step) {
      now += random() % 3;
      const uint64_t start = random() % model_addresses;
      const Mapping mapping{start, start + random() % 20, random() % 8, ModuleId{step + 2}};
      space.map(now, mapping);
      model.log.emplace_back(now, mapping);

      if (random() % 8 == 0) {
        horizon += random() % (now - horizon + 1);
        space.forget_before(horizon);
      } else if (random() % 12 == 0) {
        horizon = now;
        space = space.fork();
      }
      if (random() % 2 == 0) {
        ASSERT_NO_FATAL_FAILURE(expect_same_answers(space.fork(), model, now));
      }
      ASSERT_NO_FATAL_FAILURE(expect_same_answers(space, model, horizon + random() % (now - horizon + 2)));
    }
  }
}

TEST(AddressSpace, AChildDoesNotSeeWhatItsParentMapsLater) {
  AddressSpace parent;
  parent.map(1, {0x1000, 0x2000, 0, ModuleId{2}});
  const AddressSpace child = parent.fork();
  parent.map(2, {0x1000, 0x2000, 0, ModuleId{3}});
  EXPECT_EQ(child.find(RuntimeAddress{0x1800}, 5).module, ModuleId{2});
  EXPECT_EQ(parent.fork().find(RuntimeAddress{0x1800}, 5).module, ModuleId{3});
}

}  // namespace
}  // namespace scorch::process
