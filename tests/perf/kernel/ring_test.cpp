// A file in memory stands in for the kernel, which cannot be made to damage a ring at will.
#include "perf/kernel/ring.h"

#include <gtest/gtest.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "support/results.h"

namespace scorch::kernel {
namespace {

struct SizeCollector : records::RecordSink {
  void add(records::RecordView record) override { sizes.push_back(record.size()); }
  std::vector<size_t> sizes;
};

TEST(Ring, GoesOnAfterARecordOfImpossibleSize) {
  for (const uint16_t bad_size : std::to_array<uint16_t>({0, 4, 12, 64, 65528})) {
    const FileDescriptor file(memfd_create("ring", MFD_CLOEXEC));
    ASSERT_EQ(ftruncate(file.get(), static_cast<off_t>(2 * page_size())), 0);
    uint64_t head = 0;
    const auto append = [&](uint16_t stated_size) {
      const perf_event_header header{.type = PERF_RECORD_SAMPLE, .misc = 0, .size = stated_size};
      ASSERT_GT(pwrite(file.get(), &header, sizeof header, static_cast<off_t>(page_size() + head)), 0);
      head += 16;
      ASSERT_GT(pwrite(file.get(), &head, sizeof head, offsetof(perf_event_mmap_page, data_head)), 0);
    };
    Ring ring = test::must(Ring::map(file.get(), page_size()));
    SizeCollector collector;
    append(16);
    append(bad_size);
    append(16);
    ring.drain(collector);
    append(16);
    ring.drain(collector);
    EXPECT_EQ(collector.sizes, (std::vector<size_t>{16, 16})) << bad_size;
    EXPECT_EQ(ring.damaged_records(), 1U);
    EXPECT_EQ(ring.position(), head);
  }
}

}  // namespace
}  // namespace scorch::kernel
