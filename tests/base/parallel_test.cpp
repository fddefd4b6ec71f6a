#include "base/parallel.h"

#include <gtest/gtest.h>

#include <numeric>
#include <stdexcept>
#include <vector>

namespace scorch {
namespace {

TEST(WorkerPool, RunsEveryTaskOnceLoopAfterLoop) {
  WorkerPool pool(4);
  std::vector<size_t> sums(pool.size());
  size_t expected = 0;
  for (size_t count = 0; count < 200; ++count) {
    pool.for_each(count, [&](size_t index, unsigned worker) { sums[worker] += index + 1; });
    expected += count * (count + 1) / 2;
    ASSERT_EQ(std::accumulate(sums.begin(), sums.end(), size_t{0}), expected);
  }
}

TEST(WorkerPool, HandsAnExceptionToTheCaller) {
  WorkerPool pool(2);
  EXPECT_THROW(pool.for_each(50, [](size_t /*index*/, unsigned /*worker*/) { throw std::bad_alloc(); }),
               std::bad_alloc);
}

}  // namespace
}  // namespace scorch
