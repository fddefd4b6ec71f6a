#include "base/lazy.h"

#include <gtest/gtest.h>

#include <vector>

#include "base/once_map.h"
#include "base/parallel.h"

namespace scorch {
namespace {

TEST(LazyValue, IsMadeOnceForAllThreads) {
  const Lazy<int> lazy;
  EXPECT_EQ(lazy.if_made(), nullptr);
  std::atomic<int> calls = 0;
  WorkerPool(4).for_each(1000, [&](size_t, unsigned) { EXPECT_EQ(lazy.get([&] { return ++calls; }), 1); });
  EXPECT_EQ(calls, 1);
  EXPECT_NE(lazy.if_made(), nullptr);
}

TEST(LazyValue, AMapMakesEachKeyOnce) {
  OnceMap<size_t, size_t> squares;
  std::atomic<int> calls = 0;
  WorkerPool(4).for_each(1000, [&](size_t index, unsigned) {
    const size_t key = index % 4;
    squares.get(key, [&] {
      ++calls;
      return key * key;
    });
  });
  EXPECT_EQ(calls, 4);
  std::vector<size_t> values;
  squares.for_each([&](size_t value) { values.push_back(value); });
  EXPECT_EQ(values, (std::vector<size_t>{0, 1, 4, 9}));
}

}  // namespace
}  // namespace scorch
