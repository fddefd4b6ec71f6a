#include "perf/records/sample.h"

#include <gmock/gmock.h>

#include "support/seeded_property.h"

namespace scorch::records {
namespace {

using test::any_between;

ByteBuffer any_bytes(size_t size) {
  return *rc::gen::container<ByteBuffer>(size, rc::gen::arbitrary<uint8_t>());
}

bool same_bytes(Bytes left, Bytes right) {
  return std::ranges::equal(left, right);
}

/// Any combination of fields, and the memory that the sample points into.
struct AnySample {
  AnySample() {
    attr.sample_type = any_between<uint64_t>(0, PERF_SAMPLE_WEIGHT_STRUCT << 1);
    attr.branch_sample_type = any_between<uint64_t>(0, branch_counters_flag << 1);
    attr.sample_regs_user = 0b1011;
    attr.sample_regs_intr = 0b1;
    attr.sample_period = 77;
    const auto word = [] { return any_between<uint64_t>(1, UINT64_MAX); };
    const auto take = [this](size_t size) { return Bytes(memory).subspan(any_between<size_t>(0, 16), size); };
    const auto up_to = [](size_t most) { return any_between<size_t>(0, most + 1); };
    const size_t branch_count = up_to(3);
    sample = {.level = CpuLevel::kernel,
              .exact_ip = true,
              .ip = RuntimeAddress{word()},
              .pid = 5,
              .tid = 6,
              .time = word(),
              .address = word(),
              .id = word(),
              .stream_id = word(),
              .cpu = 3,
              .period = word(),
              .read = take(8),
              .callchain = Words(take(8 * up_to(9))),
              .raw = take(4 + 8 * up_to(3)),
              .branches = Words(take(24 * branch_count)),
              .branch_hw_index = word(),
              .branch_counters = Words(take(8 * branch_count)),
              .user_registers = {up_to(2), attr.sample_regs_user, Words(take(24))},
              .user_stack = take(up_to(50)),
              .weight = word(),
              .data_source = word(),
              .transaction = word(),
              .interrupt_registers = {up_to(2), attr.sample_regs_intr, Words(take(8))},
              .physical_address = word(),
              .cgroup = word(),
              .data_page_size = word(),
              .code_page_size = word(),
              .aux = take(8 * up_to(2))};
    append_sample(attr, sample, record);
  }

  ByteBuffer memory = any_bytes(96);
  perf_event_attr attr{};
  Sample sample;
  ByteBuffer record;
};

TEST(SampleFields, AnyCombinationComesBack) {
  test::check_seeded(200, [] {
    const AnySample any;
    const Sample& given = any.sample;
    Sample read;
    RC_ASSERT(parse_sample(any.attr, RecordView(any.record.data()), read));
    RC_ASSERT(measure_sample(any.attr, RecordView(any.record.data())).value_or(0) == any.record.size());
    const auto has = [&](uint64_t field) { return (any.attr.sample_type & field) != 0; };
    RC_ASSERT(read.period == (has(PERF_SAMPLE_PERIOD) ? given.period : 77));
    RC_ASSERT(read.time == (has(PERF_SAMPLE_TIME) ? given.time : 0));
    RC_ASSERT(read.code_page_size == (has(PERF_SAMPLE_CODE_PAGE_SIZE) ? given.code_page_size : 0));
    RC_ASSERT(same_bytes(read.user_stack, has(PERF_SAMPLE_STACK_USER) ? given.user_stack : Bytes()));
    RC_ASSERT(same_bytes(read.callchain.bytes(), has(PERF_SAMPLE_CALLCHAIN) ? given.callchain.bytes() : Bytes()));

    // Every field that was written and not read would differ here.
    ByteBuffer again;
    append_sample(any.attr, read, again);
    RC_ASSERT(again == any.record);
  });
}

TEST(SampleFields, AnyShorterRecordIsRefused) {
  test::check_seeded(100, [] {
    AnySample any;
    RC_PRE(any.record.size() > RecordView::header_size);
    const auto size = any_between<size_t>(RecordView::header_size, any.record.size());
    store_unaligned(any.record.data() + 6, static_cast<uint16_t>(size));
    const ByteBuffer cut(any.record.data(), any.record.data() + size);
    Sample read;
    RC_ASSERT(!parse_sample(any.attr, RecordView(cut.data()), read));
  });
}

TEST(SampleFields, AChainTooLongForARecordIsCutAndMarked) {
  perf_event_attr attr{};
  attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_DATA_SRC;
  std::vector<uint64_t> chain(10'000, 0x1234);
  chain[0] = PERF_CONTEXT_USER;
  ByteBuffer record;
  append_sample(attr, {.callchain = Words(std::span<const uint64_t>(chain)), .data_source = 9}, record);

  Sample read;
  ASSERT_TRUE(parse_sample(attr, RecordView(record.data()), read));
  EXPECT_EQ(record.size(), 65'528U);
  EXPECT_EQ(read.callchain[read.callchain.size() - 1 - raw(StackEnd::depth_limit)], 0x1234U);
  EXPECT_EQ(marked_end(read.callchain), StackEnd::depth_limit);
  EXPECT_EQ(read.data_source, 9U);
}

TEST(SampleFields, ALoneCounterHasItsTimesBeforeItsId) {
  const std::vector<uint64_t> words{500, 20, 42};
  const ReadValues values(PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID, Words(words).bytes());
  ASSERT_EQ(values.size(), 1U);
  EXPECT_EQ(values[0].value, 500U);
  EXPECT_EQ(values[0].id, 42U);
  EXPECT_EQ(values.time_running(), 20U);
  EXPECT_EQ(values.time_enabled(), std::nullopt);
}

TEST(SampleFields, AGroupHasNoMoreMembersThanBytes) {
  const std::vector<uint64_t> words{UINT64_MAX, 1, 2, 3};
  EXPECT_EQ(ReadValues(PERF_FORMAT_GROUP | PERF_FORMAT_ID, Words(words).bytes()).size(), 1U);
}

}  // namespace
}  // namespace scorch::records
