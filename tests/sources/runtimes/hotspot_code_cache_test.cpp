// A code heap in the test's own memory, whose blobs can be replaced at a chosen moment.
#include <gtest/gtest.h>
#include <unistd.h>

#include "perf/kernel/event_clock.h"
#include "sources/runtimes/hotspot/code_cache.h"

namespace scorch::runtimes::hotspot {
namespace {

template <class T>
uint64_t address_of(const T& object) {
  return reinterpret_cast<uintptr_t>(&object);
}

class HotSpotCodeCache : public testing::Test {
 protected:
  /// Two segments of 64 bytes.
  struct Block {
    uint64_t used = 1;
    const char* name = "nmethod";
    uint64_t size = 120;
    uint64_t code_begin = 0;
    uint64_t code_end = 0;
    uint64_t compile_id = 1;
    std::array<uint8_t, 80> code{};
  };

  HotSpotCodeCache() {
    block_.code_begin = address_of(block_.code);
    block_.code_end = block_.code_begin + block_.code.size();
    layout_.statics.code_heaps = address_of(array_pointer_);
    layout_.array = {.length = 0, .data = 8};
    layout_.space = {.low_boundary = 0, .high_boundary = 8};
    layout_.heap = {.memory = 0, .segment_map = 16, .log2_segment_size = 24};
    layout_.block = {.used = 0, .size_of = 8};
    layout_.blob = {.name = 0, .size = 8, .code_begin = 16, .code_end = 24};
    layout_.nmethod = {.compile_id = 32, .size_of = 40};
  }

  /// Zero if no blob is found.
  uint64_t compile_id_at(CodeCache& cache, Timestamp time) const {
    const Blob* blob = cache.find(address_of(block_.code.back()), time);
    return blob != nullptr ? blob->copy.word(layout_.nmethod.compile_id) : 0;
  }

  Block block_;
  std::array<uint8_t, 2> segment_map_ = {0, 1};
  std::array<uint64_t, 4> heap_ = {address_of(block_), address_of(block_) + 128, address_of(segment_map_), 6};
  uint64_t heap_pointer_ = address_of(heap_);
  std::array<uint64_t, 2> array_ = {1, address_of(heap_pointer_)};
  uint64_t array_pointer_ = address_of(array_);
  Layout layout_;
  const VmMemory memory_{getpid()};
};

TEST_F(HotSpotCodeCache, NamesNeitherMethodForASampleFromAroundTheirExchange) {
  CodeCache cache(memory_, layout_);
  EXPECT_EQ(compile_id_at(cache, kernel::event_time_now()), 1U);
  block_.compile_id = 2;
  const Timestamp uncertain = kernel::event_time_now() + 1;
  while (kernel::event_time_now() <= uncertain) {
  }
  EXPECT_EQ(compile_id_at(cache, uncertain), 0U);
  EXPECT_EQ(compile_id_at(cache, kernel::event_time_now()), 2U);
}

TEST_F(HotSpotCodeCache, TrustsACopyThatCannotBeCheckedOnlyForAWhile) {
  CodeCache cache(memory_, layout_);
  const Timestamp first = kernel::event_time_now();
  EXPECT_EQ(compile_id_at(cache, first), 1U);
  block_.used = 0;
  EXPECT_EQ(compile_id_at(cache, first + Validity::unchecked_life), 1U);
  EXPECT_EQ(compile_id_at(cache, kernel::event_time_now() + 2 * Validity::unchecked_life), 0U);
}

TEST_F(HotSpotCodeCache, FindsNothingInDamagedMemory) {
  CodeCache cache(memory_, layout_);
  segment_map_[1] = 2;
  EXPECT_EQ(compile_id_at(cache, kernel::event_time_now()), 0U);
  segment_map_[1] = 1;
  block_.size = UINT32_MAX;
  EXPECT_EQ(compile_id_at(cache, kernel::event_time_now()), 0U);
  block_.size = 120;
  block_.code_end += 4096;
  EXPECT_EQ(compile_id_at(cache, kernel::event_time_now()), 0U);
}

}  // namespace
}  // namespace scorch::runtimes::hotspot
