// The orders in which pieces and samples can be read are a matter of timing, which a live test cannot choose.
#include "sources/capture/piece_joiner.h"

#include <gtest/gtest.h>

#include "sources/capture/ring_layout.h"
#include "sources/capture/ring_records.h"
#include "sources/capture/round_builder.h"
#include "sources/capture/stack_piece.h"

namespace scorch::capture {
namespace {

class JoinedPieces : public testing::Test, private SampleSource {
 protected:
  /// The output event of CPU 0, whose samples have `clock_id`. CPU 1 has the next of each.
  static constexpr uint64_t output_id = 40;

  void piece(int cpu, Pid tid, uint64_t address, bool is_first) {
    ByteBuffer raw_data;
    ByteWriter writer(raw_data);
    writer.write(scorch_piece_header{.address = address, .size = 2048, .periods = 1, .is_first = is_first});
    // With its size, raw data fills whole words.
    raw_data.resize(raw_data.size() + 2048 + 4);
    records::append_sample(stack_piece_spec().attr, {.tid = tid, .time = 1, .id = output_id + cpu, .raw = raw_data},
                           unread_);
  }
  void sample(int cpu, Pid tid, Timestamp time) {
    ByteWriter(unread_).bytes(rings_.sample(time, tid, clock_id + cpu).take());
  }
  void lost() { ByteWriter(unread_).bytes(rings_.lost(1, 3, output_id).take()); }

  /// Each piece as "address@time", and each sample as "sample@time".
  static std::string describe(Bytes records) {
    std::string text;
    for (const records::RecordView record : records::RecordRange(records)) {
      const bool is_piece = record.type() == stack_piece_type;
      text += fmt::format("{}@{} ", is_piece ? std::to_string(PieceView::of(record).header.address) : "sample",
                          ring_record_time(record));
    }
    return text;
  }
  std::string read() {
    KeptRecords kept;
    joiner_.drain(kept);
    return describe(kept.bytes);
  }

  PieceJoiner joiner_{*this,
                      {.pieces = {{output_id, 0}, {output_id + 1, 1}},
                       .samples = {{clock_id, 0}, {second_clock_id, 1}},
                       .for_losses = clock_id}};

 private:
  std::vector<int> descriptors() const override { return {}; }
  void drain(records::RecordSink& sink) override {
    for (const records::RecordView record : records::RecordRange(unread_)) {
      sink.add(record);
    }
    unread_.clear();
  }

  RingRecords rings_{opened_events(StackMode::none)};
  ByteBuffer unread_;
};

TEST_F(JoinedPieces, WaitForTheirSampleAcrossReadingsAndOtherCpus) {
  piece(0, 7, 100, true);
  piece(1, 7, 500, true);
  sample(1, 7, 20);
  EXPECT_EQ(read(), "500@20 sample@20 ");
  piece(0, 7, 200, false);
  sample(0, 7, 10);
  EXPECT_EQ(read(), "100@10 200@10 sample@10 ");
  EXPECT_EQ(joiner_.samples_seen(), 2U);
}

TEST_F(JoinedPieces, OfALostSampleGoToNoOther) {
  piece(0, 7, 100, true);
  piece(0, 7, 300, true);
  sample(0, 7, 10);
  piece(0, 7, 400, true);
  sample(0, 8, 20);
  EXPECT_EQ(read(), "300@10 sample@10 sample@20 ");
}

TEST_F(JoinedPieces, ThatFoundNoRoomAreALossOfSamples) {
  lost();
  KeptRecords kept;
  joiner_.drain(kept);
  ASSERT_EQ(kept.of_type(records::RecordType::lost).size(), 1U);
  EXPECT_EQ(ring_record_id(kept.of_type(records::RecordType::lost).front()), clock_id);
}

TEST_F(JoinedPieces, AreShortenedAndThenDroppedWhenTheQueueIsLong) {
  const auto round_at = [&](size_t queued_bytes) {
    for (const uint64_t address : {100, 200, 300}) {
      piece(0, 7, address, address == 100);
    }
    sample(0, 7, 10);
    RoundBuilder builder(opened_events(StackMode::none), 1 << 20);
    builder.begin({}, queued_bytes);
    joiner_.drain(builder);
    return builder.end();
  };
  const Round shortened = round_at(600'000);
  EXPECT_EQ(describe(shortened.records), "100@10 sample@10 ");
  EXPECT_EQ(shortened.shortened_stacks, 1U);
  EXPECT_EQ(PieceView::of(records::RecordView(shortened.records.data())).bytes.size(),
            RoundBuilder::shortened_stack_size);
  const Round dropped = round_at(1 << 20);
  EXPECT_EQ(dropped.dropped_samples, 1U);
  EXPECT_LT(dropped.records.size(), 100U);
}

}  // namespace
}  // namespace scorch::capture
